use typed_output::Output;

#[derive(Output)]
struct Monster {
    attack: fn(u8) -> u8,
}

fn main() {}
