use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(len = -1)]
    name: String,
}

fn main() {}
