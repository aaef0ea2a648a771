use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(pattern = "[a-z")]
    name: String,
}

fn main() {}
