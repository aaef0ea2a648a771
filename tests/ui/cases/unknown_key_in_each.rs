use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(each(trimm))]
    tags: Vec<String>,
}

fn main() {}
