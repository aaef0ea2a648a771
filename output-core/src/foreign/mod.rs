//! Schemas that we didn't render, checked by jsonschema: run-time ones, and those of schemars.

mod checker;
mod depth;
mod explain;
mod finding;
mod references;
mod validator;

use std::any::TypeId;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::{Arc, Mutex, PoisonError};

use checker::Checker;
use depth::DEEPEST;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::schema::foreign_generator;
use crate::shape::{self, Rules, Shape};
use crate::{Format, FormatError, Output, Plain, Reader, Whole};

impl Format<()> {
    /// Any JSON Schema, as a value or as text. Every `format` that JSON Schema defines is checked.
    ///
    /// # Errors
    /// The schema is invalid, is more than 127 levels or references deep, or has a `$ref` to another
    /// document. None is ever fetched.
    pub fn from_schema(schema: impl Into<Value>) -> Result<Format<Value>, FormatError> {
        let bad = |cause: &dyn Display| FormatError(format!("bad schema: {cause}"));
        let schema = match schema.into() {
            Value::String(text) => serde_json::from_str(&text).map_err(|error| bad(&error))?,
            schema => schema,
        };
        if depth::exceeds(&schema, DEEPEST) {
            depth::drop_flat(schema);
            return Err(bad(&format!("it is nested more than {DEEPEST} levels deep")));
        }
        let checker = Checker::new(schema.clone()).map_err(|issue| bad(&issue))?;
        let mut schema = Schema::try_from(schema).map_err(|error| bad(&error))?;
        schema.ensure_object();
        let kinds = checker.kinds();
        Ok(Format::new(schema, &Shape::Any, move |reader| checker.read(reader)).taking(kinds))
    }
}

/// What a field with `#[output(schemars)]` is read as.
pub struct Foreign<T>(pub T);

impl<T: JsonSchema + DeserializeOwned + 'static> Output for Foreign<T> {
    type Kind = Plain;
    type Growth = Whole;
    const SHAPE: &'static Shape = &Shape::Foreign(shape::Foreign {
        schema: SchemaGenerator::subschema_for::<T>,
        nullable: || T::deserialize(Value::Null).is_ok(),
    });

    fn read(reader: &mut Reader<'_>, _: &Rules) -> Option<Self> {
        let start = reader.start();
        let checker = checker_for::<T>();
        let value = reader.option(|reader| match &checker {
            Ok(checker) => checker.read(reader),
            Err(_) => Value::read(reader, &Rules::NONE),
        })?;
        reader.converted(start, checker)?;
        reader.converted(start, T::deserialize(value.unwrap_or_default())).map(Self)
    }
}

fn checker_for<T: JsonSchema + 'static>() -> Result<Arc<Checker>, String> {
    // A static in a generic function is shared by every `T`, so it is keyed.
    static COMPILED: Mutex<BTreeMap<TypeId, Result<Arc<Checker>, String>>> =
        Mutex::new(BTreeMap::new());
    let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    let compile = || {
        Checker::new(foreign_generator().into_root_schema_for::<T>().to_value())
            .map(Arc::new)
            .map_err(|error| format!("can't be checked, as its type's schema is invalid: {error}"))
    };
    compiled.entry(TypeId::of::<T>()).or_insert_with(compile).clone()
}
