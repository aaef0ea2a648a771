use typed_output::Output;

fn check(_: &u8) -> Result<(), String> { Ok(()) }

#[derive(Output)]
struct Monster {
    #[refine(check)]
    name: String,
}

fn main() {}
