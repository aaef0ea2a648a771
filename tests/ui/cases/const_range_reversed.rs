use typed_output::Output;

const MAX: u8 = 9;

#[derive(Output)]
struct Monster {
    #[output(range = MAX..=1)]
    level: u8,
}

fn main() {}
