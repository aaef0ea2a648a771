use typed_output::Output;

fn count(text: String) -> usize { text.len() }

#[derive(Output)]
struct Monster {
    #[output(try_transform = count)]
    size: usize,
}

fn main() {}
