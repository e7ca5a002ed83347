//! Turns a struct of arguments into a tool: its schema, its hints and its call.

use pcl_base::error::{Error, Result};
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::reply::Reply;
use super::worktree;
use crate::command::Invocation;
use crate::placeholder;

/// Every tool takes this argument. The server's instructions say what it means.
const WORKTREE: &str = "worktree";

/// A tool's arguments. The doc comments of the type and its fields are what the model reads.
pub trait Arguments: DeserializeOwned + JsonSchema {
    const NAME: &str;
    /// Whether it can change records. Refreshing the index's cache does not count.
    const WRITES: bool;

    fn call(self, invocation: &Invocation) -> Result<Reply>;
}

pub struct Entry {
    pub tool: Tool,
    pub writes: bool,
    call: fn(JsonObject, &Invocation) -> Result<Reply>,
}

impl Entry {
    pub fn of<A: Arguments>() -> Self {
        let settings = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
        let generator = settings.with_transform(RecursiveTransform(trim)).into_generator();
        let mut schema = generator.into_root_schema_for::<A>();
        schema.remove("$schema");
        if let Some(properties) = schema.get_mut("properties") {
            properties[WORKTREE] = json!({"type": "string"});
        }
        let description = schema.remove("description").unwrap_or_default();
        let description = description.as_str().unwrap_or_default().replace('\n', " ");
        let hints = ToolAnnotations::new().read_only(!A::WRITES).open_world(false);
        let hints = if A::WRITES { hints.destructive(false) } else { hints };
        let tool = Tool::new(A::NAME, description, std::mem::take(schema.ensure_object()));
        Self { tool: tool.with_annotations(hints), writes: A::WRITES, call: call::<A> }
    }

    pub fn call(&self, arguments: JsonObject, invocation: &Invocation) -> Result<Reply> {
        (self.call)(arguments, invocation)
    }
}

fn call<A: Arguments>(mut arguments: JsonObject, invocation: &Invocation) -> Result<Reply> {
    let invalid = |cause: serde_json::Error| {
        Error::invalid_input(format!("the arguments of `{}` are not valid: {cause}", A::NAME))
            .hint("follow the tool's input schema")
    };
    // Models often send null for what they mean to leave out.
    arguments.retain(|_, value| !value.is_null());
    for (name, value) in &arguments {
        placeholder::refuse(name, value.as_str().unwrap_or_default())?;
    }
    let mut invocation = invocation.clone();
    if let Some(named) = arguments.remove(WORKTREE) {
        let named: String = serde_json::from_value(named).map_err(invalid)?;
        invocation.folder = worktree::resolve(&invocation.folder, &named)?;
    }
    let parsed: A = serde_json::from_value(arguments.into()).map_err(invalid)?;
    parsed.call(&invocation)
}

/// Drops what costs tokens in every conversation and tells a model nothing.
fn trim(schema: &mut Schema) {
    schema.remove("title");
    schema.remove("format");
    if let Some(Value::Array(types)) = schema.get("type") {
        let plain = types.iter().find(|it| *it != "null").cloned().unwrap_or_default();
        schema.insert("type".into(), plain);
    }
    if let Some(Value::Array(cases)) = schema.get_mut("enum") {
        cases.retain(|case| !case.is_null());
    }
}
