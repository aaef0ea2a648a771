use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[describe = "Its name"]
    name: String,
}

fn main() {}
