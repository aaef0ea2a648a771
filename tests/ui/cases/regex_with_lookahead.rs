use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(pattern = "(?=a)")]
    name: String,
}

fn main() {}
