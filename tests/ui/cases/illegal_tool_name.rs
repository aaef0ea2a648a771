use typed_output::Output;

#[derive(Output)]
#[output(name = "final report")]
struct Monster { name: String }

fn main() {}
