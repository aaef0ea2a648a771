use typed_output::{Output, Transcript};

#[derive(Output)]
#[refine(async was_said, message = "quote it exactly")]
struct Quote {
    words: String,
}

async fn was_said(_: &Quote, _: &Transcript) -> bool {
    true
}

fn main() {}
