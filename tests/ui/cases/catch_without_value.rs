use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(catch)]
    level: u8,
}

fn main() {}
