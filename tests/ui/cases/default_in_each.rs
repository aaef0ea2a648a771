use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(each(default))]
    tags: Vec<String>,
}

fn main() {}
