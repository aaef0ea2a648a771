use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[refine(str::is_ascii)]
    name: String,
}

fn main() {}
