//! Which paths may be read at all. The answer rests on the path and `pcl.yaml`, never on content.

use std::sync::OnceLock;

use bstr::ByteSlice;
use pcl_base::error::Result;
use pcl_base::project::{Config, Patterns};
use xxhash_rust::xxh3::xxh3_64;

/// Folders that only tools write to. They are skipped at any depth, whatever the ignore files say.
pub const ALWAYS_SKIPPED: [&str; 7] = [
    ".git",
    ".project-loop",
    ".pytest_cache",
    ".ruff_cache",
    ".venv",
    "__pycache__",
    "node_modules",
];
const AGENT_FOLDERS: [&str; 3] = [".claude/", ".agents/", ".codex/"];
const SENSITIVE: &str = "sensitive:";

pub struct Scope {
    pub config: Config,
    /// The sensitive and the excluded ones. Compiled on first use: a refresh that finds no new path never needs them.
    patterns: OnceLock<(Patterns, Patterns)>,
}

impl Scope {
    pub fn new(config: Config) -> Self {
        Self { config, patterns: OnceLock::new() }
    }

    /// Changes whenever a path's answer could.
    pub fn digest(&self) -> u64 {
        let Config { code_index, permissions, .. } = &self.config;
        xxh3_64(format!("{}{code_index:?}{permissions:?}", env!("CARGO_PKG_VERSION")).as_bytes())
    }

    pub fn has_overrides(&self) -> bool {
        !self.config.code_index.sensitive_include_override.is_empty()
    }

    /// Why `path` is out of scope, if it is.
    pub fn exclusion(&self, path: &[u8]) -> Result<Option<String>> {
        let (sensitive, excluded) = self.patterns()?;
        if let Some(pattern) = sensitive.covering(&path.to_path_lossy()) {
            return Ok(Some(format!("{SENSITIVE}{pattern}")));
        }
        for name in ALWAYS_SKIPPED {
            if path.rsplit_str("/").skip(1).any(|folder| folder == name.as_bytes()) {
                return Ok(Some(format!("default_ignore:{name}")));
            }
        }
        let pattern = excluded.covering(&path.to_path_lossy());
        Ok(pattern.map(|pattern| format!("code_index.exclude:{pattern}")))
    }

    fn patterns(&self) -> Result<&(Patterns, Patterns)> {
        if let Some(compiled) = self.patterns.get() {
            return Ok(compiled);
        }
        let excluded = match &self.config.code_index.exclude {
            Some(own) => Patterns::new(own.iter().map(String::as_str))?,
            None => Patterns::new(AGENT_FOLDERS)?,
        };
        let sensitive = self.config.sensitive_code()?;
        Ok(self.patterns.get_or_init(|| (sensitive, excluded)))
    }
}

pub fn is_sensitive(exclusion: &str) -> bool {
    exclusion.starts_with(SENSITIVE)
}
