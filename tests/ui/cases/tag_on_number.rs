use typed_output::Output;

#[derive(Output)]
#[serde(tag = "kind")]
enum Loot { Gold(u32) }

fn main() {}
