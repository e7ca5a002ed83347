//! Lists of path patterns, with the meaning they have in `.gitignore`, in any letter case.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::error::{Error, Result};

pub(super) const SECRETS_FOLDER: &str = "secrets/";
/// In a folder of that name, these are a package that manages secrets. Shell scripts, SQL and
/// Terraform there usually hold them, so they are not among these.
const PROGRAM_EXTENSIONS: &str = "c cc cjs clj cpp cs cxx dart erl ex exs go groovy h hpp hs java \
    js jsx kt lua m mjs ml mts php pl pm proto py pyi rb rs scala svelte swift ts tsx vue zig";

pub struct Patterns {
    covers_secrets_folders: bool,
    listed: Gitignore,
    excepted: Gitignore,
}

impl Patterns {
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        Ok(Self {
            listed: compile(patterns)?,
            excepted: Gitignore::empty(),
            covers_secrets_folders: false,
        })
    }

    /// Also covers what is below a folder called `secrets`, unless it is a program's source.
    pub(super) fn with_secrets_folders(self) -> Self {
        Self { covers_secrets_folders: true, ..self }
    }

    /// Lets paths that match `exceptions` through, whatever else they match.
    pub fn except(self, exceptions: &[String]) -> Result<Self> {
        Ok(Self { excepted: compile(exceptions.iter().map(String::as_str))?, ..self })
    }

    /// The pattern that covers the file at a relative `path`, or a folder above it.
    pub fn covering(&self, path: &Path) -> Option<&str> {
        let pattern = match matching(&self.listed, path) {
            Some(pattern) => pattern,
            None if self.covers_secrets_folders && is_kept_with_secrets(path) => SECRETS_FOLDER,
            None => return None,
        };
        matching(&self.excepted, path).is_none().then_some(pattern)
    }
}

fn is_kept_with_secrets(path: &Path) -> bool {
    let mut folders = path.parent().into_iter().flatten();
    if !folders.any(|name| name.eq_ignore_ascii_case("secrets")) {
        return false;
    }
    let extension = path.extension().unwrap_or_default();
    !PROGRAM_EXTENSIONS.split(' ').any(|known| extension == known)
}

fn matching<'a>(patterns: &'a Gitignore, path: &Path) -> Option<&'a str> {
    let path = path.strip_prefix("/").unwrap_or(path);
    let mut parts = path.ancestors().filter(|part| !part.as_os_str().is_empty());
    parts.find_map(|part| match patterns.matched(part, part != path) {
        ignore::Match::Ignore(glob) => Some(glob.original()),
        _ => None,
    })
}

fn compile<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Result<Gitignore> {
    let build = || {
        let mut builder = GitignoreBuilder::new("");
        builder.case_insensitive(true)?;
        for pattern in patterns {
            // People also write `./private/` and `private\keys\`; ignoring those would leak.
            let pattern = pattern.trim().replace('\\', "/");
            builder.add_line(
                None,
                pattern.strip_prefix('.').filter(|p| p.starts_with('/')).unwrap_or(&pattern),
            )?;
        }
        builder.build()
    };
    build().map_err(|cause| {
        Error::invalid_input(format!("a path pattern in pcl.yaml is not valid: {cause}"))
            .hint("write patterns as in .gitignore")
    })
}
