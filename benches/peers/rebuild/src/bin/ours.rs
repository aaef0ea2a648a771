//! 100 structs with `Output`. `main` uses each one's schema and reader, so all their code is built.

use std::hint::black_box;

use typed_output::Output;

macro_rules! declare {
    ($($name:ident)*) => {
        $(
            /// A monster.
            #[derive(Output)]
            pub struct $name {
                /// What the player sees.
                #[output(len = 1..=40)]
                pub name: String,
                #[output(pattern = "^[a-z_]+$")]
                pub id: String,
                #[output(range = 1..=60)]
                pub level: u8,
                /// Tiles in a second.
                #[output(range = 0.0..=10.0)]
                pub speed: f32,
                pub gold: u32,
                #[output(len = ..=5, each(len = 1..=20))]
                pub tags: Vec<String>,
                pub lair: Option<String>,
                pub hostile: bool,
            }
        )*

        fn main() {
            rebuild::exercise(&[$(accepts::<$name>),*]);
        }
    };
}

rebuild::hundred!(declare);

fn accepts<T: Output>(reply: &str) -> bool {
    black_box(T::schema());
    T::parse(reply).is_ok()
}
