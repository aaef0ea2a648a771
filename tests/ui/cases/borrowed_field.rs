use typed_output::Output;

#[derive(Output)]
struct Monster {
    name: &'static str,
}

fn main() {}
