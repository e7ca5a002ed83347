//! The one error type: a stable code, an exit status, what happened, and what to do next.

use std::path::Path;
use std::{fmt, io};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A worktree's state lies in the main checkout, which an agent's sandbox often leaves read-only.
pub const MAKE_WRITABLE: &str = "make its folder writable; under Codex's sandbox, add the main \
    checkout's .project-loop/ to `sandbox_workspace_write.writable_roots`";

/// Exit statuses, shared with the Python tool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    /// A check ran and did not pass.
    Failed = 1,
    /// The request cannot be carried out as given.
    Usage = 2,
    NotInitialized = 3,
    /// The database, the disk or `pcl` itself failed.
    Fault = 4,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Error {
    pub code: &'static str,
    pub message: String,
    /// The next step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub details: Map<String, Value>,
    #[serde(skip)]
    pub exit: Exit,
}

impl Error {
    pub fn new(exit: Exit, code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: None, details: Map::new(), exit }
    }

    pub fn usage(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Exit::Usage, code, message)
    }

    pub fn invalid_input(message: impl Into<String>) -> Self {
        Self::usage("invalid_input", message)
    }

    pub fn fault(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Exit::Fault, code, message)
    }

    pub fn data_store(message: impl Into<String>) -> Self {
        Self::fault("data_store_error", message)
    }

    pub fn hint(mut self, next_step: impl Into<String>) -> Self {
        self.hint = Some(next_step.into());
        self
    }

    pub fn detail(mut self, key: &str, value: impl Serialize) -> Self {
        self.details.insert(key.into(), serde_json::to_value(value).unwrap_or_default());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<serde_json::Error> for Error {
    fn from(cause: serde_json::Error) -> Self {
        Self::data_store(format!("stored JSON is not usable: {cause}")).hint("run `pcl doctor`")
    }
}

/// Names the file in an I/O failure.
pub trait IoContext<T> {
    fn reading(self, path: &Path) -> Result<T>;
    fn writing(self, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn reading(self, path: &Path) -> Result<T> {
        self.map_err(|cause| {
            let hint = match cause.kind() {
                io::ErrorKind::FileTooLarge => {
                    "check that it is the file you meant, and shorten it"
                }
                _ => "check the path and its permissions",
            };
            Error::invalid_input(format!("cannot read {}: {cause}", path.display()))
                .hint(hint)
                .detail("path", path.to_string_lossy())
        })
    }

    fn writing(self, path: &Path) -> Result<T> {
        self.map_err(|cause| {
            let hint = match cause.kind() {
                io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                    MAKE_WRITABLE
                }
                _ => "check free space and permissions, then run the command again",
            };
            Error::data_store(format!("cannot write {}: {cause}", path.display()))
                .hint(hint)
                .detail("path", path.to_string_lossy())
        })
    }
}
