use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(each(range = 1..=3))]
    tags: Vec<String>,
}

fn main() {}
