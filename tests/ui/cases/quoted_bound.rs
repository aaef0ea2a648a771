use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(len = "4")]
    name: String,
}

fn main() {}
