use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output]
    name: String,
}

fn main() {}
