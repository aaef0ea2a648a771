use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(transform = |text| text.len())]
    size: usize,
}

fn main() {}
