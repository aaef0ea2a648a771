use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(range = 0.5..=3)]
    level: u8,
}

fn main() {}
