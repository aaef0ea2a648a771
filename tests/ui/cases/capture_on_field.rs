use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[capture(f)]
    name: String,
}

fn main() {}
