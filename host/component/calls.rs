//! Ties each request record to the exported function that answers it.

use pcl_base::error::{Error, Result};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;
use wasmtime::component::{Lift, Lower};

use crate::Guest;
use crate::bindings::FUNCTIONS;

/// The single argument of an exported function. The build script implements it from the WIT.
pub trait Call: Lower + Serialize + DeserializeOwned + JsonSchema + Sync {
    /// The interface as the component exports it, such as `pcl:core/pack@1.0.0`.
    const EXPORT: &str;
    /// Such as `pack`.
    const INTERFACE: &str;
    /// Such as `build`.
    const FUNCTION: &str;
    type Output: Lift + Serialize + JsonSchema + 'static;

    /// Use [`Guest::call`]. This is not generic, so that the code which converts each request and
    /// answer is compiled once, here, and not again in every crate that makes the call.
    fn send_to(&self, guest: &Guest) -> Result<Self::Output>;
}

/// An exported function, for callers that have only its name and JSON.
pub struct Function {
    /// Such as `pack.build`.
    pub name: &'static str,
    pub call: fn(&Guest, &RawValue) -> Result<Value>,
    /// The schema of an object with its `input` and `output`.
    pub schema: fn(&mut SchemaGenerator) -> Schema,
}

/// Every exported function.
pub fn functions() -> impl Iterator<Item = &'static Function> {
    FUNCTIONS.iter()
}

impl Function {
    pub(crate) const fn of<C: Call>(name: &'static str) -> Self {
        Self { name, call: call_with_json::<C>, schema: schema::<C> }
    }
}

fn call_with_json<C: Call>(guest: &Guest, input: &RawValue) -> Result<Value> {
    let request = C::deserialize(input).map_err(|cause| {
        Error::invalid_input(format!("the input does not fit the function: {cause}"))
    })?;
    let output = guest.call(&request)?;
    Ok(serde_json::to_value(output)?)
}

fn schema<C: Call>(generator: &mut SchemaGenerator) -> Schema {
    let input = generator.subschema_for::<C>();
    let output = generator.subschema_for::<C::Output>();
    schemars::json_schema!({"type": "object", "properties": {"input": input, "output": output}})
}
