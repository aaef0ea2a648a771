use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(transform = missing, trim)]
    name: String,
}

fn main() {}
