//! Runs `examples/invoices` through its own code, on scripted replies.

#[path = "../../examples/invoices/clerk.rs"]
mod clerk;
#[path = "../../examples/invoices/sheet.rs"]
mod sheet;

use serde_json::{Value, json};
use typed_output::testing::Scripted;

/// The cells of each row under the header, for a model that always gives this reply.
#[tokio::main(flavor = "current_thread")]
async fn cells(files: &[(&str, &[u8])], reply: Value) -> Vec<Vec<String>> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    let model = Scripted::from_fn(move |_| reply.clone()).model();
    let (rows, stopped) = clerk::read(&model, &clerk::files(folder.path()).unwrap()).await;
    assert!(stopped.is_none());
    let mut output = Vec::new();
    sheet::write(&rows, &mut output).unwrap();
    assert!(output.starts_with(b"file,vendor,date,total,currency,refused\n"));
    csv::Reader::from_reader(&output[..]).deserialize().map(Result::unwrap).collect()
}

fn reply(vendor: &str, total: f64) -> Value {
    json!({ "vendor": vendor, "date": "1998-05-04", "total": total, "currency": "EUR" })
}

#[test]
fn files_are_read_as_people_save_them() {
    let text = "\u{feff}Café Müller\r\n4 May 1998\r\nTotal 1.234,50 €\r\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| Vec::from_iter(text.encode_utf16().flat_map(bytes));
    let files: [(_, &[u8]); 5] = [
        ("a.txt", text.as_bytes()),
        ("b.txt", &text.as_bytes()[3..]),
        ("c.txt", &utf16(u16::to_le_bytes)),
        ("d.txt", &utf16(u16::to_be_bytes)),
        ("e.txt", b"Caf\xe9 M\xfcller\r\n4 May 1998\r\nTotal 1.234,50 \x80\r\n"),
    ];
    let expected = files.map(|(name, _)| [name, "Café Müller", "1998-05-04", "1234.5", "EUR", ""]);
    assert_eq!(cells(&files, reply("Café Müller", 1234.5)), expected);
}

#[test]
fn a_refused_file_has_its_reason_and_no_values() {
    let files: [(_, &[u8]); 5] = [
        (".hidden", b"Acme 350"),
        ("blank.txt", b"\r\n"),
        ("good.txt", b"Acme 350"),
        ("other.txt", b"Acme 3500"),
        ("photo.png", b"\x89PNG\r\n\x1a\n\0\0"),
    ];
    let rows = cells(&files, reply("Acme", 350.0));
    assert_eq!(rows[0], ["blank.txt", "", "", "", "", "the file is empty"]);
    assert_eq!(rows[1][..3], ["good.txt", "Acme", ""]);
    assert_eq!(rows[2][..5], ["other.txt", "", "", "", ""]);
    assert!(rows[2][5].contains("total: 350"), "{rows:?}");
    assert_eq!(rows[3], ["photo.png", "", "", "", "", "the file is not plain text"]);
}

#[test]
fn a_formula_stays_text_and_a_refund_stays_a_number() {
    for vendor in ["=SUM(A1)", "+Plus", "-Less", "@Home", "\tTab", "\rReturn", " =A1"] {
        let text = format!("{vendor}\nRefund -12.50");
        let rows = cells(&[("=1.txt", text.as_bytes())], reply(vendor, -12.5));
        assert_eq!(rows, [["'=1.txt", &format!("'{vendor}"), "", "-12.5", "EUR", ""]]);
    }
}
