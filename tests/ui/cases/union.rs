use typed_output::Output;

#[derive(Output)]
union Bits { int: u32, float: f32 }

fn main() {}
