//! Arguments, files and messages.

use std::fs;

use crate::Folder;

const VERSION_1: &str = include_str!("../../../tests/lasting/v1/log.jsonl");

#[test]
fn a_version_1_log_becomes_a_page_where_it_is_asked_for() {
    let folder = Folder::with_log(format!("{VERSION_1}oops\n"));
    let run = folder.inspect(&["game.jsonl", "other.html"]);
    assert!(run.status.success());
    assert_eq!(run.stdout, b"other.html\n");
    assert_eq!(
        String::from_utf8_lossy(&run.stderr),
        "warning: game.jsonl: line 4 is not a record: expected value at column 1\n"
    );
    assert!(fs::read_to_string(folder.path("other.html")).unwrap().contains("hall: dusty"));
}

#[test]
fn a_mistake_is_named_and_no_file_is_lost() {
    let folder = Folder::with_log(VERSION_1);
    fs::hard_link(folder.path("game.jsonl"), folder.path("link.html")).unwrap();
    fs::write(folder.path("notes.txt"), "No records here.\n".repeat(30)).unwrap();
    let mistakes: [(&[&str], &str); 7] = [
        (&[], "usage: output-inspect LOG"),
        (&["absent.jsonl"], "can't read absent.jsonl"),
        (&["notes.txt"], "and 20 more\nerror: no line of notes.txt is a record"),
        (&["game.jsonl", "notes.txt"], "must end in .html"),
        (&["game.jsonl", "link.html"], "would replace the log"),
        (&["link.html"], "would replace the log"),
        (&["game.jsonl", "absent/page.html"], "can't write absent/page.html"),
    ];
    for (arguments, message) in mistakes {
        let run = folder.inspect(arguments);
        assert_eq!(run.status.code(), Some(1), "{arguments:?}");
        assert!(String::from_utf8_lossy(&run.stderr).contains(message), "{run:?}");
    }
    assert_eq!(fs::read_to_string(folder.path("game.jsonl")).unwrap(), VERSION_1);
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 3);
}
