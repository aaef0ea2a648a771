use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(len = 1..=3)]
    level: u8,
}

fn main() {}
