//! Parameters of every kind, and `Self`.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;
use std::marker::PhantomData;
use std::time::Instant;

use serde::Deserialize;
use typed_output::Output;

use crate::faults;

#[test]
fn defaults_lifetimes_consts_and_where_clauses_carry_over() {
    #[derive(Output)]
    struct Bag<'a, T = u8, const N: usize = 2>
    where
        T: Copy,
    {
        label: Cow<'a, str>,
        slots: [T; N],
        #[output(len = ..=N)]
        spare: Vec<T>,
    }

    let bag = <Bag>::parse(r#"{"label": "a", "slots": [1, 2], "spare": [3]}"#).unwrap();
    assert_eq!((&*bag.label, bag.slots, bag.spare), ("a", [1, 2], vec![3]));
    let long = r#"{"label": "a", "slots": [true], "spare": [true, true]}"#;
    assert_eq!(faults::<Bag<bool, 1>>(long), ["spare"]);
}

#[derive(Deserialize, Output)]
#[serde(bound(deserialize = "K: Deserialize<'de> + Eq + Hash, V: Deserialize<'de>"))]
struct Table<K, V>(HashMap<K, V>);

#[test]
fn keys_get_the_bounds_that_their_collection_needs() {
    #[derive(Output)]
    struct Index<K, V>(HashMap<K, BTreeSet<V>>);

    assert!(Index::<String, u8>::parse(r#"{"a": [1]}"#).unwrap().0["a"].contains(&1));
}

#[test]
fn serde_bounds_are_honoured() {
    #[derive(Output)]
    struct Shop<K> {
        #[serde(bound = "K: Eq + Hash")]
        prices: Table<K, u8>,
    }

    assert_eq!(Shop::<String>::parse(r#"{"prices": {"axe": 3}}"#).unwrap().prices.0["axe"], 3);
}

#[test]
fn a_parameter_that_is_never_read_needs_no_json_form() {
    trait Game {
        type Score;
    }
    impl Game for Instant {
        type Score = u8;
    }
    #[derive(Output)]
    struct Round<G: Game> {
        first: G::Score,
        second: <G as Game>::Score,
        #[serde(skip)]
        game: PhantomData<G>,
    }

    let round = Round::<Instant>::parse(r#"{"first": 1, "second": 2}"#).unwrap();
    assert_eq!((round.first, round.second), (1, 2));
}

#[test]
fn self_works_in_fields_rules_and_bounds() {
    #[derive(Output)]
    #[refine(Self::is_sorted, message = "is out of order")]
    struct Tree<T: Ord>
    where
        Self: Sized,
    {
        value: T,
        #[output(len = ..=Self::WIDTH, default = Vec::<Self>::new())]
        children: Vec<Self>,
    }
    impl<T: Ord> Tree<T> {
        const WIDTH: usize = 1;

        fn is_sorted(&self) -> bool {
            self.children.iter().all(|child| child.value > self.value)
        }
    }

    assert!(Tree::<u8>::parse(r#"{"value": 1, "children": [{"value": 2}]}"#).is_ok());
    assert!(Tree::<u8>::parse(r#"{"value": 3, "children": [{"value": 2}]}"#).is_err());
    let wide = r#"{"value": 1, "children": [{"value": 2}, {"value": 3}]}"#;
    assert_eq!(faults::<Tree<u8>>(wide), ["children"]);
}

#[test]
fn a_bound_may_be_any_const_expression_of_any_number_type() {
    const LOW: i8 = 3;
    const HIGH: usize = 5;
    #[derive(Debug, Output)]
    struct Bounded<const MOST: u8>(
        #[output(range = -LOW..=HIGH)] i32,
        #[output(range = (3_000_000_000)..)] u64,
        #[output(range = 2 * 3..1 << 4)] f32,
        #[output(range = ..=MOST)] Option<u8>,
    );
    assert!(Bounded::<7>::parse("[-3, 3000000000, 15.5, 7]").is_ok());
    assert_eq!(Bounded::<7>::parse("[6, 2999999999, 16, 8]").unwrap_err().len(), 4);
}
