use typed_output::Output;

fn count(text: String) -> usize { text.len() }

#[derive(Output)]
struct Monster {
    #[output(transform = count)]
    level: u8,
}

fn main() {}
