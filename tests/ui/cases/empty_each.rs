use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(each())]
    tags: Vec<String>,
}

fn main() {}
