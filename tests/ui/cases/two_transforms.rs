use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(transform = u8::reverse_bits, try_transform = u8::try_from)]
    level: u8,
}

fn main() {}
