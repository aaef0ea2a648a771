use typed_output::Output;

#[derive(Output)]
enum Loot {
    #[output(range = 1..)]
    Gold(u32),
}

fn main() {}
