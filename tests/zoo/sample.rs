//! Seeded JSON, made from a schema alone so that it owes nothing to the reader.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::string::string_regex;
use proptest::test_runner::TestRunner;
use serde_json::{Map, Value, json};

/// Below this depth, lists are as short as they can be and optional keys are left out.
const LEAFY_DEPTH: usize = 5;
const LETTERS: [char; 10] = ['a', 'b', 'Z', '7', ' ', '"', '\\', '\n', 'é', '🐉'];

/// Makes the same values on every run.
pub struct Sampler {
    runner: TestRunner,
    schema: Value,
}

impl Sampler {
    pub fn new(schema: &typed_output::Schema) -> Self {
        Self { runner: TestRunner::deterministic(), schema: schema.as_value().clone() }
    }

    /// A value that the schema accepts.
    pub fn valid(&mut self) -> Value {
        self.sample(&self.schema.clone(), 0)
    }

    /// Changes one place in `value`. The result may or may not be valid.
    pub fn mutate(&mut self, value: &mut Value) {
        let action = self.draw(0..10);
        match value {
            Value::Array(items) if !items.is_empty() && action > 0 => {
                let index = self.draw(0..items.len());
                match action {
                    1 => _ = items.remove(index),
                    2 => items.push(items[index].clone()),
                    _ => self.mutate(&mut items[index]),
                }
            }
            Value::Object(entries) if !entries.is_empty() && action > 0 => {
                let key = self.pick(&Vec::from_iter(entries.keys().cloned()));
                match action {
                    1 => _ = entries.shift_remove(&key),
                    2 => {
                        _ = entries.insert(
                            self.pick(&["extra", "7", " 7", "-0", "red"]).into(),
                            entries[&key].clone(),
                        )
                    }
                    3 => *entries = std::mem::take(entries).into_iter().rev().collect(),
                    4 => {
                        let other = self.valid();
                        entries.extend(other.as_object().cloned().unwrap_or_default());
                    }
                    _ => self.mutate(&mut entries[&key]),
                }
            }
            Value::Number(number) if action > 4 => {
                let near = number.as_i128().map(|whole| whole + self.pick(&[-1, 1]));
                *value = near
                    .and_then(serde_json::Number::from_i128)
                    .map_or(json!(100.0), Value::Number);
            }
            Value::String(text) if action > 6 => text.push('x'),
            Value::String(text) if action > 4 => *text = text.to_uppercase(),
            _ if action == 0 && self.draw(any::<bool>()) => *value = value.to_string().into(),
            _ => *value = self.anything(),
        }
    }

    pub fn draw<S: Strategy>(&mut self, strategy: S) -> S::Value {
        strategy.new_tree(&mut self.runner).unwrap().current()
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.draw(0..options.len())].clone()
    }

    fn anything(&mut self) -> Value {
        let values = json!([null, true, 0, -1, 256, 3.0, 2.5, "", "7", "red", [], [1], [1, 1.0], {}, { "a": null }]);
        self.pick(values.as_array().unwrap())
    }

    fn sample(&mut self, node: &Value, depth: usize) -> Value {
        if let Some(target) = node["$ref"].as_str() {
            return self.sample(&self.schema.pointer(&target[1..]).unwrap().clone(), depth);
        }
        if let Some(options) = node["anyOf"].as_array() {
            let option = self.pick(options);
            return self.sample(&option, depth);
        }
        if let Some(names) = node["enum"].as_array() {
            return self.pick(names);
        }
        let kind = node["type"].as_array().map_or(node["type"].clone(), |kinds| self.pick(kinds));
        match kind.as_str() {
            Some("null") => Value::Null,
            Some("boolean") => self.draw(any::<bool>()).into(),
            Some("integer") => self.integer(node),
            Some("number") => {
                let min = node["minimum"].as_f64().unwrap_or(-8.0);
                let max = node["maximum"].as_f64().or(node["exclusiveMaximum"].as_f64());
                json!(min + (max.unwrap_or(min + 16.0) - min) * f64::from(self.draw(0..64)) / 64.0)
            }
            Some("string") => self.string(node).into(),
            Some("array") => self.list(node, depth + 1).into(),
            Some("object") => self.object(node, depth + 1).into(),
            _ => self.anything(),
        }
    }

    fn integer(&mut self, node: &Value) -> Value {
        let bound = |key: &str| node[key].as_number().and_then(serde_json::Number::as_i128);
        let (min, max) = (bound("minimum").unwrap_or(-99), bound("maximum").unwrap_or(99));
        let between = self.draw(min..=max);
        match self.pick(&[min, max, between, between]) {
            0 if node.get("not").is_some() => json!(1),
            value => json!(value),
        }
    }

    fn len(&mut self, node: &Value, noun: &str, depth: usize) -> u64 {
        let min = node[format!("min{noun}")].as_u64().unwrap_or(0);
        let max = node[format!("max{noun}")].as_u64().unwrap_or(min + 3);
        if depth > LEAFY_DEPTH { min } else { self.draw(min..=max) }
    }

    fn string(&mut self, node: &Value) -> String {
        match node["pattern"].as_str() {
            // Integer keys: the pattern has no bounds, but the type has.
            Some(pattern) if pattern.starts_with("^(0|") => self.draw(0..100_u8).to_string(),
            Some(pattern) => {
                let unanchored = pattern.trim_matches(['^', '$']).replace(r"\d", "[0-9]");
                self.draw(string_regex(&unanchored).unwrap())
            }
            None => (0..self.len(node, "Length", 0)).map(|_| self.pick(&LETTERS)).collect(),
        }
    }

    fn list(&mut self, node: &Value, depth: usize) -> Vec<Value> {
        let mut items = Vec::new();
        for index in 0..self.len(node, "Items", depth) as usize {
            let item = self.sample(node["prefixItems"].get(index).unwrap_or(&node["items"]), depth);
            if node["uniqueItems"] != true || !items.contains(&item) {
                items.push(item);
            }
        }
        items
    }

    fn object(&mut self, node: &Value, depth: usize) -> Map<String, Value> {
        let mut entries = Map::new();
        for (key, property) in node["properties"].as_object().into_iter().flatten() {
            let required =
                node["required"].as_array().is_some_and(|keys| keys.contains(&json!(key)));
            if required || (depth <= LEAFY_DEPTH && self.draw(any::<bool>())) {
                entries.insert(key.clone(), self.sample(property, depth));
            }
        }
        if node["additionalProperties"] != false {
            for _ in 0..self.len(node, "Properties", depth) {
                let key = self.sample(
                    node.get("propertyNames").unwrap_or(&json!({ "type": "string" })),
                    depth,
                );
                let key = key.as_str().unwrap();
                if node["properties"].get(key).is_none() {
                    entries.insert(key.into(), self.sample(&node["additionalProperties"], depth));
                }
            }
        }
        entries
    }
}
