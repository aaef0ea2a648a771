use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(range = 0..=TOP_LEVEL)]
    level: u8,
}

fn main() {}
