use typed_output::Output;

fn check(_: Monster) -> Result<(), String> { Ok(()) }

#[derive(Output)]
#[refine(check)]
struct Monster { name: String }

fn main() {}
