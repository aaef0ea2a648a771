//! Writes a tree as JSON. Memos are keyed on a type's schema, so the order of keywords is fixed.

use schemars::Schema;
use serde_json::{Map, Value, json};

use super::rule::Rule;
use super::tree::{Node, Object, Others, Tree, Type};

impl Tree {
    pub fn to_schema(&self) -> Schema {
        let mut json = self.root.to_json();
        if !self.definitions.is_empty() {
            json["$defs"] = named(&self.definitions);
        }
        json.try_into().unwrap_or_default()
    }
}

impl Node {
    pub fn to_json(&self) -> Value {
        let mut json = Map::new();
        let mut put = |keyword: &str, value: Value| _ = json.insert(keyword.into(), value);
        if !self.description.is_empty() {
            put("description", self.description.as_str().into());
        }
        if let Some(name) = self.of.name() {
            put("type", if self.nullable { [name, "null"].into() } else { name.into() });
        }
        match &self.of {
            Type::List(list) => {
                if !list.prefix.is_empty() {
                    put("prefixItems", list.prefix.iter().map(Self::to_json).collect());
                }
                list.rest.iter().for_each(|rest| put("items", rest.to_json()));
            }
            Type::Object(object) => object.write(&mut put),
            Type::AnyOf(options) if options.is_empty() => put("not", json!({})),
            Type::AnyOf(options) => put("anyOf", options.iter().map(Self::to_json).collect()),
            Type::Ref(name) => put("$ref", format!("#/$defs/{name}").into()),
            Type::Verbatim(keywords) => {
                keywords.iter().for_each(|(key, value)| put(key, value.clone()))
            }
            _ => {}
        }
        self.choices.iter().for_each(|choices| put("enum", choices.clone().into()));
        // A merged node can have two patterns, say.
        let mut repeated = Vec::new();
        for (keyword, value) in self.rules.iter().filter_map(Rule::write) {
            match json.contains_key(keyword) {
                true => repeated.push(json!({ keyword: value })),
                false => _ = json.insert(keyword.into(), value),
            }
        }
        json.extend((!repeated.is_empty()).then(|| ("allOf".into(), repeated.into())));
        json.into()
    }
}

impl Type {
    fn name(&self) -> Option<&'static str> {
        Some(match self {
            Self::Null => "null",
            Self::Boolean => "boolean",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::String => "string",
            Self::List(_) => "array",
            Self::Object(_) => "object",
            Self::Any | Self::AnyOf(_) | Self::Ref(_) | Self::Verbatim(_) => return None,
        })
    }
}

impl Object {
    fn write(&self, put: &mut impl FnMut(&str, Value)) {
        let keys = self.keys.as_ref().map(|keys| ("propertyNames", keys.to_json()));
        let others = match &self.others {
            Others::Unstated => None,
            Others::Forbidden => Some(false.into()),
            Others::Each(node) => Some(node.to_json()),
        };
        let others = others.map(|others| ("additionalProperties", others));
        if !self.is_map || !self.properties.is_empty() {
            put("properties", named(&self.properties));
        }
        if !self.is_map || !self.required.is_empty() {
            put("required", self.required.iter().cloned().collect());
        }
        let rest = if self.is_map { [keys, others] } else { [others, keys] };
        rest.into_iter().flatten().for_each(|(keyword, value)| put(keyword, value));
    }
}

fn named<'t>(nodes: impl IntoIterator<Item = (&'t String, &'t Node)>) -> Value {
    nodes.into_iter().map(|(name, node)| (name, node.to_json())).collect()
}
