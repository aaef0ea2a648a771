use typed_output::Output;

#[derive(Output)]
struct Monster {
    brain: Box<dyn Send>,
}

fn main() {}
