//! `pcl.yaml`, read once into one type. Keys that belong to other tools are left alone.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::Path;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

use super::Patterns;
use crate::error::{Error, Result};
use crate::files::{self, Limit};

/// Names that hold credentials by convention.
const SENSITIVE: &[&str] = &[
    ".env",
    ".env.*",
    "*.pem",
    "*.key",
    "id_rsa",
    "id_rsa.*",
    "id_ed25519",
    "id_ed25519.*",
    "id_ecdsa",
    "id_ecdsa.*",
    "id_dsa",
    "credentials*.json",
    ".npmrc",
    ".pypirc",
    "*.p12",
    "*.pfx",
    "*.keystore",
    "*.jks",
    ".netrc",
    ".git-credentials",
    ".aws/",
    ".ssh/",
    "secrets/",
];

/// The sections we read, and the keys in them that protect files.
const KEYS: [&str; 10] = [
    "commands",
    "finish",
    "code_index",
    "code_index.exclude",
    "code_index.sensitive_exclude",
    "evidence",
    "evidence.allow_outside_root",
    "evidence.sensitive_exclude",
    "permissions",
    "permissions.agent_may_not_modify",
];

/// Letters that mark a key as a list of sensitive paths wherever it stands, and its usual place.
const GUARDS: [(&str, &str); 2] = [
    ("sensitiveex", "code_index.sensitive_exclude"),
    ("maynotmodify", "permissions.agent_may_not_modify"),
];

const USUAL_CHECKS: [&str; 5] = ["lint", "typecheck", "test", "e2e", "build"];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Config {
    /// The project's own commands by name, such as `test` and `lint`. Blank means none.
    #[serde(deserialize_with = "or_default")]
    commands: BTreeMap<String, Option<CommandEntry>>,
    #[serde(deserialize_with = "or_default")]
    pub finish: Finish,
    #[serde(deserialize_with = "or_default")]
    pub code_index: CodeIndex,
    #[serde(deserialize_with = "or_default")]
    pub permissions: Permissions,
    #[serde(deserialize_with = "or_default")]
    pub evidence: Evidence,
    #[serde(rename = "loop", deserialize_with = "or_default")]
    pub work_loop: Loop,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a command in quotes, such as \"make test\"")]
enum CommandEntry {
    Shell(String),
    /// `{disabled: true}`, as the Python tool marks a command that the project lacks.
    Off {
        #[serde(rename = "disabled")]
        _disabled: bool,
    },
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Finish {
    /// Names under `commands`, in the order they run. When absent, the usual ones that are set.
    pub checks: Option<Vec<String>>,
    pub timeout_seconds: NonZeroU32,
}

impl Default for Finish {
    fn default() -> Self {
        Self { checks: None, timeout_seconds: const { NonZeroU32::new(900).unwrap() } }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct CodeIndex {
    /// When absent, the folders of coding agents.
    pub exclude: Option<Vec<String>>,
    #[serde(deserialize_with = "or_default")]
    pub sensitive_exclude: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub sensitive_include_override: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Permissions {
    #[serde(deserialize_with = "or_default")]
    pub agent_may_not_modify: Vec<String>,
}

#[derive(Deserialize)]
#[serde(default)]
pub struct Evidence {
    pub copy_max_member_bytes: u64,
    pub allow_outside_root: bool,
    #[serde(deserialize_with = "or_default")]
    pub sensitive_exclude: Vec<String>,
}

impl Default for Evidence {
    fn default() -> Self {
        Self {
            copy_max_member_bytes: 10_000_000,
            allow_outside_root: true,
            sensitive_exclude: vec![],
        }
    }
}

#[derive(Deserialize)]
#[serde(default)]
pub struct Loop {
    pub lease_ttl_seconds: u32,
    pub max_lease_attempts: u32,
}

impl Default for Loop {
    fn default() -> Self {
        Self { lease_ttl_seconds: 1800, max_lease_attempts: 2 }
    }
}

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        let text = files::read_text(path, Limit::SETTINGS)?;
        Self::parse(&text).map_err(|error| error.detail("path", path.to_string_lossy()))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let invalid = |problem: String, hint: &str| {
            Error::invalid_input(format!("pcl.yaml is not valid: {problem}")).hint(hint)
        };
        let config = serde_saphyr::from_str::<Option<Self>>(text).map_err(|cause| {
            let hint = "fix that line: indent with spaces, start list items with `- `, and quote a pattern that starts with `*`";
            invalid(cause.without_snippet().to_string(), hint)
        })?;
        match near_miss(text) {
            None => Ok(config.unwrap_or_default()),
            Some((written, meant)) => Err(invalid(
                format!("`{written}` is not a setting, and would have no effect"),
                &format!("check its spelling and indent; the setting is `{meant}`"),
            )),
        }
    }

    /// The command configured under `name`, unless it is blank.
    pub fn command(&self, name: &str) -> Option<&str> {
        match self.commands.get(name)?.as_ref()? {
            CommandEntry::Shell(text) => Some(text.trim()).filter(|command| !command.is_empty()),
            CommandEntry::Off { .. } => None,
        }
    }

    /// The names and commands that `finish` runs, in order.
    pub fn checks(&self) -> Result<Vec<(&str, &str)>> {
        let Some(names) = &self.finish.checks else {
            let usual = USUAL_CHECKS.into_iter();
            return Ok(usual.filter_map(|name| Some((name, self.command(name)?))).collect());
        };
        let named = names.iter().map(|name| {
            self.command(name).map(|command| (name.as_str(), command)).ok_or_else(|| {
                Error::invalid_input(format!("finish.checks names `{name}`, which has no command"))
                    .hint(format!("in pcl.yaml, add `{name}: \"...\"` under `commands:`"))
            })
        });
        named.collect()
    }

    /// Compiles the patterns that the project wrote, which commands do only when they need them.
    pub fn check_patterns(&self) -> Result<()> {
        let index = &self.code_index;
        let lists = [
            &index.sensitive_exclude,
            &index.sensitive_include_override,
            &self.permissions.agent_may_not_modify,
            &self.evidence.sensitive_exclude,
        ];
        let written = lists.into_iter().chain(&index.exclude).flatten();
        Patterns::new(written.map(String::as_str)).map(drop)
    }

    /// Paths whose contents are never indexed or quoted.
    pub fn sensitive_code(&self) -> Result<Patterns> {
        let own =
            self.code_index.sensitive_exclude.iter().chain(&self.permissions.agent_may_not_modify);
        Patterns::new(SENSITIVE.iter().copied().chain(own.map(String::as_str)))?
            .except(&self.code_index.sensitive_include_override)
    }

    /// Paths that `evidence add` refuses unless told otherwise.
    pub fn sensitive_evidence(&self) -> Result<Patterns> {
        let own = self.evidence.sensitive_exclude.iter().map(String::as_str);
        Patterns::new(SENSITIVE.iter().copied().chain(own))
    }
}

/// Unknown keys are other tools' business, except one of ours that is misspelt or has lost its
/// indent: ignoring a list of sensitive paths would leak them. Returns it, and the right key.
fn near_miss(text: &str) -> Option<(String, &'static str)> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Section {
        Keys(BTreeMap<String, IgnoredAny>),
        Other(IgnoredAny),
    }
    let sections: BTreeMap<String, Section> = serde_saphyr::from_str(text).ok()?;
    let mut keys = sections.iter().flat_map(|(section, value)| {
        let inner = if let Section::Keys(keys) = value { Some(keys.keys()) } else { None };
        let inner = inner.into_iter().flatten().map(move |key| format!("{section}.{key}"));
        inner.chain([section.clone()])
    });
    let letters = |key: &str| key.to_lowercase().replace(['_', '-', ' '], "");
    keys.find_map(|key| {
        let written = letters(&key);
        let misspelt = KEYS.into_iter().find(|known| letters(known) == written);
        let misplaced = GUARDS.into_iter().find(|(stem, _)| written.contains(stem)).map(|it| it.1);
        let is_right = KEYS.contains(&key.as_str()) || key.starts_with("commands.");
        misspelt.or(misplaced).filter(|_| !is_right).map(|meant| (key, meant))
    })
}

/// A key with nothing under it means the same as no key.
fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    yaml: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(yaml)?.unwrap_or_default())
}
