use typed_output::Output;

#[derive(Output)]
#[refine(|_| true, message = "must be a guest", at = culprit)]
#[refine(|_| true, message = "must be a guest", at = "")]
#[refine(|_| true, message = "must be a guest", at = "guests[0")]
struct Mystery {
    guests: Vec<String>,
    culprit: String,
}

fn main() {}
