use typed_output::Output;

fn check(_: &str) -> Result<(), String> { Ok(()) }

#[derive(Output)]
struct Monster {
    #[refine(check, message = "no")]
    name: String,
}

fn main() {}
