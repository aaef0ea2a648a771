//! Rebuilds the programs in `src/bin` in turn, and prints the median CPU time of each.
//!
//! A time covers all of `cargo build`, linking included, with the dependencies already built.

use std::error::Error;
use std::fs::File;
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");
const ROUNDS: usize = 3;

fn main() -> Result<()> {
    // Builds the dependencies, and shows that both programs work.
    cargo("run", "ours")?;
    cargo("run", "peers")?;

    let (mut ours, mut peers) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        ours.push(rebuild("ours")?);
        peers.push(rebuild("peers")?);
    }
    let (ours, peers) = (median(ours), median(peers));
    println!("Debug rebuild of 100 structs of 8 fields, median CPU time of {ROUNDS}");
    println!("Output                               {ours:5.2} s");
    println!("Deserialize + JsonSchema + Validate  {peers:5.2} s");
    println!("Ratio (target: at most 0.50)         {:5.2}", ours / peers);
    Ok(())
}

fn rebuild(program: &str) -> Result<f64> {
    let source = Path::new(PACKAGE).join(format!("src/bin/{program}.rs"));
    File::open(source)?.set_modified(SystemTime::now())?;
    let before = cpu_seconds()?;
    cargo("build", program)?;
    Ok(cpu_seconds()? - before)
}

fn cargo(action: &str, program: &str) -> Result<()> {
    let status = Command::new(env!("CARGO"))
        .args([action, "--quiet", "--bin", program])
        .current_dir(PACKAGE)
        .status()?;
    if status.success() {
        Ok(())
    } else {
        Err(format!("cargo {action} {program}: {status}").into())
    }
}

/// The CPU time of every child process so far.
fn cpu_seconds() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
