//! Lists of path patterns, with the meaning they have in `.gitignore`, in any letter case.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::error::{Error, Result};

pub struct Patterns {
    listed: Gitignore,
    excepted: Gitignore,
}

impl Patterns {
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        Ok(Self { listed: compile(patterns)?, excepted: Gitignore::empty() })
    }

    /// Lets paths that match `exceptions` through, whatever else they match.
    pub fn except(self, exceptions: &[String]) -> Result<Self> {
        Ok(Self { excepted: compile(exceptions.iter().map(String::as_str))?, ..self })
    }

    /// The pattern that covers the file at a relative `path`, or a folder above it.
    pub fn covering(&self, path: &Path) -> Option<&str> {
        matching(&self.listed, path).filter(|_| matching(&self.excepted, path).is_none())
    }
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
