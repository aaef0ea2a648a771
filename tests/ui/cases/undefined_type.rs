use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(len = 1..)]
    loot: Vec<Item>,
}

fn main() {}
