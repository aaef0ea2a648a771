use typed_output::Output;

fn add(a: u8, b: u8) -> u8 { a + b }

#[derive(Output)]
struct Monster {
    #[output(transform = add)]
    level: u8,
}

fn main() {}
