use typed_output::Output;

#[derive(Output)]
#[refine(|monster| monster.level > 0, mesage = "must have a level")]
struct Monster {
    level: u8,
}

fn main() {}
