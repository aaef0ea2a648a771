use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(len = 1.., len = ..9)]
    name: String,
}

fn main() {}
