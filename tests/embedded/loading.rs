//! Files and options that can't work.

use std::ffi::OsStr;

use typed_output::llama::Llama;
use typed_output::provider::{Fault, Provider};

use crate::support::{after, edited_model, load_file, model_path, with_template};

async fn refusal(source: impl AsRef<OsStr>) -> String {
    let error = Llama::builder(source).context_size(256).threads(1).load().await.unwrap_err();
    assert_eq!(error.fault, Fault::Setup);
    println!("{error}");
    error.message
}

#[tokio::test]
async fn a_missing_file_is_named() {
    assert!(refusal("no/such.gguf").await.contains("no/such.gguf: No such file"));
    assert!(refusal(env!("CARGO_MANIFEST_DIR")).await.contains("not a file"));
}

#[tokio::test]
async fn a_truncated_file_is_refused() {
    for len in [0, 3, 1000, 1_000_000, 100_000_000] {
        assert!(
            refusal(edited_model(|bytes| bytes.truncate(len)).path()).await.contains("damaged")
        );
    }
}

#[tokio::test]
async fn a_damaged_header_is_refused_even_where_llama_cpp_would_abort() {
    let edits: [(&str, isize, &[u8]); 4] = [
        ("GGUF", -4, b"HTML"),
        ("<issue_start>", -13, b"<|endoftext|>"),
        ("llama.block_count", 4, &[0xFF, 0xFF, 0, 0]),
        ("llama.attention.head_count_kv", 4, &[7]),
    ];
    for (key, offset, damage) in edits {
        let file = edited_model(|bytes| {
            let at = after(bytes, key).strict_add_signed(offset);
            bytes[at..][..damage.len()].copy_from_slice(damage);
        });
        assert!(refusal(file.path()).await.contains("damaged"), "{key}");
    }
}

#[tokio::test]
async fn weights_that_are_not_numbers_give_an_error_and_no_text() {
    let file = edited_model(|bytes| bytes[100_000_000..].fill(0xFF));
    let error = load_file(file.path(), 256)
        .await
        .agent()
        .max_tokens(5)
        .prose()
        .ask("Hi")
        .await
        .unwrap_err();
    assert!(error.to_string().contains("damaged"), "{error}");
}

#[tokio::test]
async fn a_model_needs_a_chat_template_that_works() {
    let file = edited_model(|bytes| {
        let end = after(bytes, "tokenizer.chat_template");
        bytes[end - 1] = b'_';
    });
    assert!(refusal(file.path()).await.contains("no chat template"));
    assert!(
        refusal(with_template("{% if %}").path()).await.contains("chat template does not work")
    );
}

#[tokio::test]
async fn options_out_of_range_are_refused() {
    let builder = || Llama::builder(model_path());
    for (builder, name) in [
        (builder().threads(0), "threads"),
        (builder().threads(usize::MAX), "threads"),
        (builder().context_size(0), "context size"),
        (builder().context_size(u32::MAX), "context size"),
    ] {
        assert!(builder.load().await.unwrap_err().message.contains(name));
    }
}

#[tokio::test]
async fn a_files_name_follows_its_content_and_not_its_folder() {
    let name_of = async |file: tempfile::NamedTempFile| {
        let folder = tempfile::tempdir().unwrap();
        file.persist(folder.path().join("model.gguf")).unwrap();
        load_file(&folder.path().join("model.gguf"), 256).await.name().to_owned()
    };
    let tuned = edited_model(|bytes| bytes[100_000_000..101_000_000].fill(0));
    let name = name_of(edited_model(|_| {})).await;
    assert!(name.starts_with("llama:model.gguf#"), "{name}");
    assert_eq!(name, name_of(edited_model(|_| {})).await);
    assert_ne!(name, name_of(tuned).await);
}

#[tokio::test]
async fn files_that_differ_in_one_byte_are_two_servers_and_copies_are_one() {
    let server_of = async |file: tempfile::NamedTempFile| {
        let llama = Llama::builder(file.path()).context_size(256).threads(1).load().await.unwrap();
        llama.server().unwrap().to_owned()
    };
    let server = server_of(edited_model(|_| {})).await;
    assert!(server.chars().all(|c| c.is_ascii_hexdigit()), "{server}");
    assert_eq!(server, server_of(edited_model(|_| {})).await);
    assert_ne!(server, server_of(edited_model(|bytes| bytes[100_000_007] ^= 1)).await);
}
