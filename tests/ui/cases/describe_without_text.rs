use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[describe(4)]
    name: String,
}

fn main() {}
