//! An issue's options, and its being fatal, reach the caller from wherever it was raised.

use typed_output::{Format, Issue, Issues, Output};

fn both<T>(_: &T) -> Result<(), Issues> {
    Err(vec![Issue::new("pick").one_of(["a", "b"]), Issue::new("stop").fatal()].into())
}

#[track_caller]
fn assert_kept<T>(outcome: Result<T, Issues>, path: &str) {
    let issues = outcome.err().unwrap();
    let seen =
        issues.iter().map(|it| (it.path().to_string(), it.options().join(" "), it.is_fatal()));
    assert_eq!(
        Vec::from_iter(seen),
        [(path.into(), "a b".into(), false), (path.into(), String::new(), true)]
    );
    let json = serde_json::to_string(&issues).unwrap();
    assert_eq!(serde_json::from_str::<Issues>(&json).unwrap(), issues);
}

#[derive(Output)]
struct OnField {
    #[refine(both)]
    name: String,
}

#[derive(Output)]
#[refine(both, at = "name")]
struct OnType {
    name: String,
}

#[test]
fn they_survive_the_reader_and_serde() {
    #[derive(Output)]
    #[refine(both)]
    struct Item(String);
    let reply = r#"{"name": "c"}"#;
    assert_kept(OnField::parse(reply), "name");
    assert_kept(OnType::parse(reply), "name");
    assert_kept(<Vec<Item>>::parse(r#"["c"]"#), "[0]");
    assert_kept(<Vec<OnType>>::parse(&serde_json::json!([reply]).to_string()), "[0].name");
    assert_kept(Format::of::<u8>().refine(both).parse("1"), "");
}

#[test]
fn they_survive_the_trial_of_untagged_variants() {
    #[derive(Output)]
    #[serde(untagged)]
    enum Either {
        Number(u8),
        Named(OnField),
    }
    assert_kept(Either::parse(r#"{"name": "c"}"#), "name");
}
