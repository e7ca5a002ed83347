//! Precompiles the committed component, and generates the Rust types of its interfaces.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::Context;
use syn::{Attribute, Field, Item, parse_quote};

mod engine;

const COMPONENT: &str = "pcl.wasm";
const BINDINGS: &str =
    wasmtime_internal_component_macro::bindgen!({ path: "../../wit", stringify: true });
/// The macro above does not tell cargo what it read. This list changes whenever the WIT does.
const _: &str = include_str!("sources.sha256");

fn main() -> anyhow::Result<()> {
    println!("cargo::rerun-if-changed={COMPONENT}");
    println!("cargo::rerun-if-changed=../../wit");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let target = env::var("TARGET")?;
    println!("cargo::rustc-env=PCL_TARGET={target}");

    let component =
        fs::read(COMPONENT).context("the component is missing; run `just component`")?;
    let precompile = || engine::new(&target)?.precompile_component(&component);
    let compiled = precompile().map_err(|cause| anyhow::anyhow!("cannot precompile: {cause:#}"))?;
    fs::write(out.join("pcl.cwasm"), compiled)?;

    let mut bindings = syn::parse_file(BINDINGS)?;
    keep_serializable_types(&mut bindings.items);
    fs::write(out.join("bindings.rs"), quote::quote!(#bindings).to_string())?;
    Ok(())
}

/// Keeps the WIT types and gives them their JSON form. `bindgen!` can add derives but not serde's
/// attributes, and its accessors look up every export on each start, where we want only one.
fn keep_serializable_types(items: &mut Vec<Item>) {
    items.retain_mut(|item| match item {
        Item::Mod(module) => {
            let inner = module.content.as_mut();
            inner.map(|(_, items)| keep_serializable_types(items)).is_some()
        }
        Item::Struct(record) if is_wit_type(&record.attrs) => {
            derive_json(&mut record.attrs);
            record.fields.iter_mut().for_each(describe_field);
            true
        }
        Item::Enum(variant) if is_wit_type(&variant.attrs) => {
            derive_json(&mut variant.attrs);
            true
        }
        Item::Type(_) | Item::Use(_) => true,
        _ => false,
    });
}

fn is_wit_type(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| attribute.path().is_ident("component"))
}

fn derive_json(attributes: &mut Vec<Attribute>) {
    if !quote::quote!(#(#attributes)*).to_string().contains("PartialEq") {
        attributes.push(parse_quote!(#[derive(PartialEq)]));
    }
    attributes.push(parse_quote!(
        #[derive(Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
    ));
    // A type that follows another tool's format names its spelling in its WIT comment.
    let comment = quote::quote!(#(#attributes)*).to_string();
    let named =
        ["camelCase", "kebab-case"].into_iter().find(|it| comment.contains(&format!("`{it}`")));
    let spelling = named.unwrap_or("snake_case");
    attributes.push(parse_quote!(#[serde(rename_all = #spelling)]));
}

/// An absent option is left out of the JSON, unless its WIT comment promises `null`.
fn describe_field(field: &mut Field) {
    let (attributes, name, kind) = (&field.attrs, &field.ident, &field.ty);
    let is_option = quote::quote!(#kind).to_string().starts_with("Option");
    let is_nullable = quote::quote!(#(#attributes)*).to_string().contains("`null`");
    let name = quote::quote!(#name).to_string();
    if is_option && !is_nullable {
        field.attrs.push(parse_quote!(#[serde(skip_serializing_if = "Option::is_none")]));
    }
    if let Some(keyword) = name.strip_suffix('_') {
        field.attrs.push(parse_quote!(#[serde(rename = #keyword)]));
    }
}
