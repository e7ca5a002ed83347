//! Ties each request record to the exported function that answers it.

use pcl_base::error::{Error, Result};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;
use wasmtime::component::{Lift, Lower};

use super::Guest;

mod drift;
mod impact;
mod pack;
mod proof;
mod receipts;
mod sessions;

/// The single argument of an exported function.
pub trait Call: Lower + Serialize + DeserializeOwned + JsonSchema + Sync {
    const INTERFACE: &str;
    const FUNCTION: &str;
    type Output: Lift + Serialize + JsonSchema + 'static;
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
    [impact::ALL, receipts::ALL, pack::ALL, drift::ALL, proof::ALL, sessions::ALL]
        .into_iter()
        .flatten()
}

fn call_with_json<C: Call>(guest: &Guest, input: &RawValue) -> Result<Value> {
    let request = C::deserialize(input).map_err(|cause| {
        Error::invalid_input(format!("the input does not fit the function: {cause}"))
    })?;
    Ok(serde_json::to_value(guest.call(&request)?)?)
}

fn schema<C: Call>(generator: &mut SchemaGenerator) -> Schema {
    let (input, output) = (generator.subschema_for::<C>(), generator.subschema_for::<C::Output>());
    schemars::json_schema!({"type": "object", "properties": {"input": input, "output": output}})
}

/// Declares `"interface" { "function": Request => Output, … }`.
macro_rules! calls {
    ($interface:literal { $($function:literal: $request:ty => $output:ty),* $(,)? }) => {
        $(impl super::Call for $request {
            const INTERFACE: &str = $interface;
            const FUNCTION: &str = $function;
            type Output = $output;
        })*

        pub const ALL: &[super::Function] = &[$(super::Function {
            name: concat!($interface, ".", $function),
            call: super::call_with_json::<$request>,
            schema: super::schema::<$request>,
        }),*];
    };
}
use calls;
