use typed_output::{Output, Transcript};

#[derive(Output)]
#[refine(was_said)]
struct Quote {
    words: String,
}

async fn was_said(_: &Quote, _: &Transcript) -> Result<(), String> {
    Ok(())
}

fn main() {}
