use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(default = true)]
    level: u8,
}

fn main() {}
