use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(rename = "title")]
    name: String,
}

fn main() {}
