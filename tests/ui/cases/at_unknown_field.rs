use typed_output::Output;

#[derive(Output)]
#[refine(|_| true, message = "must be a guest", at = "culprti")]
struct Mystery {
    guests: Vec<String>,
    culprit: String,
}

#[derive(Output)]
#[refine(|_| true, message = "must be a guest", at = "2")]
struct Pair(String, String);

#[derive(Output)]
#[refine(|_| true, message = "must be a guest", at = "door")]
enum Action {
    Go { exit: String },
    Flee { exit: String, pace: u8 },
}

fn main() {}
