//! Judges that the vendors wrote: their SDKs' types, and OpenAI's strict-schema check.

use std::collections::HashMap;
use std::io::{Seek, Write};
use std::process::Command;
use std::sync::{LazyLock, OnceLock};

use jsonschema::Validator;
use serde_json::{Value, json};
use typed_output::{Dialect, Format};

use crate::cases::{City, PARIS};
use crate::script::{Turn, says};
use crate::server::Server;
use crate::vendors::Vendor;
use crate::zoo::{self, Animal, Visitor};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The folder that holds the SDKs.
static SDKS: LazyLock<String> =
    LazyLock::new(|| output(&mut Command::new(format!("{ROOT}/scripts/judges"))).trim().into());

static TYPES: LazyLock<HashMap<String, (Value, OnceLock<Validator>)>> = LazyLock::new(|| {
    let mut python = Command::new(format!("{}/venv/bin/python", *SDKS));
    let types = output(python.arg(format!("{ROOT}/tests/judges/sdk_types.py")));
    let types: HashMap<String, Value> = serde_json::from_str(&types).unwrap();
    types.into_iter().map(|(name, schema)| (name, (schema, OnceLock::new()))).collect()
});

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// What the vendor's SDK has against a `request` or a `reply`.
pub fn objection(vendor: Vendor, side: &str, json: &Value) -> Option<String> {
    let (schema, validator) = &TYPES[&format!("{} {side}", vendor.name())];
    let validator = validator.get_or_init(|| jsonschema::validator_for(schema).unwrap());
    let error = validator.validate(json).err()?;
    Some(format!("at `{}`: {}", error.instance_path(), error.masked()))
}

/// What `toStrictJsonSchema` has against each schema.
fn strict_objections(schemas: &[Value]) -> Vec<Option<String>> {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(json!(schemas).to_string().as_bytes()).unwrap();
    input.rewind().unwrap();
    let mut node = Command::new("node");
    node.arg(format!("{ROOT}/tests/judges/strict.cjs"));
    node.env("NODE_PATH", format!("{}/node_modules", *SDKS)).stdin(input);
    serde_json::from_str(&output(&mut node)).unwrap()
}

#[test]
fn the_zoo_passes_openais_strict_schema_check() {
    #[derive(Default)]
    struct Strict {
        schemas: Vec<Value>,
        fallbacks: usize,
    }
    impl Visitor for Strict {
        fn visit<T: Animal>(&mut self) {
            let lowered = Format::of::<T>().lower(Dialect::OpenAi);
            match lowered.fallback() {
                None => self.schemas.push(lowered.schema().as_value().clone()),
                Some(_) => self.fallbacks += 1,
            }
        }
    }
    let mut zoo = Strict::default();
    zoo::visit_all(&mut zoo);
    assert!(zoo.schemas.len() > 4 * zoo.fallbacks, "{} types fall back", zoo.fallbacks);

    let objections = strict_objections(&zoo.schemas);
    assert_eq!(objections.len(), zoo.schemas.len());
    for (schema, objection) in zoo.schemas.iter().zip(objections) {
        assert_eq!(objection, None, "{schema}");
    }
}

#[test]
fn openais_strict_schema_check_refuses_what_it_should() {
    let object = |property: Value, required: &[&str]| {
        json!({
            "type": "object", "properties": {"a": property}, "required": required,
            "additionalProperties": false,
        })
    };
    let objections = strict_objections(&[
        json!({"type": "string"}),
        object(json!({"type": "string"}), &[]),
        object(json!({"type": "array", "prefixItems": [{"type": "string"}]}), &["a"]),
        object(json!({"type": "object", "additionalProperties": {"type": "string"}}), &["a"]),
    ]);
    assert!(objections.iter().all(Option::is_some), "{objections:?}");
}

async fn the_sdk_types_catch_a_typo_at_any_depth(vendor: Vendor) {
    let server = Server::start(vendor, [says(PARIS).whole()]).await;
    server.agent().answer::<City>().ask("A city?").await.unwrap();
    let request = server.last();
    let (events, _) = vendor.render(&Turn { text: "Hi".into(), ..Turn::default() }, &json!({}), 0);
    let reply = events.iter().map(Value::to_string).find(|event| event.contains("Hi")).unwrap();

    for (side, text, key) in [
        ("request", &request.text, "role"),
        ("request", &request.text, vendor.places().messages),
        ("reply", &reply, if reply.contains("\"delta\"") { "delta" } else { "content" }),
    ] {
        let judge = |text: &str| objection(vendor, side, &serde_json::from_str(text).unwrap());
        assert_eq!(judge(text), None);
        let typo = text.replace(&format!("\"{key}\":"), &format!("\"{key}z\":"));
        assert!(judge(&typo).is_some(), "{typo}");
    }
}

for_every_vendor!(the_sdk_types_catch_a_typo_at_any_depth);
