use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(unique)]
    name: String,
}

fn main() {}
