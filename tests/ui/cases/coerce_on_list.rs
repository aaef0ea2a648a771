use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(coerce)]
    tags: Vec<String>,
}

fn main() {}
