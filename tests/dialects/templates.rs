//! How a schema is shown in the system prompt.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use typed_output::provider::Capabilities;
use typed_output::testing::Scripted;
use typed_output::{Dialect, Format, Output, Wait};

use crate::LOWERING;
use crate::zoo::{self, Animal, Visitor};

fn system<T: Send + 'static>(format: Format<T>, dialect: Dialect) -> String {
    let capabilities = Capabilities { dialect, ..Capabilities::default() };
    let script = Scripted::new(["null"]).with_capabilities(capabilities);
    _ = script.model().agent().retries(0).extract_with(format).ask("A text.").wait();
    script.requests()[0].system.clone()
}

fn template(schema: Value) -> Option<String> {
    Format::from_schema(schema).unwrap().lower(Dialect::Llguidance).template().map(String::from)
}

#[test]
fn a_template_has_each_description_option_and_rule() {
    #[derive(Output)]
    enum Mood {
        #[describe("Smiling")]
        Glad,
        Sad,
    }
    #[derive(Output)]
    #[describe("A family")]
    struct Person {
        #[describe("In full\nWith any title")]
        #[output(len = 1..=40)]
        name: String,
        born: Option<jiff::civil::Date>,
        mood: Mood,
        home: (bool, String),
        ages: BTreeMap<String, u8>,
        children: Vec<Person>,
    }
    let lowered = Format::of::<Person>().lower(Dialect::Llguidance);
    assert_eq!(lowered.template().unwrap(), include_str!("person.txt").trim_end());
}

#[test]
fn every_type_has_a_template_with_all_its_keys_and_descriptions() {
    fn words(schema: &Value) -> Vec<String> {
        let keys = schema["properties"].as_object().into_iter().flat_map(|all| all.keys());
        let options = schema["enum"].as_array().into_iter().flatten().map(Value::to_string);
        let lines = schema["description"].as_str().unwrap_or_default().lines().map(String::from);
        let inner = match schema {
            Value::Array(items) => Vec::from_iter(items),
            _ => schema.as_object().into_iter().flat_map(|all| all.values()).collect(),
        };
        let keys = keys.map(|key| json!(key).to_string());
        keys.chain(options).chain(lines).chain(inner.into_iter().flat_map(words)).collect()
    }
    struct Complete;
    impl Visitor for Complete {
        fn visit<T: Animal>(&mut self) {
            for dialect in LOWERING.into_iter().chain([Dialect::Standard, Dialect::Prompt]) {
                let lowered = Format::of::<T>().lower(dialect);
                let schema = lowered.for_prompt().as_value();
                let template =
                    lowered.template().unwrap_or_else(|| panic!("{dialect:?}: {schema}"));
                for word in words(schema) {
                    assert!(template.contains(&word), "{word} is not in\n{template}");
                }
            }
        }
    }
    zoo::visit_all(&mut Complete);
}

#[test]
fn a_template_follows_the_form_that_the_provider_is_asked_for() {
    let system = system(Format::of::<BTreeMap<String, bool>>(), Dialect::OpenAi);
    assert!(
        system.contains("{\n  // No key twice.\n  \"value\": [{\n    \"key\": string,"),
        "{system}"
    );
}

#[test]
fn a_shared_definition_is_written_once() {
    let pair = |level: usize| {
        let half = json!({ "$ref": format!("#/$defs/L{}", level + 1) });
        (format!("L{level}"), json!({ "type": "object", "properties": { "a": half, "b": half } }))
    };
    let last = ("L12".into(), json!({ "type": "string", "description": "A leaf" }));
    let definitions = Value::from_iter((0..12).map(pair).chain([last]));
    let template = template(json!({ "$ref": "#/$defs/L0", "$defs": definitions })).unwrap();
    assert_eq!(template.matches("A leaf").count(), 1, "{template}");
}

#[test]
fn what_a_template_cannot_say_is_shown_as_json_schema() {
    let schema =
        json!({ "type": "array", "items": { "type": "integer" }, "contains": { "const": 7 } });
    for dialect in [Dialect::Llguidance, Dialect::Prompt] {
        let system = system(Format::from_schema(schema.clone()).unwrap(), dialect);
        assert!(system.contains("JSON Schema") && system.contains(r#""contains":"#), "{system}");
    }
}
