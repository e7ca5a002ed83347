//! `pcl.yaml`, read once into one type. Keys that belong to other tools are left alone.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::checks::{self, USUAL_CHECKS};
use super::patterns::{Patterns, SECRETS_FOLDER};
use super::spelling::near_miss;
use super::yaml::{self, list, optional_list, or_default};
use crate::error::{Error, Result};
use crate::files::{self, Limit};

/// Names that hold credentials by convention. Each is one step of a path, with at most one `*`.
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
    ".pgpass",
    "pgpass.conf",
    "_netrc",
    ".htpasswd",
    ".vault-token",
    "*.ppk",
    "*.kdbx",
    "*.tfstate",
    "*.tfstate.backup",
    SECRETS_FOLDER,
];

/// Half as many again take seconds to compile, and then pass the regex library's own limit.
const MOST_PATTERNS: usize = 10_000;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Config {
    /// The project's own commands by name, such as `test` and `lint`. Blank means none.
    #[serde(deserialize_with = "or_default")]
    commands: BTreeMap<String, Option<CommandEntry>>,
    #[serde(deserialize_with = "or_default")]
    pub finish: Finish,
    #[serde(deserialize_with = "or_default")]
    pub run: RunConfig,
    #[serde(deserialize_with = "or_default")]
    pub code_index: CodeIndex,
    #[serde(deserialize_with = "or_default")]
    pub permissions: Permissions,
    #[serde(deserialize_with = "or_default")]
    pub evidence: Evidence,
    #[serde(rename = "loop", deserialize_with = "or_default")]
    pub work_loop: Loop,
    /// The file as it is written.
    #[serde(skip)]
    text: String,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a command in quotes, such as \"make test\"")]
enum CommandEntry {
    Shell(String),
    /// `{disabled: true}`, as the Python tool marks a command that the project lacks.
    Off {
        disabled: bool,
    },
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Finish {
    /// Names under `commands`, in the order they run. When absent, the usual ones that are set.
    #[serde(deserialize_with = "optional_list")]
    pub checks: Option<Vec<String>>,
    pub timeout_seconds: NonZeroU32,
}

impl Default for Finish {
    fn default() -> Self {
        Self { checks: None, timeout_seconds: const { NonZeroU32::new(900).unwrap() } }
    }
}

/// The defaults of `pcl run`.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunConfig {
    pub agent: Option<String>,
    /// More arguments for the agent.
    #[serde(deserialize_with = "list")]
    pub args: Vec<String>,
    /// A shell line to start in place of an agent.
    pub command: Option<String>,
    /// A shell script that gives a new worktree its dependencies.
    #[serde(alias = "set_up", alias = "set-up")]
    pub setup: Option<String>,
    pub attempts: NonZeroU32,
    pub timeout_seconds: NonZeroU32,
    /// The folder that holds the worktrees.
    pub worktrees: Option<PathBuf>,
}

impl Default for RunConfig {
    fn default() -> Self {
        Self {
            agent: None,
            args: vec![],
            command: None,
            setup: None,
            attempts: const { NonZeroU32::new(3).unwrap() },
            timeout_seconds: const { NonZeroU32::new(3600).unwrap() },
            worktrees: None,
        }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct CodeIndex {
    /// When absent, the folders of coding agents.
    #[serde(deserialize_with = "optional_list")]
    pub exclude: Option<Vec<String>>,
    #[serde(deserialize_with = "list")]
    pub sensitive_exclude: Vec<String>,
    #[serde(deserialize_with = "list")]
    pub sensitive_include_override: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Permissions {
    #[serde(deserialize_with = "list")]
    pub agent_may_not_modify: Vec<String>,
}

#[derive(Deserialize)]
#[serde(default)]
pub struct Evidence {
    pub copy_max_member_bytes: u64,
    pub allow_outside_root: bool,
    #[serde(deserialize_with = "list")]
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
        let config = yaml::parse::<Option<Self>>(text).map_err(|cause| {
            let hint = "fix that line: indent with spaces, start list items with `- `, and quote a pattern that starts with `*`";
            invalid(cause, hint)
        })?;
        if let Some((written, meant)) = near_miss(text) {
            return Err(invalid(
                format!("`{written}` is not a setting, and would have no effect"),
                &format!("check its spelling and indent; the setting is `{meant}`"),
            ));
        }
        let config = Self { text: text.into(), ..config.unwrap_or_default() };
        if config.written_patterns().count() > MOST_PATTERNS {
            let problem = format!("it has more than {MOST_PATTERNS} path patterns");
            return Err(invalid(problem, "name their folders, or use `*`"));
        }
        Ok(config)
    }

    /// The command configured under `name`, unless it is blank.
    pub fn command(&self, name: &str) -> Option<&str> {
        let other_case = || self.commands.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        match self.commands.get(name).or_else(|| Some(other_case()?.1))?.as_ref()? {
            CommandEntry::Shell(text) => Some(text.trim()).filter(|command| !command.is_empty()),
            CommandEntry::Off { .. } => None,
        }
    }

    /// The names and commands that `finish` runs, in order. A check that would not run as it is
    /// written is an error.
    pub fn checks(&self) -> Result<Vec<(&str, &str)>> {
        if let Some(error) = checks::misread_line(&self.text) {
            return Err(error);
        }
        let chosen = self.chosen_checks()?;
        let invalid = |name: &str, problem: &str| {
            Error::invalid_input(format!("`{name}` in pcl.yaml {problem}"))
                .hint(format!("write `{name}: \"the command\"`, or remove it"))
        };
        for (name, entry) in &self.commands {
            let command = match entry {
                Some(CommandEntry::Off { disabled: false }) => {
                    return Err(invalid(name, "is switched on, but has no command"));
                }
                Some(CommandEntry::Shell(command)) if !command.trim().is_empty() => command.trim(),
                _ => continue,
            };
            let runs = chosen.iter().any(|(_, chosen)| *chosen == command);
            if runs && checks::is_only_comments(command) {
                return Err(invalid(name, "is only a comment"));
            }
            if !runs && self.finish.checks.is_none() && checks::seems_a_check(name) {
                return Err(checks::never_runs(name));
            }
        }
        Ok(chosen)
    }

    fn chosen_checks(&self) -> Result<Vec<(&str, &str)>> {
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
        Patterns::new(self.written_patterns()).map(drop)
    }

    fn written_patterns(&self) -> impl Iterator<Item = &str> {
        let index = &self.code_index;
        let lists = [
            &index.sensitive_exclude,
            &index.sensitive_include_override,
            &self.permissions.agent_may_not_modify,
            &self.evidence.sensitive_exclude,
        ];
        lists.into_iter().chain(&index.exclude).flatten().map(String::as_str)
    }

    /// Paths whose contents are never indexed or quoted.
    pub fn sensitive_code(&self) -> Result<Patterns> {
        let own =
            self.code_index.sensitive_exclude.iter().chain(&self.permissions.agent_may_not_modify);
        Patterns::new(own.map(String::as_str))?
            .with_built_in(SENSITIVE)
            .sparing_source_in_secrets()
            .except(&self.code_index.sensitive_include_override)
    }

    /// Paths that `evidence add` refuses unless told otherwise.
    pub fn sensitive_evidence(&self) -> Result<Patterns> {
        let own = self.evidence.sensitive_exclude.iter().map(String::as_str);
        Ok(Patterns::new(own)?.with_built_in(SENSITIVE))
    }
}
