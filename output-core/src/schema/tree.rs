//! The tree, and the ways to build and walk it.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value};

use super::rule::Rule;
use crate::shape::Kinds;

static ANY: Node = Node::of(Type::Any);
static NEVER: Node = Node::of(Type::AnyOf(Vec::new()));

/// A whole schema.
#[derive(Clone, PartialEq)]
pub(crate) struct Tree {
    pub root: Node,
    pub definitions: IndexMap<String, Node>,
}

/// The schema of one value.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Node {
    pub description: String,
    pub of: Type,
    /// Null is allowed too. This is only for a scalar with no choices: others are a union with null.
    pub nullable: bool,
    /// The schema named no type, and this one follows from its other keywords.
    pub implied: bool,
    /// The only values that are allowed.
    pub choices: Option<Vec<Value>>,
    pub rules: Vec<Rule>,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) enum Type {
    #[default]
    Any,
    Null,
    Boolean,
    Integer,
    Number,
    String,
    List(Box<List>),
    Object(Box<Object>),
    /// With no options, no value fits.
    AnyOf(Vec<Node>),
    /// The name of a definition.
    Ref(String),
    /// Keywords that are written out as they are.
    Verbatim(Box<Map<String, Value>>),
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct List {
    /// A tuple's items.
    pub prefix: Vec<Node>,
    /// Every later item.
    pub rest: Option<Node>,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Object {
    /// Its keys are data, where a struct's are names of fields.
    pub is_map: bool,
    pub properties: IndexMap<String, Node>,
    pub required: IndexSet<String>,
    pub keys: Option<Node>,
    pub others: Others,
}

/// What an object says of the keys that it does not declare.
#[derive(Clone, Default, PartialEq)]
pub(crate) enum Others {
    #[default]
    Unstated,
    Forbidden,
    Each(Node),
}

impl Tree {
    /// The nodes that `node` offers behind its references and unions, each once and in order.
    pub fn options<'t>(&'t self, node: &'t Node) -> Vec<&'t Node> {
        let (mut pending, mut followed, mut options) = (vec![node], HashSet::new(), Vec::new());
        while let Some(node) = pending.pop() {
            match &node.of {
                Type::Ref(name) if followed.insert(name) => pending.push(&self.definitions[name]),
                Type::Ref(_) => {}
                Type::AnyOf(inner) => pending.extend(inner.iter().rev()),
                _ => options.push(node),
            }
        }
        options
    }

    /// The kinds of value that `node` takes.
    pub fn kinds(&self, node: &Node) -> Kinds {
        self.options(node).iter().fold(Kinds::NONE, |all, option| match option.nullable {
            true => all | option.of.kinds() | Kinds::NULL,
            false => all | option.of.kinds(),
        })
    }

    /// Changes each node before those inside it. `change` also gets the node's path, to show.
    pub fn try_each<E>(
        &mut self,
        mut change: impl FnMut(&mut Node, &str) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut pending: Vec<_> =
            self.definitions.iter_mut().rev().map(|(name, node)| (name.clone(), node)).collect();
        pending.push((String::new(), &mut self.root));
        while let Some((path, node)) = pending.pop() {
            change(node, path.trim_start_matches('.'))?;
            let first = pending.len();
            match &mut node.of {
                Type::AnyOf(options) => {
                    pending.extend(options.iter_mut().map(|node| (path.clone(), node)));
                }
                Type::List(list) => {
                    let prefix = list.prefix.iter_mut().enumerate();
                    pending.extend(prefix.map(|(at, node)| (format!("{path}[{at}]"), node)));
                    pending.extend(list.rest.as_mut().map(|node| (format!("{path}[]"), node)));
                }
                Type::Object(object) => {
                    let properties = object.properties.iter_mut();
                    pending.extend(properties.map(|(key, node)| (format!("{path}.{key}"), node)));
                    if let Others::Each(node) = &mut object.others {
                        pending.push((format!("{path}.*"), node));
                    }
                }
                _ => {}
            }
            pending[first..].reverse();
        }
        Ok(())
    }
}

impl Node {
    pub const fn of(of: Type) -> Self {
        Self {
            description: String::new(),
            of,
            nullable: false,
            implied: false,
            choices: None,
            rules: Vec::new(),
        }
    }

    pub fn never() -> Self {
        NEVER.clone()
    }

    pub fn any_of(mut options: Vec<Self>) -> Self {
        if options.len() == 1 { options.remove(0) } else { Self::of(Type::AnyOf(options)) }
    }

    pub fn one_of(of: Type, choices: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        Self { choices: Some(choices.into_iter().map(Into::into).collect()), ..Self::of(of) }
    }

    pub fn list(prefix: Vec<Self>, rest: Option<Self>) -> Self {
        Self::of(Type::List(Box::new(List { prefix, rest })))
    }

    /// An object with just these keys, all required.
    pub fn record(fields: impl IntoIterator<Item = (impl Into<String>, Self)>) -> Self {
        let properties: IndexMap<_, _> =
            fields.into_iter().map(|(key, node)| (key.into(), node)).collect();
        let required = properties.keys().cloned().collect();
        Object { properties, required, others: Others::Forbidden, ..Object::default() }.into()
    }

    /// A map as a list of pairs.
    pub fn pairs(key: Self, value: Self) -> Self {
        Self::list(Vec::new(), Some(Self::record([("key", key), ("value", value)])))
    }

    pub fn with(mut self, rules: impl IntoIterator<Item = Rule>) -> Self {
        self.rules.extend(rules);
        self
    }

    /// Puts `text` before the description that the node has.
    pub fn described(mut self, text: &str) -> Self {
        if text.is_empty() {
            return self;
        }
        if let Type::Verbatim(keywords) = &mut self.of
            && let Some(Value::String(own)) = keywords.shift_remove("description")
        {
            self.description = own;
        }
        let own = std::mem::replace(&mut self.description, text.into());
        self.add_line(&own);
        self
    }

    /// Puts `line` after the description that the node has.
    pub fn add_line(&mut self, line: &str) {
        if !self.description.is_empty() && !line.is_empty() {
            self.description.push('\n');
        }
        self.description.push_str(line);
    }

    pub fn or_null(mut self) -> Self {
        match &mut self.of {
            Type::Boolean | Type::Integer | Type::Number | Type::String
                if !self.nullable && self.choices.is_none() =>
            {
                self.nullable = true;
            }
            Type::Verbatim(keywords)
                if !keywords.contains_key("enum")
                    && let Some(name) = keywords.get("type").and_then(Value::as_str)
                    && ["boolean", "integer", "number", "string"].contains(&name) =>
            {
                keywords["type"] = [name, "null"].into();
            }
            _ => return Self::any_of(vec![self, Self::of(Type::Null)]),
        }
        self
    }

    pub fn is_never(&self) -> bool {
        self.of == NEVER.of
    }

    /// The nodes of the values directly inside it, or its options.
    pub fn children(&self) -> Vec<&Self> {
        match &self.of {
            Type::AnyOf(options) => options.iter().collect(),
            Type::List(list) => list.prefix.iter().chain(&list.rest).collect(),
            Type::Object(object) => match &object.others {
                Others::Each(node) => object.properties.values().chain([node]).collect(),
                _ => object.properties.values().collect(),
            },
            _ => Vec::new(),
        }
    }
}

impl From<Object> for Node {
    fn from(object: Object) -> Self {
        Self::of(Type::Object(Box::new(object)))
    }
}

impl Type {
    /// References and unions are not looked into: see [`Tree::kinds`].
    pub fn kinds(&self) -> Kinds {
        match self {
            Self::Null => Kinds::NULL,
            Self::Boolean => Kinds::BOOL,
            Self::Integer | Self::Number => Kinds::NUMBER,
            Self::String => Kinds::STRING,
            Self::List(_) => Kinds::LIST,
            Self::Object(_) => Kinds::OBJECT,
            Self::Any | Self::AnyOf(_) | Self::Ref(_) | Self::Verbatim(_) => Kinds::ANY,
        }
    }
}

impl List {
    pub fn at(&self, index: usize) -> &Node {
        self.prefix.get(index).or(self.rest.as_ref()).unwrap_or(&ANY)
    }
}

impl Object {
    pub fn at(&self, key: &str) -> &Node {
        self.properties.get(key).unwrap_or(self.others.node())
    }
}

impl Others {
    pub fn node(&self) -> &Node {
        match self {
            Self::Unstated => &ANY,
            Self::Forbidden => &NEVER,
            Self::Each(node) => node,
        }
    }
}

impl From<Node> for Others {
    fn from(node: Node) -> Self {
        if node.is_never() { Self::Forbidden } else { Self::Each(node) }
    }
}
