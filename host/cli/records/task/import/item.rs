//! What every format is read as.

use std::collections::BTreeMap;

use pcl_base::clock::Now;
use pcl_base::files;
use pcl_store::records::{Links, TaskNote, TaskStatus};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

const DIGEST_CHARS: usize = 16;
/// Each of an item's dependencies repeats its key.
const LONGEST_KEY_BYTES: usize = 200;

#[derive(Clone, Copy, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Checklist,
    #[default]
    Github,
    Beads,
}

#[derive(Default)]
pub struct Export {
    pub format: Format,
    /// For a checklist, a digest of its path.
    pub file: Option<String>,
    pub items: Vec<Item>,
    /// How many entries of each kind are no tasks.
    pub left_out: BTreeMap<&'static str, usize>,
}

/// One task as its source has it. A field is `None` if the export does not say.
#[derive(Default)]
pub struct Item {
    pub key: String,
    pub title: String,
    pub description: Option<String>,
    pub status: Option<TaskStatus>,
    pub priority: Option<i64>,
    pub owner: Option<Option<String>>,
    pub created_at: Option<String>,
    pub updated_at: Option<String>,
    pub notes: Vec<TaskNote>,
    /// The dependencies in each field that was exported.
    pub links: Vec<(&'static str, Links)>,
    /// It ends a task that an earlier import made, and makes none.
    pub is_deleted: bool,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Checklist => "a checklist",
            Self::Github => "GitHub",
            Self::Beads => "beads",
        }
    }
}

impl Export {
    pub fn leave_out(&mut self, what: &'static str) {
        *self.left_out.entry(what).or_default() += 1;
    }
}

impl Item {
    /// Its id comes from what it says, so no import adds it twice. `at` is empty if it is unknown.
    pub fn add_note(&mut self, text: &str, by: &str, at: Option<&str>, status: Option<TaskStatus>) {
        let text = tidy(text);
        if text.is_empty() {
            return;
        }
        let id = digest(&format!("{by}\n{text}"));
        let at = time(at).or(self.updated_at.clone()).unwrap_or_default();
        let after = self.notes.len();
        self.notes.push(TaskNote { id, text, status, by: Some(by.into()), at, after });
    }
}

pub fn require_short(key: String) -> Result<String, &'static str> {
    if key.len() > LONGEST_KEY_BYTES { Err("its id or its address is too long") } else { Ok(key) }
}

pub fn digest(text: &str) -> String {
    files::sha256(text.as_bytes())[..DIGEST_CHARS].into()
}

pub fn field_digest(value: &impl Serialize) -> String {
    digest(&json!(value).to_string())
}

/// A number, also as a script or a spreadsheet may have passed it on: `"12"`, `12.0` or `"P1"`.
pub fn whole_number(value: &Value) -> Option<u64> {
    let text = value.to_string();
    let text = text.trim_matches('"').trim().trim_start_matches(['#', 'P', 'p']);
    text.strip_suffix(".0").unwrap_or(text).parse().ok()
}

/// A time as records store it, if `text` is one.
pub fn time(text: Option<&str>) -> Option<String> {
    Some(text?.parse::<Now>().ok()?.to_string())
}

/// `text` with plain line ends, and no space at the end of a line or around the whole.
pub fn tidy(text: &str) -> String {
    text.trim().lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
}

/// The parts that are not blank, as paragraphs.
pub fn paragraphs(parts: &[String]) -> String {
    let filled: Vec<String> = parts.iter().map(|it| tidy(it)).filter(|it| !it.is_empty()).collect();
    filled.join("\n\n")
}

/// `label: text`, or nothing if there is no text.
pub fn labelled(label: &str, text: &str) -> String {
    match text.trim() {
        "" => String::new(),
        text if text.contains('\n') => format!("{label}:\n{text}"),
        text => format!("{label}: {text}"),
    }
}
