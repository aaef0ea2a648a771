use typed_output::{Output, Transcript};

#[derive(Output)]
struct Quote {
    #[refine(async was_said)]
    words: String,
}

async fn was_said(_: &str, _: &Transcript) -> Result<(), String> {
    Ok(())
}

fn main() {}
