use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(min = 1)]
    level: u8,
}

fn main() {}
