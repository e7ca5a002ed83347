//! Lists of path patterns, with the meaning they have in `.gitignore`, in any letter case.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use unicode_normalization::UnicodeNormalization;

use crate::error::{Error, Result};

pub(super) const SECRETS_FOLDER: &str = "secrets/";
/// In a folder of that name, these are a package that manages secrets. Shell scripts, SQL and
/// Terraform there usually hold them, so they are not among these.
const PROGRAM_EXTENSIONS: &str = "c cc cjs clj cpp cs cxx dart erl ex exs go groovy h hpp hs java \
    js jsx kt lua m mjs ml mts php pl pm proto py pyi rb rs scala svelte swift ts tsx vue zig";

pub struct Patterns {
    listed: Gitignore,
    excepted: Gitignore,
    /// Names with at most one `*`. They are not compiled, since every hand-off would pay for that.
    built_in: &'static [&'static str],
    spares_source_in_secrets: bool,
}

impl Patterns {
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        Ok(Self {
            listed: compile(patterns)?,
            excepted: Gitignore::empty(),
            built_in: &[],
            spares_source_in_secrets: false,
        })
    }

    /// Also covers these names at any depth, unless a listed pattern with `!` says otherwise.
    pub(super) fn with_built_in(self, built_in: &'static [&'static str]) -> Self {
        Self { built_in, ..self }
    }

    /// Makes the built-in `secrets/` pass over a program's source.
    pub(super) fn sparing_source_in_secrets(self) -> Self {
        Self { spares_source_in_secrets: true, ..self }
    }

    /// Lets paths that match `exceptions` through, whatever else they match.
    pub fn except(self, exceptions: &[String]) -> Result<Self> {
        Ok(Self { excepted: compile(exceptions.iter().map(String::as_str))?, ..self })
    }

    /// The pattern that covers the file at a relative `path`, or a folder above it.
    pub fn covering(&self, path: &Path) -> Option<&str> {
        let path: &Path = &composed(path.strip_prefix("/").unwrap_or(path));
        let parts = || path.ancestors().filter(|part| !part.as_os_str().is_empty());
        let pattern = parts().find_map(|part| match self.listed.matched(part, part != path) {
            Match::Ignore(glob) => Some(glob.original()),
            Match::Whitelist(_) => None,
            Match::None => self.built_in_for(part, path),
        })?;
        let is_excepted = parts().any(|part| self.excepted.matched(part, part != path).is_ignore());
        (!is_excepted).then_some(pattern)
    }

    /// `part` is `file`, or a folder above it.
    fn built_in_for(&self, part: &Path, file: &Path) -> Option<&'static str> {
        let name = part.file_name()?.as_encoded_bytes();
        let pattern = *self.built_in.iter().find(|it| is_match(it, name, part != file))?;
        let is_spared =
            self.spares_source_in_secrets && pattern == SECRETS_FOLDER && is_program(file);
        (!is_spared).then_some(pattern)
    }
}

/// macOS may spell `é` as two characters in a file's name, where a person types one.
fn composed(path: &Path) -> Cow<'_, Path> {
    match path.to_str() {
        Some(text) if !text.is_ascii() => PathBuf::from(text.nfc().collect::<String>()).into(),
        _ => path.into(),
    }
}

fn is_match(pattern: &str, name: &[u8], is_folder: bool) -> bool {
    if let Some(folder) = pattern.strip_suffix('/') {
        return is_folder && name.eq_ignore_ascii_case(folder.as_bytes());
    }
    let Some((start, end)) = pattern.split_once('*') else {
        return name.eq_ignore_ascii_case(pattern.as_bytes());
    };
    name.len() >= start.len() + end.len()
        && name[..start.len()].eq_ignore_ascii_case(start.as_bytes())
        && name[name.len() - end.len()..].eq_ignore_ascii_case(end.as_bytes())
}

fn is_program(file: &Path) -> bool {
    let extension = file.extension().unwrap_or_default();
    PROGRAM_EXTENSIONS.split(' ').any(|known| extension == known)
}

fn compile<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Result<Gitignore> {
    let build = || {
        let mut builder = GitignoreBuilder::new("");
        builder.case_insensitive(true)?;
        for pattern in patterns {
            // People also write `./private/` and `private\keys\`; ignoring those would leak.
            let pattern: String = pattern.trim().replace('\\', "/").nfc().collect();
            let pattern = if pattern.starts_with("./") { &pattern[1..] } else { &pattern };
            builder.add_line(None, pattern)?;
        }
        builder.build()
    };
    build().map_err(|cause| {
        Error::invalid_input(format!("a path pattern in pcl.yaml is not valid: {cause}"))
            .hint("write patterns as in .gitignore")
    })
}
