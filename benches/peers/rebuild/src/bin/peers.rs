//! The same structs with `Deserialize`, `JsonSchema` and `Validate`, used in the same way.

use std::hint::black_box;

use garde::Validate;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

macro_rules! declare {
    ($($name:ident)*) => {
        $(
            /// A monster.
            #[derive(Deserialize, JsonSchema, Validate)]
            #[garde(allow_unvalidated)]
            pub struct $name {
                /// What the player sees.
                #[garde(length(min = 1, max = 40))]
                pub name: String,
                #[garde(pattern("^[a-z_]+$"))]
                pub id: String,
                #[garde(range(min = 1, max = 60))]
                pub level: u8,
                /// Tiles in a second.
                #[garde(range(min = 0.0, max = 10.0))]
                pub speed: f32,
                pub gold: u32,
                #[garde(length(max = 5), inner(length(min = 1, max = 20)))]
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

fn accepts<T: DeserializeOwned + JsonSchema + Validate<Context = ()>>(reply: &str) -> bool {
    black_box(schemars::schema_for!(T));
    serde_json::from_str::<T>(reply).is_ok_and(|value| value.validate().is_ok())
}
