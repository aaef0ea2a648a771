use typed_output::Output;

#[derive(Output)]
struct Monster {
    #[output(default)]
    level: std::num::NonZeroU8,
}

fn main() {}
