use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(range = 9..=1)]
    level: u8,
}

fn main() {}
