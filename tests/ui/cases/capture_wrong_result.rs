use typed_output::Output;

fn size(_: Monster) -> usize { 0 }

#[derive(Output)]
#[capture(size)]
struct Monster { name: String }

fn main() {}
