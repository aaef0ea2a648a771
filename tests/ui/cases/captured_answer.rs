use typed_output::{Model, Output};

#[derive(Output)]
#[capture(|verdict| verdict.reason)]
struct Verdict {
    reason: String,
}

fn judge(model: Model) {
    let _ = model.agent().answer::<Verdict>();
}

fn main() {}
