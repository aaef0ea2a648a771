use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(each(len = 1, trim))]
    name: String,
}

fn main() {}
