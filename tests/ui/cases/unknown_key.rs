use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(patern = "^a")]
    name: String,
}

fn main() {}
