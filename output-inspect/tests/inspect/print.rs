//! `Display for Record`.

use std::time::Duration;

use crate::story;

#[test]
fn a_record_prints_as_an_outline() {
    let mut records = story::records(&story::game());
    records[0].attempts.iter_mut().for_each(|one| one.elapsed = Duration::from_millis(600));
    let printed = records[0].to_string();
    let manual = include_str!("../../../docs/inspector.md");
    assert!(manual.contains(&format!("````text\n{printed}\n````")), "the manual lacks:\n{printed}");

    for (index, part) in [
        (1, "\n  attempt 1 tool work: "),
        (1, "\n    result     | look: the hall is dusty\n"),
        (2, "\n    review checker [review] on scripted: "),
        (4, "\n  attempt 1 failed: "),
        (4, "\n  error      | "),
        (6, "\n  attempt 1 accepted, replayed: "),
        (8, "\n  compaction butler [compact] on scripted: "),
    ] {
        assert!(records[index].to_string().contains(part), "{}", records[index]);
    }
}

#[test]
fn text_can_neither_drive_a_terminal_nor_forge_a_line() {
    let text = "\x1b[2J\x1b]0;title\x07\u{9b}31m\r\x08\u{202e}\u{2028}é\n  attempt 9 accepted";
    let printed = story::records(&story::saying(text))[0].to_string();
    assert!(printed.contains(r"| \u{1b}[2J\u{1b}]0;title\u{7}\u{9b}31m\r\u{8}\u{202e}\u{2028}é"));
    assert!(printed.chars().all(|c| matches!(c, ' '..='~' | '\n' | 'é')), "{printed:?}");
    assert!(printed.lines().all(|line| !line.trim_start().starts_with("attempt 9")));
}

#[test]
fn each_redo_is_printed() {
    let printed = |text| story::records(&story::redoing(text))[0].to_string();
    let plain = printed("");
    for part in [
        "\n    stopped    | early, since it could not pass\n",
        "\n  attempt 2 accepted, 3 values redone: ",
        "\n    redid pips after a correction\n      was        | 9\n      because    | - pips: expected",
        "\n    redid cheers[0] in silence\n      was        | \"Hurrah, hurrah, hur\n",
        "\n      was        | missing\n",
    ] {
        assert!(plain.contains(part), "{plain}");
    }
    let hostile = printed("\x1b[2J\u{202e}\n  attempt 9 accepted");
    assert!(hostile.chars().all(|c| matches!(c, ' '..='~' | '\n')), "{hostile:?}");
    assert!(hostile.lines().all(|line| !line.trim_start().starts_with("attempt 9")));
}
