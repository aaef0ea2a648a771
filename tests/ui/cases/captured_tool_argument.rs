use typed_output::{Output, Tool};

#[derive(Output)]
#[capture(|verdict| verdict.reason)]
struct Verdict {
    reason: String,
}

fn main() {
    let _ = Tool::new("file", "Files a verdict", async |verdict: Verdict| Ok::<_, String>(verdict.reason));
}
