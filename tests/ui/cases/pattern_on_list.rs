use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(pattern = "^a")]
    tags: Vec<String>,
}

fn main() {}
