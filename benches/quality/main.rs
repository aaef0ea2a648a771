//! Right answers on public data, with default options, beside llama-server with the same model,
//! prompt and schema. `scripts/bench quality` runs it once for each of `QUALITY_MODELS`.
//!
//! | Variable | Meaning | Default |
//! |---|---|---|
//! | `QUALITY_DATA` | The folder that holds a folder for each set | |
//! | `QUALITY_MODELS` | Names that `scripts/model` takes, or GGUF files | `1.7B SmolLM3 Granite` |
//! | `QUALITY_SETS` | Each set, and how many of its rows | `restaurant8k:60 banking77:200` |
//! | `QUALITY_SPLIT` | `train` or `test`. Tune on `train` only | `test` |
//! | `QUALITY_SLOTS` | The server's slots. Empty for no server | `4` |

mod banking;
mod contest;
mod restaurants;
#[path = "../support/server.rs"]
#[expect(dead_code, reason = "only the pool's benchmark counts tokens")]
mod server;

use std::env;
use std::path::Path;

use contest::Contest;

#[derive(Clone, Copy, Debug)]
enum Split {
    Train,
    Test,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let setting = |name, default: &str| env::var(name).unwrap_or_else(|_| default.into());
    let [data, file] = ["QUALITY_DATA", "QUALITY_MODEL"].map(|name| {
        env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run `scripts/bench quality`"))
    });
    let split = match &*setting("QUALITY_SPLIT", "test") {
        "train" => Split::Train,
        "test" => Split::Test,
        other => panic!("QUALITY_SPLIT is `train` or `test`, and not `{other}`"),
    };
    for set in setting("QUALITY_SETS", "restaurant8k:60 banking77:200").split_whitespace() {
        let (name, count) = set
            .split_once(':')
            .and_then(|(name, count)| Some((name, count.parse().ok()?)))
            .expect("QUALITY_SETS should have a count for each set, as in banking77:200");
        println!("{name}, {split:?}, {}", Path::new(&file).file_name().unwrap().display());
        let contest = Contest::load(&file, setting("QUALITY_SLOTS", "4")).await;
        let folder = Path::new(&data).join(name);
        match name {
            "restaurant8k" => restaurants::run(&contest, &folder, split, count).await,
            "banking77" => banking::run(&contest, &folder, split, count).await,
            _ => panic!("no set is named {name}"),
        }
    }
}

fn read(path: &Path) -> Vec<u8> {
    std::fs::read(path).unwrap_or_else(|error| panic!("can't read {}: {error}", path.display()))
}

/// `count` rows at even steps, since the files are sorted.
fn spread<T>(rows: &[T], count: usize) -> Vec<&T> {
    let count = count.min(rows.len());
    (0..count).map(|index| &rows[index * rows.len() / count]).collect()
}
