//! One job that meets bad rows, a rate limit, a kill and a full disk, and is resumed until it is done.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use typed_output::hosted::Retry;
use typed_output::{Agent, ErrorKind, Outcomes, PoolProgress, Wait};

use crate::numbers;
use crate::server::{Echo, Response, Server, model};

const ROWS: usize = 1500;
const ANSWERS_BEFORE_KILL: usize = 300;
const WINDOW: Duration = Duration::from_millis(100);
const REQUESTS_IN_WINDOW: usize = 50;

fn is_bad(row: usize) -> bool {
    (100..140).contains(&row) || (600..900).contains(&row) || row == 1200
}

fn agent(url: &str, folder: &Path) -> Agent<Echo> {
    let retry = Retry { first_wait: Duration::from_millis(1), ..Retry::default() };
    model(url, retry).memoized(folder).agent().answer()
}

fn run(agent: &Agent<Echo>, progress: impl FnMut(PoolProgress) + Send) -> Outcomes<Echo> {
    agent.pool(numbers(ROWS)).concurrency(256).progress(progress).wait()
}

/// The wait until the next window, if this one is full.
fn limit(window: &mut (Instant, usize)) -> Option<Duration> {
    if window.0.elapsed() >= WINDOW {
        *window = (Instant::now(), 0);
    }
    window.1 += 1;
    (window.1 > REQUESTS_IN_WINDOW).then(|| WINDOW.saturating_sub(window.0.elapsed()))
}

/// Each run is a child process, so that its threads and memory stay out of the other tests' measurements.
#[test]
fn every_good_row_is_done_exactly_once() {
    match (std::env::var("LOAD_URL"), std::env::var_os("LOAD_FOLDER")) {
        (Ok(url), Some(folder)) => drop(run(&agent(&url, folder.as_ref()), drop)),
        (Err(_), Some(folder)) => whole_job(folder.as_ref()),
        _ => assert!(this_test(tempfile::tempdir().unwrap().path()).status().unwrap().success()),
    }
}

fn this_test(folder: &Path) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command
        .args(["every_good_row", "--nocapture"])
        .env("LOAD_FOLDER", folder)
        .stdout(Stdio::null());
    command
}

fn whole_job(folder: &Path) {
    let (is_first_run, answers) = (Arc::new(AtomicBool::new(true)), AtomicUsize::new(0));
    let (stalls, window) = (is_first_run.clone(), Mutex::new((Instant::now(), 0)));
    let server = Server::start(ROWS, move |row, _| match limit(&mut window.lock().unwrap()) {
        Some(wait) => Response::Limit(wait.as_secs_f64()),
        None if is_bad(row) => Response::Status(if row < 600 { 500 } else { 403 }),
        None if stalls.load(SeqCst) && answers.fetch_add(1, SeqCst) >= ANSWERS_BEFORE_KILL => {
            Response::Stall
        }
        None => Response::Answer,
    });
    let (calls, moved) = (folder.join("calls"), folder.join("moved"));

    let mut child = this_test(folder).env("LOAD_URL", &server.url).spawn().unwrap();
    let is_whole = |entry: &fs::DirEntry| entry.path().extension().is_some_and(|end| end == "json");
    while fs::read_dir(&calls).into_iter().flatten().flatten().filter(is_whole).count()
        < ANSWERS_BEFORE_KILL
    {
        assert!(child.try_wait().unwrap().is_none(), "the pool ended before it was killed");
        std::thread::sleep(Duration::from_millis(10));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    is_first_run.store(false, SeqCst);

    // No file can be made in a folder that is a file. It is back before the memo gives up its backlog.
    let on_full_disk = agent(&server.url, folder);
    let fill_disk = |now: PoolProgress| {
        if now.done - now.failed >= 700 && !moved.exists() {
            fs::rename(&calls, &moved).and_then(|()| fs::write(&calls, "")).unwrap();
        }
    };
    let outcomes = run(&on_full_disk, fill_disk);
    assert_eq!(outcomes.stopped().unwrap().kind(), ErrorKind::Storage);
    assert!(
        outcomes.iter().flat_map(|outcome| &outcome.result).any(|reply| reply.unstored.is_some())
    );
    fs::remove_file(&calls).and_then(|()| fs::rename(&moved, &calls)).unwrap();
    drop(on_full_disk);

    let outcomes = run(&agent(&server.url, folder), drop);
    for (row, answers) in server.answers().enumerate() {
        let expected = (!is_bad(row)).then_some(row);
        assert_eq!(
            (outcomes[row].read().map(|echo| echo.item), answers),
            (expected, expected.iter().len()),
            "{:?}",
            outcomes[row]
        );
    }
}
