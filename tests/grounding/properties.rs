use output_core::{Found, Source, Wanted};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::found;

/// Pieces that the readers give a meaning to, so that a jumble of them reaches every branch.
const PIECES: &str = "0|1|4|05|12|31|98|500|000|1998|9999|99999999999999999999999999999999999999999| | | |\n|\u{a0}|\
    .|,|'|-|/|:|+|(|)|$|…|½|e|h|T|Z|x|th|May|de|pm|a|m|UTC|one|half|point|billion|dozen|und|\
    年|月|時|\u{301}|\u{200b}|ß|İ|٣";

fn jumble() -> impl Strategy<Value = String> {
    let piece = prop::sample::select(PIECES.split('|').collect::<Vec<_>>());
    prop_oneof![4 => prop::collection::vec(piece, 0..24).prop_map(|it| it.concat()), 1 => any::<String>()]
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_place_is_a_slice_of_the_text(text in jumble(), value in jumble(), near in 0..40usize) {
        let source = Source::new(&text);
        let kinds = [Wanted::Text, Wanted::Number, Wanted::Date, Wanted::Time, Wanted::DateTime];
        let known = [Wanted::Number("1"), Wanted::Number("-4"), Wanted::Time("04:05")];
        for wanted in kinds.map(|kind| kind(&value)).into_iter().chain(known) {
            if let Found::At(bytes) | Found::Ambiguous(bytes) = source.find(wanted, near) {
                prop_assert!(text.get(bytes).is_some_and(|it| !it.is_empty()));
            }
        }
    }

    #[test]
    fn a_text_is_found_among_other_words(text in jumble()) {
        let phrase = format!("from {text} to");
        prop_assert_eq!(found(&format!("Quoted: {phrase} here"), Wanted::Text(&phrase)), phrase);
    }

    #[test]
    fn an_amount_is_found_and_its_neighbour_is_not(
        (millions, thousands, units, cents) in (1..1000, 0..1000, 0..1000, 0..100),
        (group, mark) in prop::sample::select(&[(",", "."), (".", ","), (" ", ","), ("'", "."), ("", ".")][..]),
    ) {
        let written = format!("{millions}{group}{thousands:03}{group}{units:03}{mark}{cents:02}");
        let (text, whole) = (format!("Total: {written} EUR"), format!("{millions}{thousands:03}{units:03}"));
        prop_assert_eq!(found(&text, Wanted::Number(&format!("{whole}.{cents:02}"))), written);
        prop_assert_eq!(found(&text, Wanted::Number(&format!("{whole}.{cents:02}1"))), "");
    }
}
