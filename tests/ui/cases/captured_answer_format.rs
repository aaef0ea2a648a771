use typed_output::{Format, Model};

fn judge(model: Model) {
    let verdict = Format::of::<bool>().capture(|approved| format!("Approved: {approved}"));
    let _ = model.agent().answer_with(verdict);
}

fn main() {}
