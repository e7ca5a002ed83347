//! The file-by-file listing of `--include-files`. Symbols are read from the files on demand.

use std::fs;
use std::path::Path;

use pcl_base::error::Result;
use pcl_component::Guest;
use pcl_component::wit::impact::{ClassifyRequest, Usage};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::manifest::{Entry, Manifest, Stamp};
use super::{as_text, locate};
use crate::language::Language;
use crate::scan;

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

#[derive(Serialize, JsonSchema)]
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
    let files = indexed.par_iter().zip(guest.call(&request)?).map(|(&(entry, text), class)| {
        let place = locate(tree, &entry.path);
        let stamp = Stamp::read(&place).filter(|stamp| stamp.is_regular);
        let bytes = stamp.and_then(|_| fs::read(&place).ok()).unwrap_or_default();
        let source = as_text(&bytes).unwrap_or_default();
        let mut symbols = Vec::new();
        scan::text(&source, text.kind, |line, name, usage| {
            if usage == Usage::Defines {
                let name = String::from_utf8_lossy(name).into();
                symbols.push(Symbol { name, line, r#type: "definition", reason: "line_pattern" });
            }
        });
        let candidate = |&test: &u32| CandidateTest {
            path: request.paths[test as usize].clone(),
            confidence: 1.0 / class.tests.len() as f64,
            reason: "filename_match",
        };
        IndexedFile {
            path: entry.display_path().into(),
            language: Language::of(&entry.path).name,
            size_bytes: text.bytes,
            mtime: stamp.map_or(0, |stamp| stamp.modified_ns),
            sha256: hex::encode(text.sha256),
            line_count: scan::lines(&source).count(),
            token_estimate: text.bytes.div_ceil(4),
            symbol_summary: SymbolSummary { contract_version: "symbol-summary/v0", symbols },
            test_hint: TestHint {
                contract_version: "test-hint/v0",
                is_test: class.is_test,
                candidate_tests: class.tests.iter().map(candidate).collect(),
            },
        }
    });
    let ignored = |entry: &Entry| {
        Some(IgnoredFile {
            ignored_reason: entry.skip_reason()?.into(),
            path: entry.display_path().into(),
        })
    };
    Ok(Details {
        files: files.collect(),
        ignored: manifest.entries.iter().filter_map(ignored).collect(),
        hash_skipped: manifest
            .entries
            .iter()
            .filter(|entry| entry.is_unusable())
            .filter_map(ignored)
            .collect(),
    })
}
