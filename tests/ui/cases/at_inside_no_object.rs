use typed_output::Output;

#[derive(Output)]
#[refine(|_| true, message = "must be a guest", at = "guests.name")]
struct Mystery {
    guests: Vec<String>,
    #[refine(|_| true, message = "must be a guest", at = "culprit")]
    culprit: String,
}

fn main() {}
