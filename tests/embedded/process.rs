//! Logs and exits, each watched from outside its process.

use std::time::Duration;

use tracing_subscriber::filter::LevelFilter;
use typed_output::{Output, connect};

use crate::support::{in_child, is_child, load, model_path};

pub fn log_to_stdout() {
    tracing_subscriber::fmt().with_max_level(LevelFilter::TRACE).without_time().init();
}

fn lines<'a>(log: &'a str, needle: &str) -> Vec<&'a str> {
    log.lines().filter(|line| line.contains(needle)).collect()
}

/// The sum of the field `name` over `lines`, each of which must have it.
fn total(lines: &[&str], name: &str) -> usize {
    let value = |line: &&str| line.split_once(name)?.1.split(' ').next()?.parse::<usize>().ok();
    lines.iter().map(|line| value(line).expect(line)).sum()
}

#[tokio::test]
async fn logs_go_to_tracing_and_show_vector_kernels_on_every_core() {
    if is_child() {
        log_to_stdout();
        return drop(connect(&format!("llama:{}", model_path().display())).await.unwrap());
    }
    let (log, stderr) =
        in_child("process::logs_go_to_tracing_and_show_vector_kernels_on_every_core", |child| {
            child
        });
    assert_eq!(stderr, "");
    assert!(log.contains("llama.cpp: llama_model_loader:"), "{log}");
    assert!(log.contains("AVX2 = 1") || log.contains("NEON = 1"), "{log}");
    assert!(
        log.contains(&format!("threads={}", std::thread::available_parallelism().unwrap())),
        "{log}"
    );
}

#[tokio::test]
async fn forced_tokens_are_never_sampled_and_nothing_is_decoded_after_the_last_choice() {
    #[derive(Debug, Output)]
    #[allow(dead_code)]
    struct Verdict {
        the_sky_is_blue_on_a_clear_day: bool,
        the_grass_is_purple_in_the_spring: bool,
    }
    if is_child() {
        log_to_stdout();
        let agent = load(512).await.agent().temperature(0.0).answer::<Verdict>();
        for _ in 0..2 {
            assert!(agent.ask("Judge.").await.unwrap().record.attempts[0].usage.output > 30);
        }
        return;
    }
    let name =
        "process::forced_tokens_are_never_sampled_and_nothing_is_decoded_after_the_last_choice";
    let (log, _) = in_child(name, |child| child);
    let batches = lines(&log, "decoded a batch");
    let replies = lines(&log, "finished a reply");
    assert_eq!(lines(&log, "compiled a grammar").len(), 1);
    // The first batch is the warm-up. The tokenizer may leave a choice of spelling at each edge of a key.
    let sampled = total(&replies, "sampled=");
    assert!(replies.len() == 2 && sampled <= 2 * 4, "{replies:?}");
    assert_eq!(batches.len(), 1 + sampled, "{batches:?}");
}

#[tokio::test]
async fn a_dropped_call_is_not_decoded_further() {
    if is_child() {
        log_to_stdout();
        let agent = load(8192).await.agent().temperature(0.0).prose();
        let long = async { agent.ask("word ".repeat(7000)).await };
        tokio::select! {
            biased;
            _ = long => panic!("the long prompt should still be going"),
            () = tokio::time::sleep(Duration::from_millis(100)) => {}
        }
        return assert!(
            agent.ask("What is the capital of France?").await.unwrap().text.contains("Paris")
        );
    }
    let (log, _) = in_child("process::a_dropped_call_is_not_decoded_further", |child| child);
    assert_eq!(lines(&log, "finished a reply").len(), 1);
    // The short prompt would have had to wait for all 7,000 tokens of the long one.
    let decoded = total(&lines(&log, "decoded a batch"), "tokens=");
    assert!((20..3500).contains(&decoded), "{decoded}");
}

#[tokio::test]
async fn a_process_exits_cleanly_and_at_once_in_the_middle_of_a_reply() {
    if is_child() {
        log_to_stdout();
        let agent = load(8192).await.agent().prose();
        tokio::select! {
            _ = async { agent.ask("word ".repeat(7000)).await } => panic!("the long prompt should still be going"),
            () = async { tokio::time::sleep(Duration::from_millis(300)).await; println!("exiting"); std::process::exit(0) } => {}
        }
    }
    let (log, stderr) = in_child(
        "process::a_process_exits_cleanly_and_at_once_in_the_middle_of_a_reply",
        |child| child,
    );
    assert_eq!(stderr, "");
    // A batch may end just as the line is printed.
    assert!(lines(log.split_once("exiting").unwrap().1, "decoded a batch").len() <= 1, "{log}");
}
