//! Writes a Rust module for each WIT interface: its types, and a `Call` for each function.
//!
//! Wasmtime's `bindgen!` cannot put serde attributes on a type, so this uses the derives that
//! `bindgen!` itself uses. Wasmtime checks each type against the component before a call.

use std::collections::BTreeSet;
use std::fmt::Write;

use anyhow::{Context, Result, anyhow, bail, ensure};
use heck::{ToSnakeCase, ToUpperCamelCase};
use wit_parser::{
    Docs, Enum, Function, InterfaceId, PackageId, Record, Resolve, SourceMap, Type, TypeDefKind,
    TypeId, TypeOwner, Variant,
};

use crate::json_form::{NULLABLE, SPELLINGS};

const DERIVES: &str = "Clone, Debug, PartialEq, \
    ::wasmtime::component::ComponentType, ::wasmtime::component::Lift, \
    ::wasmtime::component::Lower, ::serde::Serialize, ::serde::Deserialize, ::schemars::JsonSchema";

const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self static struct super trait true try type typeof unsafe unsized use virtual \
    where while yield";

/// The Rust source for the WIT package in `files`, each a name and a text.
pub fn generate(files: &[(&str, &str)]) -> Result<String> {
    let (resolve, package) = parse(files)?;
    let spelled = SPELLINGS.iter().map(|(name, _)| *name);
    let mut generator = Generator {
        resolve: &resolve,
        source: String::new(),
        requests: Vec::new(),
        unused_exceptions: NULLABLE.iter().copied().chain(spelled).collect(),
    };

    writeln!(generator.source, "/// The records, enums and variants of each interface.")?;
    writeln!(generator.source, "pub mod wit {{")?;
    for (name, &id) in &resolve.packages[package].interfaces {
        generator.write_interface(name, id)?;
    }
    writeln!(generator.source, "}}")?;
    generator.write_function_list()?;

    ensure!(
        generator.unused_exceptions.is_empty(),
        "build/json_form.rs names {:?}, but the WIT has no such option or type",
        generator.unused_exceptions
    );
    Ok(generator.source)
}

fn parse(files: &[(&str, &str)]) -> Result<(Resolve, PackageId)> {
    let mut sources = SourceMap::default();
    for (name, text) in files {
        sources.push_str(name, *text);
    }
    let group = sources
        .parse()
        .map_err(|(sources, error)| anyhow!(error.render(&sources)))
        .context("cannot read the WIT; is each of its files listed in wit/lib.rs?")?;
    let mut resolve = Resolve::default();
    let package = resolve.push_group(group)?;
    Ok((resolve, package))
}

struct Generator<'a> {
    resolve: &'a Resolve,
    source: String,
    /// The Rust type of each function's argument, by the function's name, such as `pack.build`.
    requests: Vec<(String, String)>,
    /// The names in `json_form` that nothing has matched so far.
    unused_exceptions: BTreeSet<&'static str>,
}

impl Generator<'_> {
    fn write_interface(&mut self, name: &str, id: InterfaceId) -> Result<()> {
        let interface = &self.resolve.interfaces[id];
        self.write_docs(&interface.docs)?;
        writeln!(self.source, "pub mod {} {{", snake_name(name))?;
        for (type_name, &type_id) in &interface.types {
            self.write_type(&format!("{name}.{type_name}"), type_name, type_id)
                .with_context(|| format!("in the WIT type {name}.{type_name}"))?;
        }
        for function in interface.functions.values() {
            self.write_call(name, id, function)
                .with_context(|| format!("in the WIT function {name}.{}", function.name))?;
        }
        writeln!(self.source, "}}")?;
        Ok(())
    }

    fn write_type(&mut self, full_name: &str, name: &str, id: TypeId) -> Result<()> {
        let definition = &self.resolve.types[id];
        let name = name.to_upper_camel_case();
        self.write_docs(&definition.docs)?;
        match &definition.kind {
            TypeDefKind::Record(record) => {
                self.write_attributes(full_name, id, "record")?;
                self.write_record(full_name, &name, record)
            }
            TypeDefKind::Variant(variant) => {
                self.write_attributes(full_name, id, "variant")?;
                self.write_variant(&name, variant)
            }
            TypeDefKind::Enum(cases) => {
                self.write_attributes(full_name, id, "enum")?;
                self.write_enum(&name, cases)
            }
            alias => Ok(writeln!(self.source, "pub type {name} = {};", self.rust_shape(alias)?)?),
        }
    }

    fn write_attributes(&mut self, full_name: &str, id: TypeId, kind: &str) -> Result<()> {
        let mut spelling = "snake_case";
        if let Some((name, other)) = SPELLINGS.iter().find(|(name, _)| *name == full_name) {
            self.unused_exceptions.remove(name);
            spelling = other;
        }
        writeln!(self.source, "#[derive({DERIVES})]")?;
        if self.is_copy(Type::Id(id)) {
            writeln!(self.source, "#[derive(Copy)]")?;
        }
        writeln!(self.source, "#[component({kind})] #[serde(rename_all = {spelling:?})]")?;
        Ok(())
    }

    fn write_record(&mut self, full_name: &str, name: &str, record: &Record) -> Result<()> {
        writeln!(self.source, "pub struct {name} {{")?;
        for field in &record.fields {
            self.write_docs(&field.docs)?;
            writeln!(self.source, "#[component(name = {:?})]", field.name)?;
            if is_keyword(&field.name) {
                writeln!(self.source, "#[serde(rename = {:?})]", field.name)?;
            }
            if self.is_option(field.ty) {
                let full_name = format!("{full_name}.{}", field.name);
                if NULLABLE.contains(&full_name.as_str()) {
                    self.unused_exceptions.remove(full_name.as_str());
                } else {
                    writeln!(self.source, "#[serde(skip_serializing_if = \"Option::is_none\")]")?;
                }
            }
            let rust_type = self.rust_type(field.ty)?;
            writeln!(self.source, "pub {}: {rust_type},", snake_name(&field.name))?;
        }
        writeln!(self.source, "}}")?;
        Ok(())
    }

    fn write_variant(&mut self, name: &str, variant: &Variant) -> Result<()> {
        writeln!(self.source, "pub enum {name} {{")?;
        for case in &variant.cases {
            self.write_case(&case.name, &case.docs, case.ty)?;
        }
        writeln!(self.source, "}}")?;
        Ok(())
    }

    fn write_enum(&mut self, name: &str, definition: &Enum) -> Result<()> {
        writeln!(self.source, "#[derive(Eq, Hash, PartialOrd, Ord)] #[repr(u8)]")?;
        writeln!(self.source, "pub enum {name} {{")?;
        for case in &definition.cases {
            self.write_case(&case.name, &case.docs, None)?;
        }
        writeln!(self.source, "}}")?;
        Ok(())
    }

    fn write_case(&mut self, name: &str, docs: &Docs, payload: Option<Type>) -> Result<()> {
        self.write_docs(docs)?;
        write!(self.source, "#[component(name = {name:?})] {}", name.to_upper_camel_case())?;
        if let Some(payload) = payload {
            write!(self.source, "({})", self.rust_type(payload)?)?;
        }
        writeln!(self.source, ",")?;
        Ok(())
    }

    fn write_call(&mut self, interface: &str, id: InterfaceId, function: &Function) -> Result<()> {
        let ([parameter], Some(result)) = (function.params.as_slice(), function.result) else {
            bail!("a function takes one record and returns a value, so that it can be recorded");
        };
        let request = self.rust_type(parameter.ty)?;
        let output = self.rust_type(result)?;
        let export = self.resolve.id_of(id).context("the interface has no name")?;
        let name = &function.name;
        writeln!(
            self.source,
            "impl crate::Call for {request} {{
                const EXPORT: &str = {export:?};
                const INTERFACE: &str = {interface:?};
                const FUNCTION: &str = {name:?};
                type Output = {output};
                fn send_to(&self, guest: &crate::Guest) -> crate::Result<Self::Output> {{
                    guest.call_and_record(self)
                }}
            }}"
        )?;
        self.requests.push((format!("{interface}.{name}"), request));
        Ok(())
    }

    fn write_function_list(&mut self) -> Result<()> {
        writeln!(self.source, "pub const FUNCTIONS: &[crate::Function] = &[")?;
        for (name, request) in &self.requests {
            writeln!(self.source, "crate::Function::of::<{request}>({name:?}),")?;
        }
        writeln!(self.source, "];")?;
        Ok(())
    }

    /// Doc comments also become the descriptions in the JSON Schemas.
    fn write_docs(&mut self, docs: &Docs) -> Result<()> {
        for line in docs.contents.as_deref().unwrap_or_default().trim().lines() {
            writeln!(self.source, "/// {line}")?;
        }
        Ok(())
    }

    /// How Rust refers to a type from any module.
    fn rust_type(&self, wit_type: Type) -> Result<String> {
        let primitive = match wit_type {
            Type::Bool => "bool",
            Type::U8 => "u8",
            Type::U16 => "u16",
            Type::U32 => "u32",
            Type::U64 => "u64",
            Type::S8 => "i8",
            Type::S16 => "i16",
            Type::S32 => "i32",
            Type::S64 => "i64",
            Type::F32 => "f32",
            Type::F64 => "f64",
            Type::Char => "char",
            Type::String => "String",
            Type::ErrorContext => bail!("an error-context has no JSON form"),
            Type::Id(id) => return self.rust_path(id),
        };
        Ok(primitive.into())
    }

    fn rust_path(&self, id: TypeId) -> Result<String> {
        let definition = &self.resolve.types[id];
        let (Some(name), TypeOwner::Interface(owner)) = (&definition.name, definition.owner) else {
            return self.rust_shape(&definition.kind);
        };
        let interface = self.resolve.interfaces[owner].name.as_deref().unwrap_or_default();
        Ok(format!("crate::wit::{}::{}", snake_name(interface), name.to_upper_camel_case()))
    }

    /// A type that is written out where it is used, such as a list.
    fn rust_shape(&self, kind: &TypeDefKind) -> Result<String> {
        let or_unit = |side: Option<Type>| match side {
            Some(wit_type) => self.rust_type(wit_type),
            None => Ok("()".into()),
        };
        Ok(match kind {
            TypeDefKind::Type(inner) => self.rust_type(*inner)?,
            TypeDefKind::List(item) => format!("Vec<{}>", self.rust_type(*item)?),
            TypeDefKind::Option(inner) => format!("Option<{}>", self.rust_type(*inner)?),
            TypeDefKind::Result(result) => {
                format!("Result<{}, {}>", or_unit(result.ok)?, or_unit(result.err)?)
            }
            TypeDefKind::Tuple(tuple) => {
                let mut members = String::new();
                for &member in &tuple.types {
                    write!(members, "{},", self.rust_type(member)?)?;
                }
                format!("({members})")
            }
            other => bail!("a {} has no JSON form", other.as_str()),
        })
    }

    fn is_option(&self, wit_type: Type) -> bool {
        let Type::Id(id) = wit_type else { return false };
        match self.resolve.types[id].kind {
            TypeDefKind::Option(_) => true,
            TypeDefKind::Type(inner) => self.is_option(inner),
            _ => false,
        }
    }

    /// Whether the type holds no string or list.
    fn is_copy(&self, wit_type: Type) -> bool {
        let Type::Id(id) = wit_type else { return wit_type != Type::String };
        let parts: Vec<Type> = match &self.resolve.types[id].kind {
            TypeDefKind::Enum(_) => Vec::new(),
            TypeDefKind::Record(record) => record.fields.iter().map(|field| field.ty).collect(),
            TypeDefKind::Variant(variant) => {
                variant.cases.iter().filter_map(|case| case.ty).collect()
            }
            TypeDefKind::Tuple(tuple) => tuple.types.clone(),
            TypeDefKind::Option(inner) | TypeDefKind::Type(inner) => vec![*inner],
            _ => return false,
        };
        parts.into_iter().all(|part| self.is_copy(part))
    }
}

/// A keyword gets a trailing underscore, as it does in the guest's bindings.
fn snake_name(name: &str) -> String {
    if is_keyword(name) { format!("{name}_") } else { name.to_snake_case() }
}

fn is_keyword(name: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == name)
}
