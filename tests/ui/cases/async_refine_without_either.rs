use typed_output::Output;

#[derive(Output)]
#[refine(was_said)]
struct Quote {
    words: String,
}

async fn was_said(_: &Quote) -> Result<(), String> {
    Ok(())
}

fn main() {}
