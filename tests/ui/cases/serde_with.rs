use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[serde(with = "seconds")]
    rest: std::time::Duration,
}

fn main() {}
