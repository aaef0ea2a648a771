use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(trim)]
    level: Option<u8>,
}

fn main() {}
