use typed_output::Output;

const MAX: &str = "9";

#[derive(Output)]
struct Monster {
    #[output(range = 0..=MAX)]
    level: u8,
}

fn main() {}
