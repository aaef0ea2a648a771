use typed_output::Output;

fn count(text: &str) -> usize { text.len() }

#[derive(Output)]
struct Monster {
    #[output(transform = count, len = 1..)]
    size: usize,
}

fn main() {}
