//! `hf:` sources, against a loopback stand-in for Hugging Face.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc;

use typed_output::llama::Llama;

use crate::support::{in_child, is_child, model_path};

const SOURCE: &str = "hf:owner/repo/q8/model.gguf";

/// Serves the model, and hangs up halfway through each download that starts at the first byte.
fn start_hub() -> (String, mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (log, ranges) = mpsc::channel();
    let file = std::fs::read(model_path()).unwrap();
    std::thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            let lines = BufReader::new(&socket)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty());
            let head: Vec<_> = lines.map(|line| line.to_lowercase()).collect();
            let allowed = head.iter().any(|line| line == "authorization: bearer test-token");
            if !allowed || !head[0].starts_with("get /owner/repo/resolve/main/q8/model.gguf ") {
                let _ = socket.write_all(
                    b"HTTP/1.1 404 Not Found\r\nconnection: close\r\ncontent-length: 0\r\n\r\n",
                );
                continue;
            }
            let range = head.iter().find_map(|line| line.strip_prefix("range: bytes=")).unwrap();
            let (start, end) = range.split_once('-').unwrap();
            let (start, end) = (start.parse().unwrap(), end.parse().unwrap_or(file.len() - 1));
            let body = &file[start..=end];
            log.send(range.to_owned()).unwrap();
            let head = format!(
                "HTTP/1.1 206 Partial Content\r\nconnection: close\r\netag: \"e1\"\r\nx-repo-commit: c1\r\n\
                 content-range: bytes {start}-{end}/{}\r\ncontent-length: {}\r\n\r\n",
                file.len(),
                body.len(),
            );
            let body = if range == "0-" { &body[..body.len() / 2] } else { body };
            let _ = socket.write_all(head.as_bytes()).and_then(|()| socket.write_all(body));
        }
    });
    (url, ranges)
}

/// Runs a test in a process whose Hugging Face is the stand-in. Returns its stderr and the ranges that it asked for.
fn with_hub(test: &str) -> (String, Vec<String>) {
    let ((url, ranges), home) = (start_hub(), tempfile::tempdir().unwrap());
    let (_, stderr) = in_child(test, |child| {
        child
            .env("HF_ENDPOINT", url)
            .env("HF_HOME", home.path())
            .env("HF_TOKEN", "test-token")
            .env("NO_PROXY", "*")
    });
    (stderr, ranges.try_iter().collect())
}

#[tokio::test]
async fn a_download_reports_progress_resumes_and_is_cached() {
    let size = model_path().metadata().unwrap().len();
    if !is_child() {
        let (stderr, ranges) =
            with_hub("download::a_download_reports_progress_resumes_and_is_cached");
        assert!(
            stderr.contains("Downloading the model: 40%") && !stderr.contains("100%"),
            "{stderr}"
        );
        return assert_eq!(ranges, ["0-0", "0-", "0-0", &format!("{}-", size / 2)]);
    }
    let interrupted = typed_output::connect(&format!("llama:{SOURCE}")).await.unwrap_err();
    assert!(interrupted.to_string().contains("could not download"), "{interrupted}");

    let (hook, heard) = mpsc::channel();
    let builder = || Llama::builder(SOURCE).context_size(256).threads(1);
    builder().progress(move |progress| hook.send(progress).unwrap()).load().await.unwrap();
    let heard: Vec<_> = heard.try_iter().collect();
    assert!(
        heard.is_sorted_by_key(|progress| progress.downloaded)
            && heard.iter().all(|p| p.total == size)
    );
    assert_eq!((heard[0].downloaded, heard[heard.len() - 1].downloaded), (size / 2, size));

    builder().load().await.unwrap();
}

#[tokio::test]
async fn a_wrong_name_is_a_clear_error() {
    if !is_child() {
        return assert!(with_hub("download::a_wrong_name_is_a_clear_error").1.is_empty());
    }
    let message = Llama::load("hf:owner/repo/other.gguf").await.unwrap_err().message;
    assert!(
        message.contains("other.gguf")
            && message.contains("404")
            && !message.contains("test-token"),
        "{message}"
    );
    for source in [
        "hf:",
        "hf:owner/repo",
        "hf:owner/model.gguf",
        "hf:owner/repo/../model.gguf",
        "hf:o/r/a?b.gguf",
    ] {
        assert!(Llama::load(source).await.unwrap_err().message.contains("hf:OWNER/REPO/FILE.gguf"));
    }
}
