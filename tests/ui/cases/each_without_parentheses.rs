use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(each = 3)]
    tags: Vec<String>,
}

fn main() {}
