use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(trim = false)]
    name: String,
}

fn main() {}
