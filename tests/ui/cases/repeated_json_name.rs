use typed_output::Output;

#[derive(Output)]
struct Monster {
    name: String,
    #[serde(rename = "name")]
    title: String,
}

fn main() {}
