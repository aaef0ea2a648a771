use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[serde(flatten)]
    tags: Vec<String>,
}

fn main() {}
