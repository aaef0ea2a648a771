use serde_json::{Map, Value};

use super::HasLen;
use crate::defaults::{Checked, passed};
use crate::shape::{Kinds, Rules, Shape};
use crate::{Output, Plain, Reader, Whole};

impl Output for Value {
    type Kind = Plain;
    type Growth = Whole;
    const SHAPE: &'static Shape = &Shape::Any;

    fn read(reader: &mut Reader<'_>, _: &Rules) -> Option<Self> {
        let rules = &Rules::NONE;
        match reader.next_kind() {
            Kinds::OBJECT => Map::read(reader, rules).map(Self::Object),
            Kinds::LIST => Vec::read(reader, rules).map(Self::Array),
            Kinds::STRING => String::read(reader, rules).map(Self::String),
            Kinds::BOOL => reader.bool(rules).map(Self::Bool),
            Kinds::NULL => reader.null().map(|()| Self::Null),
            _ => reader.json_number().map(Self::Number),
        }
    }
}

impl Output for Map<String, Value> {
    type Kind = Plain;
    type Growth = Whole;
    const SHAPE: &'static Shape = &Shape::Map(&Shape::String, &Shape::Any);

    fn read(reader: &mut Reader<'_>, rules: &Rules) -> Option<Self> {
        let mut map = Self::new();
        reader.map(rules, |key, value| map.insert(key, value).is_none()).then_some(map)
    }

    fn check_default(map: &Self, rules: &Rules) -> Checked {
        rules.check_items(map.iter().map(passed))
    }
}

#[diagnostic::do_not_recommend]
impl HasLen for Map<String, Value> {}
