use typed_output::Output;

#[derive(Output)]
struct Monster {
    born: std::time::Instant,
}

fn main() {}
