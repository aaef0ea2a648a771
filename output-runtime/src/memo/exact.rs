//! JSON that is equal for equal values and differs for others, so that it can be a key.
//!
//! Plain JSON writes every float that is not finite as null, and a hash set or map in another order each time.

use serde::ser::{self, Serialize, Serializer};
use serde_json::{Error, Value, json};

pub(super) fn exact(value: &(impl Serialize + ?Sized)) -> Result<Value, Error> {
    let mut value = value.serialize(Exact(serde_json::value::Serializer))?;
    value.sort_all_objects();
    Ok(value)
}

/// Wraps serde_json's serializer, each of its compound ones, and each value that they are given.
struct Exact<S>(S);

impl<T: Serialize + ?Sized> Serialize for Exact<&T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let value = self.0.serialize(Exact(serde_json::value::Serializer));
        value.map_err(ser::Error::custom)?.serialize(serializer)
    }
}

type Plain = serde_json::value::Serializer;
type Name = &'static str;

macro_rules! scalars {
    ($($method:ident($($argument:ident: $type:ty),*))*) => {$(
        fn $method(self, $($argument: $type),*) -> Result<Value, Error> {
            self.0.$method($($argument),*)
        }
    )*};
}

macro_rules! compounds {
    ($($compound:ident $method:ident($($argument:ident: $type:ty),*))*) => {$(
        type $compound = Exact<<Plain as Serializer>::$compound>;

        fn $method(self, $($argument: $type),*) -> Result<Self::$compound, Error> {
            self.0.$method($($argument),*).map(Exact)
        }
    )*};
}

impl Serializer for Exact<Plain> {
    type Ok = Value;
    type Error = Error;

    scalars! {
        serialize_bool(v: bool) serialize_char(v: char) serialize_str(v: &str) serialize_bytes(v: &[u8])
        serialize_i8(v: i8) serialize_i16(v: i16) serialize_i32(v: i32) serialize_i64(v: i64) serialize_i128(v: i128)
        serialize_u8(v: u8) serialize_u16(v: u16) serialize_u32(v: u32) serialize_u64(v: u64) serialize_u128(v: u128)
        serialize_none() serialize_unit() serialize_unit_struct(name: Name)
        serialize_unit_variant(name: Name, index: u32, variant: Name)
    }

    compounds! {
        SerializeSeq serialize_seq(len: Option<usize>)
        SerializeMap serialize_map(len: Option<usize>)
        SerializeTuple serialize_tuple(len: usize)
        SerializeStruct serialize_struct(name: Name, len: usize)
        SerializeTupleStruct serialize_tuple_struct(name: Name, len: usize)
        SerializeTupleVariant serialize_tuple_variant(name: Name, index: u32, variant: Name, len: usize)
        SerializeStructVariant serialize_struct_variant(name: Name, index: u32, variant: Name, len: usize)
    }

    fn serialize_f32(self, float: f32) -> Result<Value, Error> {
        if float.is_finite() {
            self.0.serialize_f32(float)
        } else {
            self.serialize_f64(float.into())
        }
    }

    fn serialize_f64(self, float: f64) -> Result<Value, Error> {
        Ok(if float.is_finite() { float.into() } else { json!({ "$float": float.to_string() }) })
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Value, Error> {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: Name,
        value: &T,
    ) -> Result<Value, Error> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: Name,
        index: u32,
        variant: Name,
        value: &T,
    ) -> Result<Value, Error> {
        self.0.serialize_newtype_variant(name, index, variant, &Exact(value))
    }

    /// Serde has no sets, so only the collection's name tells one from a list.
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<Value, Error> {
        let mut items =
            items.into_iter().map(|item| exact(&item)).collect::<Result<Vec<_>, _>>()?;
        if std::any::type_name::<I>()
            .split('<')
            .next()
            .is_some_and(|name| name.ends_with("HashSet"))
        {
            items.sort_by_cached_key(Value::to_string);
        }
        Ok(items.into())
    }
}

macro_rules! parts {
    ($($compound:ident $method:ident($($key:ident)?) $({ $($more:tt)* })?)*) => {$(
        impl<S: ser::$compound> ser::$compound for Exact<S> {
            type Ok = S::Ok;
            type Error = S::Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $($key: Name,)? value: &T) -> Result<(), S::Error> {
                self.0.$method($($key,)? &Exact(value))
            }

            fn end(self) -> Result<S::Ok, S::Error> {
                self.0.end()
            }

            $($($more)*)?
        }
    )*};
}

parts! {
    SerializeSeq serialize_element()
    SerializeTuple serialize_element()
    SerializeTupleStruct serialize_field()
    SerializeTupleVariant serialize_field()
    SerializeStruct serialize_field(key)
    SerializeStructVariant serialize_field(key)
    SerializeMap serialize_value() {
        fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), S::Error> {
            self.0.serialize_key(key)
        }
    }
}
