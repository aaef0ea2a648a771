//! No prelude, and the usual names mean something else.

#[no_implicit_prelude]
#[allow(dead_code, non_camel_case_types, non_snake_case, unused_macros)]
mod hostile {
    macro_rules! shadow {
        ($($name:ident)*) => {$(struct $name;)*};
    }
    shadow!(Option Some None Result Ok Err String Vec Box Default From TryFrom Into Eq Hash Ord);
    shadow!(Output Shape Field Rules Reader Plain Pattern bool str usize i128 f64 reader value);
    mod core {}
    mod std {}
    mod typed_output {}
    macro_rules! line {
        () => {};
    }
    macro_rules! concat {
        () => {};
    }

    const MAX: u8 = 9;

    #[derive(::typed_output::Output)]
    #[doc = ::core::stringify!(Spells)]
    #[capture(|spell| spell.name)]
    #[refine(|spell| spell.cost != 7, message = "is unlucky")]
    pub struct Spell {
        #[output(trim, len = 1.., pattern = "^[a-z]+$", default = "spark")]
        name: ::std::string::String,
        #[output(range = 1..=MAX, catch = 1)]
        cost: u8,
        #[output(default, unique, each(range = ..5))]
        ranks: ::std::vec::Vec<u8>,
        #[output(transform = |n: u8| n * 2)]
        doubled: u8,
        school: School,
    }

    #[derive(::typed_output::Output)]
    enum School {
        None,
        Some(u8),
        Kind { level: u8 },
        Output(u8, u8),
    }
}

#[test]
fn shadowed_names_change_nothing() {
    use typed_output::Output;

    let spell = hostile::Spell::parse(r#"{"cost": 99, "doubled": 2, "school": "None"}"#);
    assert_eq!(spell.unwrap().capture(), "spark");
    let bad = r#"{"name": "X", "cost": 1, "ranks": [5], "doubled": 2, "school": {"Some": 1}}"#;
    assert_eq!(crate::faults::<hostile::Spell>(bad), ["name", "ranks[0]"]);
}
