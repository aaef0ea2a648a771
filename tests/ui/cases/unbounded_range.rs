use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(range = ..)]
    level: u8,
}

fn main() {}
