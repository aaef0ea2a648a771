use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(trim)]
    #[output(trim)]
    name: String,
}

fn main() {}
