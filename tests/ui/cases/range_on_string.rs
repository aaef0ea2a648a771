use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(range = 1..=3)]
    name: String,
}

fn main() {}
