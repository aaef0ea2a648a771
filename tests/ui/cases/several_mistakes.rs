use typed_output::Output;

#[derive(Output)]
#[output(name = "a monster")]
struct Monster {
    #[output(lenn = 1, pattern = "(")]
    name: String,
    #[output(len = 3)]
    level: u8,
    born: std::time::Instant,
    #[output(range = 9..=1)]
    gold: u32,
}

#[derive(Output)]
struct Lair { owner: Monster }

fn main() {}
