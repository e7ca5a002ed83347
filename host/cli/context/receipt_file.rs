//! Reads a receipt's file. Whatever is wrong with it is a fact for the guest to judge, not an error.

use std::io;
use std::path::Path;

use pcl_base::files;
use pcl_component::wit::receipts::{Artifact, Receipt};
use serde::Deserialize;
use serde_json::{Map, Value, json};

pub const RECEIPT_CONTRACT: &str = "context-receipt/v0";

pub struct ReceiptFile {
    pub header: Header,
    /// Absent if the file cannot be read.
    pub sha256: Option<String>,
    pub artifact: Artifact,
}

/// What any of our artifacts says of itself.
#[derive(Default, Deserialize)]
pub struct Header {
    contract_version: String,
    pub evidence_id: Option<String>,
    pub created_at: Option<String>,
}

pub fn read(path: &Path) -> ReceiptFile {
    let bytes = match files::read_artifact(path) {
        Ok(bytes) => bytes,
        Err(cause) => {
            let artifact = match cause.kind() {
                io::ErrorKind::NotFound => Artifact::Missing,
                _ => Artifact::Unreadable(cause.to_string()),
            };
            return ReceiptFile { header: Header::default(), sha256: None, artifact };
        }
    };
    let (header, artifact) = match parse(&files::decode(&bytes)) {
        Ok(parsed) => parsed,
        Err(cause) => (Header::default(), Artifact::Malformed(cause.to_string())),
    };
    ReceiptFile { header, sha256: Some(files::sha256(&bytes)), artifact }
}

fn parse(text: &str) -> serde_json::Result<(Header, Artifact)> {
    let header: Header = serde_json::from_str(text)?;
    if header.contract_version != RECEIPT_CONTRACT {
        let artifact = Artifact::OtherContract(header.contract_version.clone());
        return Ok((header, artifact));
    }
    let receipt = match serde_json::from_str(text) {
        Ok(receipt) => receipt,
        Err(cause) => parse_early_receipt(text).ok_or(cause)?,
    };
    Ok((header, Artifact::Parsed(receipt)))
}

/// Under the same contract name, the Python tool wrote suggestions as plain strings before its
/// version 0.2, and its first versions lacked some fields.
fn parse_early_receipt(text: &str) -> Option<Receipt> {
    let mut fields: Map<String, Value> = serde_json::from_str(text).ok()?;
    for suggestion in fields.get_mut("verification_suggestions")?.as_array_mut()? {
        if suggestion.is_string() {
            *suggestion = json!({"command": suggestion.take()});
        }
    }

    // All of our own receipts have this field, and one of ours that lacks another is damaged.
    if !fields.contains_key("ranked_from") {
        let mut changed_files = fields.get("included_candidate_context")?.as_array()?.clone();
        changed_files.retain(|candidate| candidate["role"] == "changed_file");
        fields.entry("changed_files").or_insert(changed_files.into());
        fields.entry("excluded_changed_files").or_insert(json!([]));
        fields.entry("sensitive_omitted_count").or_insert(json!(0));
        fields.entry("diff_source").or_insert(json!("unknown"));
    }
    serde_json::from_value(fields.into()).ok()
}
