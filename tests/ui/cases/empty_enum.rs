use typed_output::Output;

#[derive(Output)]
enum Never {}

fn main() {}
