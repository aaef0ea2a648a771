use typed_output::Output;

const MAX: u8 = 9;

#[derive(Output)]
struct Monster {
    #[output(len = MAX)]
    name: String,
}

fn main() {}
