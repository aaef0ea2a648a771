//! The forms that an object with flattened fields or a tag can take. Each is one plain object, since
//! providers take `anyOf` but not `allOf`.

use indexmap::{IndexMap, IndexSet};

use super::tree::{Node, Object, Others, Type};

/// Each flattened `Option` or enum multiplies the forms of an object. Past this many, it is loosened.
const MAX_FORMS: usize = 64;

#[derive(Clone, Default)]
pub(super) struct Form {
    descriptions: Vec<&'static str>,
    properties: IndexMap<String, Node>,
    required: IndexSet<String>,
    /// A map that holds all other keys, which are otherwise forbidden.
    rest: Option<Object>,
}

impl Form {
    pub fn field(key: &str, node: Node, required: bool) -> Self {
        let required = required.then(|| key.to_owned()).into_iter().collect();
        Self { properties: [(key.to_owned(), node)].into(), required, ..Self::default() }
    }

    pub fn map(map: Object) -> Self {
        Self { rest: Some(map), ..Self::default() }
    }

    fn merged(mut self, other: &Self) -> Self {
        self.descriptions.extend(&other.descriptions);
        self.properties.extend(other.properties.clone());
        for key in &other.required {
            self.required.shift_remove(key);
            self.required.insert(key.clone());
        }
        self.rest = self.rest.or_else(|| other.rest.clone());
        self
    }

    pub fn into_node(self) -> Node {
        let Self { descriptions, properties, required, rest } = self;
        let (keys, others) = rest.map_or((None, Others::Forbidden), |map| (map.keys, map.others));
        let keys = keys.map(|names| match properties.is_empty() {
            true => names,
            false => Node::any_of(vec![Node::one_of(Type::Any, properties.keys().cloned()), names]),
        });
        Node::from(Object { is_map: false, properties, required, keys, others })
            .described(&descriptions.join("\n"))
    }
}

pub(super) fn described(mut forms: Vec<Form>, description: &'static str) -> Vec<Form> {
    if !description.is_empty() {
        forms.iter_mut().for_each(|form| form.descriptions.insert(0, description));
    }
    forms
}

/// Every form of the first with every form of the second.
pub(super) fn product(first: Vec<Form>, mut second: Vec<Form>) -> Vec<Form> {
    if first.len() > 1 && second.len() > 1 && first.len() * second.len() > MAX_FORMS {
        second = vec![loosened(second)];
    }
    match &second[..] {
        [only] => first.into_iter().map(|form| form.merged(only)).collect(),
        _ => first
            .iter()
            .flat_map(|one| second.iter().map(|other| one.clone().merged(other)))
            .collect(),
    }
}

/// One form that takes whatever any of these does. The reader still holds a reply to one of them.
///
/// It is open to other keys, so that no dialect makes all of its own required.
fn loosened(forms: Vec<Form>) -> Form {
    let mut loose =
        Form::map(Object { others: Others::Each(Node::default()), ..Object::default() });
    for (index, form) in forms.into_iter().enumerate() {
        loose.required = if index == 0 { form.required } else { &loose.required & &form.required };
        for (key, node) in form.properties {
            let known = loose.properties.entry(key).or_insert_with(|| node.clone());
            if known.to_json() != node.to_json() {
                *known = Node::any_of(vec![std::mem::take(known), node]);
            }
        }
    }
    loose
}
