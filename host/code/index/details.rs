//! The file-by-file listing of `--include-files`. Symbols are read from the files on demand.

use std::fs;
use std::path::Path;

use pcl_base::error::Result;
use pcl_component::Guest;
use pcl_component::wit::impact::{ClassifyRequest, PathClass, Usage};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::locate;
use super::manifest::{Entry, Manifest, Stamp, Text};
use crate::language::Language;
use crate::scan;
use crate::source::Source;

#[derive(Serialize, JsonSchema)]
pub struct Details {
    pub files: Vec<IndexedFile>,
    pub ignored: Vec<IgnoredFile>,
    pub hash_skipped: Vec<IgnoredFile>,
}

#[derive(Serialize, JsonSchema)]
pub struct IndexedFile {
    pub path: String,
    pub language: &'static str,
    pub size_bytes: u32,
    /// In nanoseconds.
    pub mtime: i64,
    pub sha256: String,
    pub line_count: usize,
    /// One token for every four bytes.
    pub token_estimate: u32,
    pub symbol_summary: SymbolSummary,
    pub test_hint: TestHint,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct IgnoredFile {
    pub path: String,
    pub ignored_reason: String,
}

#[derive(Serialize, JsonSchema)]
pub struct SymbolSummary {
    pub contract_version: &'static str,
    pub symbols: Vec<Symbol>,
}

#[derive(Serialize, JsonSchema)]
pub struct Symbol {
    pub name: String,
    pub line: u32,
    pub r#type: &'static str,
    pub reason: &'static str,
}

#[derive(Serialize, JsonSchema)]
pub struct TestHint {
    pub contract_version: &'static str,
    pub is_test: bool,
    pub candidate_tests: Vec<CandidateTest>,
}

#[derive(Serialize, JsonSchema)]
pub struct CandidateTest {
    pub path: String,
    /// An equal share among the tests named after the file.
    pub confidence: f64,
    pub reason: &'static str,
}

pub fn describe(manifest: &Manifest, tree: &Path, guest: &Guest) -> Result<Details> {
    let indexed: Vec<_> =
        manifest.entries.iter().filter_map(|entry| Some((entry, entry.text()?))).collect();
    let request = ClassifyRequest {
        paths: indexed.iter().map(|(entry, _)| entry.display_path().into()).collect(),
    };
    let classes = guest.call(&request)?;
    let files = indexed.par_iter().zip(&classes).map(|(&(entry, text), class)| {
        describe_file(tree, entry, text, test_hint(class, &request.paths))
    });

    let mut details = Details { files: files.collect(), ignored: vec![], hash_skipped: vec![] };
    for entry in &manifest.entries {
        let Some(reason) = entry.skip_reason() else { continue };
        let file = IgnoredFile { path: entry.display_path().into(), ignored_reason: reason.into() };
        if entry.is_unusable() {
            details.hash_skipped.push(file.clone());
        }
        details.ignored.push(file);
    }
    Ok(details)
}

fn describe_file(tree: &Path, entry: &Entry, text: &Text, test_hint: TestHint) -> IndexedFile {
    let place = locate(tree, &entry.path);
    let stamp = Stamp::read(&place).filter(|stamp| stamp.is_regular);
    let bytes = stamp.and_then(|_| fs::read(&place).ok()).unwrap_or_default();
    let source = Source::decode(&entry.path, &bytes).map(|it| it.text).unwrap_or_default();
    let mut symbols = Vec::new();
    scan::text(source.as_bytes(), text.kind, |line, name, usage| {
        if usage == Usage::Defines {
            let name = String::from_utf8_lossy(name).into();
            symbols.push(Symbol { name, line, r#type: "definition", reason: "line_pattern" });
        }
    });
    IndexedFile {
        path: entry.display_path().into(),
        language: Language::of(&entry.path).name,
        size_bytes: text.bytes,
        mtime: stamp.map_or(0, |stamp| stamp.modified_ns),
        sha256: hex::encode(text.sha256),
        line_count: source.lines().count(),
        token_estimate: text.bytes.div_ceil(4),
        symbol_summary: SymbolSummary { contract_version: "symbol-summary/v0", symbols },
        test_hint,
    }
}

fn test_hint(class: &PathClass, paths: &[String]) -> TestHint {
    let candidate = |&test: &u32| CandidateTest {
        path: paths[test as usize].clone(),
        confidence: 1.0 / class.tests.len() as f64,
        reason: "filename_match",
    };
    TestHint {
        contract_version: "test-hint/v0",
        is_test: class.is_test,
        candidate_tests: class.tests.iter().map(candidate).collect(),
    }
}
