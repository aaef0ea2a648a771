use typed_output::Output;

#[derive(Output)]
#[output(crate = engine::llm)]
struct Monster {
    #[output(trim)]
    name: String,
}

fn main() {}
