//! Renders a shape as a schema. A type is written where it is used, or under `$defs` if it is used
//! more than once.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use schemars::{Schema, SchemaGenerator};
use serde_json::Number;

use super::foreign;
use super::form::{self, Form, product};
use super::rule::{Measure, Rule};
use super::tree::{Node, Object, Others, Tree, Type};
use crate::shape::{
    Enum, Field, Identity, Integer, Layout, Len, Named, Range, Rules, Shape, Variant,
};

pub(crate) const META_SCHEMA: &str = "https://json-schema.org/draft/2020-12/schema";

/// The line by which an extraction's schema marks a field that is `inferred`, for the model and for the tracing.
pub(crate) const INFERRED: &str = "Work this out yourself: it need not stand in the text.";

pub(crate) fn render(shape: &Shape, rules: &Rules) -> Schema {
    render_with(shape, rules, false)
}

pub(crate) fn render_with(shape: &Shape, rules: &Rules, marks_inferred: bool) -> Schema {
    let mut counting = Renderer::default();
    counting.node(shape, rules);
    let single_use = counting.definitions.iter().filter(|(_, def)| def.uses == 1);
    let single_use = single_use.map(|(identity, _)| *identity).collect();
    let mut renderer = Renderer { single_use, marks_inferred, ..Renderer::default() };
    let root = match shape {
        Shape::Named(named) => renderer.named_body(named),
        _ => renderer.node(shape, rules),
    };
    let own = renderer.definitions.into_values().map(|def| (def.name, def.node));
    let definitions = own.chain(renderer.foreign.into_iter().flat_map(foreign::definitions));
    let mut schema = Tree { root, definitions: definitions.collect() }.to_schema();
    schema.ensure_object().shift_insert(0, "$schema".into(), META_SCHEMA.into());
    schema
}

#[derive(Default)]
struct Renderer {
    definitions: IndexMap<Identity, Definition>,
    /// How many definitions have been given each name.
    names: HashMap<String, usize>,
    single_use: HashSet<Identity>,
    /// The types being merged into the current object, to end a type that flattens itself.
    merging: Vec<Identity>,
    foreign: Option<SchemaGenerator>,
    marks_inferred: bool,
    /// A flattened field that is inferred is being merged.
    is_in_inferred: bool,
}

struct Definition {
    name: String,
    node: Node,
    uses: usize,
}

impl Renderer {
    fn node(&mut self, shape: &Shape, rules: &Rules) -> Node {
        match shape {
            Shape::Any => Node::default(),
            Shape::Null => Node::of(Type::Null),
            Shape::Bool => Node::of(Type::Boolean),
            Shape::Integer(of) => integer(of, rules),
            // Through its shortest text, so that 0.1_f32 is not written as 0.10000000149.
            Shape::F32 => float(rules, |bound| (bound as f32).to_string().parse().unwrap_or(bound)),
            Shape::F64 => float(rules, |bound| bound),
            Shape::String => string(None, rules),
            Shape::Formatted(format) => string(Some(format), rules),
            Shape::Option(inner) => self.node(inner, rules).or_null(),
            Shape::List(item) => {
                counted(Node::list(Vec::new(), Some(self.node(item, rules.items()))), rules)
            }
            Shape::Map(key, value) if key.is_key() => {
                Node::from(self.map(key, value, rules)).with(len(Measure::Entries, rules.len))
            }
            Shape::Map(key, value) => {
                let value = self.node(value, rules.items());
                counted(Node::pairs(self.node(key, &Rules::NONE), value), rules)
            }
            Shape::Ruled(inner, own) => self.node(inner, &own.and(rules)),
            Shape::Newtype(field) => self.field(field),
            Shape::Tuple(fields) => {
                Node::list(fields.iter().map(|field| self.field(field)).collect(), None)
                    .with(len(Measure::Items, Len::of_tuple(fields)))
            }
            Shape::Struct(_) => Node::any_of(
                self.forms(shape, &Rules::NONE).into_iter().map(Form::into_node).collect(),
            ),
            Shape::Enum(choice) => self.choice(choice),
            // A small model copies a `$ref` where it should write the id or the amount behind it.
            Shape::Named(named)
                if self.single_use.contains(&named.identify())
                    || matches!(
                        shape.bare(),
                        Shape::String | Shape::Integer(_) | Shape::F32 | Shape::F64 | Shape::Bool
                    ) =>
            {
                self.named_body(named)
            }
            Shape::Named(named) => self.reference(named),
            Shape::Foreign(other) => {
                foreign::node((other.schema)(self.foreign.get_or_insert_with(foreign::generator)))
            }
        }
    }

    fn field(&mut self, field: &Field) -> Node {
        let merging = std::mem::take(&mut self.merging);
        let is_in_inferred = std::mem::take(&mut self.is_in_inferred);
        let node = self.node((field.shape)(), field.rules);
        (self.merging, self.is_in_inferred) = (merging, is_in_inferred);
        let is_marked = self.marks_inferred && (field.inferred || self.is_in_inferred);
        node.described(if is_marked { INFERRED } else { "" }).described(field.description)
    }

    fn named_body(&mut self, named: &Named) -> Node {
        self.node(named.shape, &Rules::NONE).described(named.description)
    }

    fn reference(&mut self, named: &Named) -> Node {
        let identity = named.identify();
        if !self.definitions.contains_key(&identity) {
            let name = self.free_name(named.name);
            self.definitions.insert(identity, Definition { name, node: Node::default(), uses: 0 });
            self.definitions[&identity].node = self.named_body(named);
        }
        let definition = &mut self.definitions[&identity];
        definition.uses += 1;
        Node::of(Type::Ref(definition.name.clone()))
    }

    /// A name that no other type has, and that needs no escapes in a `$ref`.
    fn free_name(&mut self, name: &str) -> String {
        let base = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        match *self.names.entry(base.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => base,
            count => self.free_name(&format!("{base}{count}")),
        }
    }

    fn map(&mut self, key: &Shape, value: &Shape, rules: &Rules) -> Object {
        let others = Others::Each(self.node(value, rules.items()));
        let digits = |pattern: &str| Node::of(Type::String).with([Rule::Pattern(pattern.into())]);
        let keys = match key.bare() {
            Shape::Integer(Integer { min: 0.., .. }) => digits("^(0|[1-9][0-9]*)$"),
            Shape::Integer(_) => digits("^(0|-?[1-9][0-9]*)$"),
            _ => self.node(key, &Rules::NONE),
        };
        let keys = (keys != Node::of(Type::String)).then_some(keys);
        Object { is_map: true, keys, others, ..Object::default() }
    }

    fn choice(&mut self, choice: &Enum) -> Node {
        let is_word = |variant: &&Variant| {
            matches!(choice.layout, Layout::External)
                && variant.content.is_none()
                && !variant.untagged
        };
        let (words, others): (Vec<&Variant>, Vec<_>) = choice.variants.iter().partition(is_word);
        let mut options = Vec::new();
        if !words.is_empty() {
            let mut names = Node::one_of(Type::String, words.iter().map(|word| word.name));
            for word in words.iter().filter(|word| !word.description.is_empty()) {
                names.add_line(&format!("{}: {}", word.name, word.description));
            }
            options.push(names);
        }
        for variant in others {
            match variant.untagged {
                true => options.push(self.content(variant).described(variant.description)),
                false => options
                    .extend(self.variant_forms(choice, variant).into_iter().map(Form::into_node)),
            }
        }
        Node::any_of(options)
    }

    fn content(&mut self, variant: &Variant) -> Node {
        self.node(variant.content.unwrap_or(&Shape::Null), &Rules::NONE)
    }

    /// The forms of `shape` as a part of an object. A shape that can't be one has none.
    fn forms(&mut self, shape: &Shape, rules: &Rules) -> Vec<Form> {
        match shape {
            Shape::Struct(object) => {
                object.fields.iter().fold(vec![Form::default()], |all, field| {
                    let own = match field.flatten {
                        true => self.flattened(field),
                        false => {
                            vec![Form::field(field.name, self.field(field), !field.is_optional())]
                        }
                    };
                    product(all, own)
                })
            }
            Shape::Enum(choice) => choice
                .variants
                .iter()
                .flat_map(|variant| self.variant_forms(choice, variant))
                .collect(),
            Shape::Named(named) if !self.merging.contains(&named.identify()) => {
                self.merging.push(named.identify());
                let forms = self.forms(named.shape, &Rules::NONE);
                self.merging.pop();
                form::described(forms, named.description)
            }
            Shape::Newtype(field) => self.flattened(field),
            Shape::Ruled(inner, own) => self.forms(inner, &own.and(rules)),
            Shape::Option(inner) => [self.forms(inner, rules), vec![Form::default()]].concat(),
            Shape::Map(key, value) if key.is_key() => vec![Form::map(self.map(key, value, rules))],
            Shape::Any => self.forms(&Shape::Map(&Shape::String, &Shape::Any), rules),
            Shape::Null => vec![Form::default()],
            _ => Vec::new(),
        }
    }

    fn flattened(&mut self, field: &Field) -> Vec<Form> {
        let before = self.is_in_inferred;
        self.is_in_inferred |= field.inferred;
        let forms = self.forms((field.shape)(), field.rules);
        self.is_in_inferred = before;
        form::described(forms, field.description)
    }

    fn variant_forms(&mut self, choice: &Enum, variant: &Variant) -> Vec<Form> {
        let inline = variant.content.unwrap_or(&Shape::Null);
        let required = |key, node| vec![Form::field(key, node, true)];
        let tagged = |tag| required(tag, Node::one_of(Type::String, [variant.name]));
        let forms = match choice.layout {
            _ if variant.untagged => self.forms(inline, &Rules::NONE),
            Layout::External => required(variant.name, self.content(variant)),
            Layout::Adjacent(tag, key) if variant.content.is_some() => {
                product(tagged(tag), required(key, self.content(variant)))
            }
            Layout::Internal(tag) | Layout::Adjacent(tag, _) => {
                product(tagged(tag), self.forms(inline, &Rules::NONE))
            }
        };
        form::described(forms, variant.description)
    }
}

fn len(measure: Measure, len: Len) -> impl Iterator<Item = Rule> {
    let min = (len.min > 0).then(|| Rule::Min(measure, len.min.into()));
    min.into_iter().chain((len.max < usize::MAX).then(|| Rule::Max(measure, len.max.into())))
}

fn integer(of: &Integer, rules: &Rules) -> Node {
    let (min, max) = of.bounds(rules);
    // A bound past 64 bits has no exact JSON number here. The reader still enforces it.
    Node::of(Type::Integer)
        .with(Number::from_i128(min).map(|min| Rule::Min(Measure::Value, min)))
        .with(max.and_then(Number::from_i128).map(|max| Rule::Max(Measure::Value, max)))
        .with((of.nonzero && min <= 0).then(|| Rule::Except(0.into())))
}

fn float(rules: &Rules, round: fn(f64) -> f64) -> Node {
    let bounds = rules.range.unwrap_or(Range::ANY).floats(round);
    let [min, max] = [bounds.min, bounds.max].map(|bound| Number::from_f64(bound?));
    let upper =
        |max| if bounds.exclusive { Rule::Below(max) } else { Rule::Max(Measure::Value, max) };
    Node::of(Type::Number).with(min.map(|min| Rule::Min(Measure::Value, min))).with(max.map(upper))
}

fn string(format: Option<&str>, rules: &Rules) -> Node {
    let period = rules.range.map(|range| format!("It must be {}.", range.period()));
    Node::of(Type::String)
        .described(&period.unwrap_or_default())
        .with(len(Measure::Characters, rules.len))
        .with(format.map(|format| Rule::Format(format.into())))
        .with(rules.pattern.map(|pattern| Rule::Pattern(pattern().source().into())))
}

fn counted(list: Node, rules: &Rules) -> Node {
    list.with(len(Measure::Items, rules.len)).with(rules.unique.then_some(Rule::UniqueItems))
}
