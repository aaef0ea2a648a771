use typed_output::Output;

#[derive(Output)]
#[output(len = 1..)]
struct Name(String);

fn main() {}
