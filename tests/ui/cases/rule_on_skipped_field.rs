use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[serde(skip)]
    #[output(trim)]
    name: String,
}

fn main() {}
