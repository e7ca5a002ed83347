//! JSON in the two layouts shared with the Python tool, and its schemas.

use std::io::{self, Write};

use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator};
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use serde_json::{Value, json};

use crate::error::Result;

/// One line, with a space after each comma and colon. A `Value` has sorted keys; a struct keeps
/// the order of its fields.
pub fn line(value: &impl Serialize) -> Result<String> {
    let mut bytes = Vec::new();
    value.serialize(&mut Serializer::with_formatter(&mut bytes, Spaced))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// An artifact: sorted keys, two-space indent and a final newline.
pub fn document(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(&serde_json::to_value(value)?)? + "\n")
}

/// An enum's case as JSON spells it.
pub fn spelled(case: impl Serialize) -> String {
    serde_json::to_value(case).ok().and_then(|it| it.as_str().map(String::from)).unwrap_or_default()
}

/// Every string in `value`, at any depth. Keys are not among them.
pub fn strings_mut(value: &mut Value) -> Vec<&mut String> {
    let (mut strings, mut pending) = (Vec::new(), vec![value]);
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => strings.push(text),
            Value::Array(items) => pending.extend(items.iter_mut().rev()),
            Value::Object(fields) => pending.extend(fields.values_mut().rev()),
            _ => {}
        }
    }
    strings
}

/// Gives a type's schema, and leaves those of the types inside it with the generator.
pub type Describe = fn(&mut SchemaGenerator) -> Schema;

/// A JSON Schema that stands alone.
pub fn schema(title: &str, describe: Describe) -> Schema {
    let mut generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let mut schema = describe(&mut generator);
    schema.insert("$schema".into(), json!(generator.settings().meta_schema));
    schema.insert("title".into(), json!(title));
    schema.insert("$defs".into(), generator.take_definitions(true).into());
    schema
}

struct Spaced;

impl Formatter for Spaced {
    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        if first { Ok(()) } else { out.write_all(b", ") }
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.begin_array_value(out, first)
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }
}
