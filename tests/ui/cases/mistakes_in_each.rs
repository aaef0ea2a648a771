use typed_output::Output;

#[derive(Output)]
struct Board {
    #[output(each(len = 1, len = 2, each(range = 9..=1, banana)))]
    rows: Vec<Vec<u8>>,
}

fn main() {}
