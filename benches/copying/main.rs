//! How fast the embedded model writes a long field that it copies from the input.
//!
//! `scripts/bench copying` runs it on release 0.1 and on this checkout.

use std::time::Instant;

use typed_output::{Output, StreamEvent};

const ROUNDS: usize = 3;
const NOTICE: &str = "The footbridge over the mill stream will be closed from the first Monday in March, while \
    its oak deck is lifted and the two iron girders beneath are cleaned and painted. Walkers should follow \
    the yellow arrows along the towpath to the lock, cross there, and come back through the orchard, which \
    adds about twenty minutes to the journey. The orchard gate is too narrow for prams and wheelchairs, so \
    a small ferry will run from the boathouse steps every half hour between eight and dusk, free of charge. \
    Dogs must be kept on a lead near the hives. Anglers may still use the upper bank, but are asked to leave \
    the lay-by clear for the crane. If the river rises above the red mark on the weir, all work will stop and \
    the ferry will stay at its mooring. We expect to open the bridge again before the spring fair, and we \
    thank everyone for their patience.";

#[derive(Output)]
struct Quote {
    /// The whole notice, word for word.
    notice: String,
}

#[tokio::main]
async fn main() {
    let model = typed_output::connect(std::env::var("OUTPUT_MODEL").unwrap()).await.unwrap();
    let clerk =
        model.agent().system("Copy the user's notice exactly, from its first word to its last.");
    let clerk = clerk.temperature(0.0).max_tokens(400).answer::<Quote>();
    println!("| Tokens | Writing | Tokens a second | Exact |");
    for _ in 0..ROUNDS {
        let (mut stream, mut started) = (clerk.ask(NOTICE).stream(), None);
        let reply = loop {
            match stream.next().await.unwrap().unwrap() {
                // The clock starts at the field's first text, once the prompt has been read.
                StreamEvent::Partial(quote)
                    if quote.notice.as_ref().is_some_and(|text| !text.is_empty()) =>
                {
                    started.get_or_insert_with(Instant::now);
                }
                StreamEvent::Done(reply) => break reply,
                _ => {}
            }
        };
        let (time, tokens) = (started.unwrap().elapsed(), reply.record.usage().output);
        let (rate, is_exact) = (tokens as f64 / time.as_secs_f64(), reply.data.notice == NOTICE);
        println!("| {tokens} | {time:.2?} | {rate:.0} | {is_exact} |");
    }
}
