use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[refine("check")]
    name: String,
}

fn main() {}
