use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(name = "title")]
    name: String,
}

fn main() {}
