use typed_output::bounds::Part;
use typed_output::{Model, Output};

fn too_weak<T: Output>(model: &Model) {
    let _ = model.agent().answer::<T>();
}

fn as_advised<T: Part + 'static>(model: &Model) {
    let _ = model.agent().answer::<T>();
}

fn main() {}
