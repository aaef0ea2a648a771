use typed_output::Output;

#[derive(Output)]
#[capture(|report| report.text)]
struct Report { text: String }

#[derive(Output)]
struct Monster {
    report: Report,
}

fn main() {}
