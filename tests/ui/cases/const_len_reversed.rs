use typed_output::Output;

const MAX: usize = 9;

#[derive(Output)]
struct Monster {
    #[output(len = MAX..=1)]
    name: String,
}

fn main() {}
