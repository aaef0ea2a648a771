use typed_output::Output;

fn size<T>(_: T) -> usize { size_of::<T>() }

#[derive(Output)]
struct Monster {
    #[output(transform = size)]
    size: usize,
}

fn main() {}
