use typed_output::Output;

#[derive(Output)]
#[refine(|_| true, message = "must be a guest", at = "culprit")]
struct Mystery {
    guests: Vec<String>,
    #[output(skip)]
    culprit: String,
}

fn main() {}
