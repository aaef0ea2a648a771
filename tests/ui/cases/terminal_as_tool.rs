use typed_output::{CitedReport, Format, Model};

fn research(model: Model) {
    let _ = model.agent().tool(Format::of::<CitedReport>());
}

fn main() {}
