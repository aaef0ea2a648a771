//! A game loop with no async code. The innkeeper thinks of a rumour while the frames go on.
//! `scripts/demo game_loop` runs it on an embedded model, or on the one in `OUTPUT_MODEL`.

use std::thread::sleep;
use std::time::{Duration, Instant};

use console::Term;
use typed_output::{Agent, Error, Output, Pending, Reply, Wait};

const FRAME: Duration = Duration::from_millis(16);
const VISITORS: [&str; 3] = ["a miner", "a knight", "a pedlar"];

#[derive(Debug, Output)]
enum Place {
    Mill,
    Mine,
    Chapel,
}

#[derive(Output)]
struct Rumour {
    about: Place,
    #[describe("What you whisper, in one short sentence")]
    words: String,
}

struct Inn {
    keeper: Agent<Rumour>,
    queue: Vec<&'static str>,
    /// The call in flight. Setting this to `None` would cancel it.
    thinking: Option<Pending<Result<Reply<Rumour>, Error>>>,
}

impl Inn {
    /// One frame. Nothing in it waits for the model.
    fn update(&mut self) -> Result<Option<Rumour>, Error> {
        if let Some(outcome) = self.thinking.as_mut().and_then(Pending::try_wait) {
            self.thinking = None;
            return Ok(Some(outcome?.data));
        }
        if self.thinking.is_none()
            && let Some(visitor) = self.queue.pop()
        {
            self.thinking = Some(self.keeper.send(format!("Tell {visitor} a new rumour.")).spawn());
        }
        Ok(None)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let name = std::env::var("OUTPUT_MODEL")
        .map_err(|_| "set OUTPUT_MODEL to a model, or run scripts/demo game_loop")?;
    // Before the first frame, blocking is fine.
    let model = typed_output::connect(name).wait()?;
    // With no temperature, every rumour would be about the likeliest place.
    let keeper =
        model.agent().system("You keep a village inn, and love gossip.").temperature(1.0).answer();
    let mut inn = Inn { keeper, queue: VISITORS.into(), thinking: None };

    let (screen, mut frames, mut longest) = (Term::stdout(), 0, Duration::ZERO);
    while inn.thinking.is_some() || !inn.queue.is_empty() {
        let started = Instant::now();
        let heard = inn.update()?;
        longest = longest.max(started.elapsed());
        if let Some(Rumour { about, words }) = heard {
            println!("Of the {about:?}: {}", words.escape_debug());
        } else if screen.is_term() {
            screen.write_str(["|\r", "/\r", "-\r", "\\\r"][frames / 6 % 4])?;
        }
        frames += 1;
        sleep(FRAME.saturating_sub(started.elapsed()));
    }
    println!("{frames} frames. The longest update took {longest:.1?}.");
    Ok(())
}
