use output_core::{Found, Source, Wanted};

use crate::check;

#[test]
fn case_space_and_typography_do_not_matter() {
    check(
        Wanted::Text,
        "Sold by ACME  Tools⏎ Ltd. today | Acme Tools Ltd. | ACME  Tools⏎ Ltd.
        HAUPTSTRASSE 5 | Hauptstraße | HAUPTSTRASSE
        ΟΔΟΣ | οδος | ΟΔΟΣ
        İSTANBUL | istanbul | İSTANBUL
        at Joe’s “Grill” – Bar | joe's \"grill\" - bar | Joe’s “Grill” – Bar
        Cafe\u{301} Noir | café | Cafe\u{301}
        the ﬁnal in\u{ad}voice | final invoice | ﬁnal in\u{ad}voice
        well… no | well... no | well… no
        Acme™ soap | acme | Acme
        ＡＢＣ１２ | abc12 | ＡＢＣ１２",
    );
}

#[test]
fn only_whole_words_count() {
    check(
        Wanted::Text,
        "Anna | Ann |
        Joann and Ann's dog | Ann | Ann
        Cafe\u{301} | Cafe |
        48000 | 4800 |
        4800.50 | 4800 |
        4800.50 | 4800. |
        14,800 | 800 |
        order 4800. | 4800 | 4800
        INV2024 | INV |
        A12B | A12 |
        5kg | kg | kg
        1998-05-04 | 1998 |
        19:00-21:00 | 21:00 | 21:00
        the rapist | therapist |
        anything | |
        東京都の山田太郎です | 山田太郎 | 山田太郎
        山田⏎太郎 | 山田太郎 | 山田⏎太郎
        新しいiPhoneを | iphone | iPhone
        ฉันชื่อสมชายครับ | สมชาย | สมชาย
        서울에서 | 서울 | 서울",
    );
}

#[test]
fn the_next_occurrence_is_preferred_to_the_last() {
    let source = Source::new("tea 2, tea 2, tea 2.");
    for (near, start) in [(0, 0), (1, 7), (7, 7), (8, 14), (15, 14), (usize::MAX, 14)] {
        assert_eq!(source.find(Wanted::Text("tea 2"), near), Found::At(start..start + 5));
    }
    for (near, start) in [(0, 4), (5, 11), (19, 18), (usize::MAX, 18)] {
        assert_eq!(source.find(Wanted::Number("2"), near), Found::At(start..start + 1));
    }
}
