use typed_output::Output;

const MAX: u32 = 300;

#[derive(Output)]
struct Monster {
    #[output(range = 0..=MAX)]
    level: u8,
}

fn main() {}
