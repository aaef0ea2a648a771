//! Mistakes that lie in a field's type, where the derive can't see them.

use typed_output::{Format, Output};

#[derive(Output)]
struct Name(String);

fn defect<T: Output + 'static>() -> String {
    Format::of::<T>().check().unwrap_err().to_string()
}

#[test]
fn a_part_that_can_be_no_object_is_named() {
    #[derive(Output)]
    #[serde(tag = "kind")]
    enum Target {
        Npc(Name),
        Nobody,
    }
    #[derive(Output)]
    struct Guest {
        #[serde(flatten)]
        name: Option<Name>,
    }
    assert!(defect::<Vec<Target>>().starts_with("in `Target`, the variant `Npc` holds no object"));
    assert_eq!(defect::<Guest>(), "in `Guest`, `name` is no struct, enum or map: remove `flatten`");
}

#[test]
fn a_pattern_that_does_not_compile_fails_before_any_reply() {
    #[derive(Output)]
    struct Words {
        #[output(each(pattern = r"\b{start}a"))]
        words: Vec<String>,
    }
    assert!(defect::<Words>().starts_with("in `Words`, the pattern of `words` can't be used"));
}

#[test]
fn a_type_that_never_ends_is_named() {
    #[derive(Output)]
    struct Chain {
        next: Box<Chain>,
    }
    #[derive(Output)]
    struct Tree(#[output(len = 1..)] Vec<Tree>);
    #[derive(Output)]
    enum Sum {
        Negated(Box<Sum>),
        Added([Box<Sum>; 2]),
    }
    #[derive(Output)]
    struct Holder(u8, Chain);
    assert!(defect::<Chain>().starts_with("`Chain` never ends, since each one must hold another"));
    assert!(defect::<Tree>().starts_with("`Tree` never ends"));
    assert!(defect::<Option<Sum>>().starts_with("`Sum` never ends"));
    assert!(defect::<(Chain, Holder)>().starts_with("`Chain` never ends"));
    assert!(defect::<(Holder, Chain)>().starts_with("`Chain` never ends"));
}

#[test]
fn a_recursive_type_with_a_way_out_is_usable() {
    #[derive(Output)]
    struct Room {
        next: Option<Box<Room>>,
        closets: Vec<Room>,
        door: Door,
    }
    #[derive(Output)]
    enum Door {
        Open(Box<Room>),
        Locked,
    }
    assert_eq!(Format::of::<Room>().check(), Ok(()));
    assert_eq!(Format::of::<Door>().check(), Ok(()));
}

#[test]
fn a_types_name_is_made_a_legal_tool_name() {
    #[derive(Output)]
    #[serde(rename = "3 Cafés")]
    struct Cafes;
    assert_eq!(Format::of::<Cafes>().tool_name(), "_3_caf_s");
    let check = |name: &str| Format::of::<bool>().name(name).check();
    assert_eq!(check(&"a".repeat(64)), Ok(()));
    for (name, nearest) in [("", "_"), ("-é a", "_-__a"), (&"a".repeat(65), &"a".repeat(64))] {
        assert!(check(name).unwrap_err().to_string().ends_with(&format!("try {nearest:?}")));
    }
}
