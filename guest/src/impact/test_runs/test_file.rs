//! A file to test, and the manifests in the folders above it.

use crate::impact::paths::{self, PathParts};
use crate::wit::impact::Manifest;

pub struct TestFile<'a> {
    pub parts: PathParts<'a>,
    manifests: &'a [Manifest],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Python,
    JavaScript,
    Rust,
    Go,
    Jvm,
    Other,
}

/// A manifest in a folder above a test file.
#[derive(Clone, Copy)]
pub struct Above<'a> {
    pub name: &'a str,
    pub text: &'a str,
    /// Empty for the project's root.
    pub folder: &'a str,
    /// The test file's path from that folder.
    pub below: &'a str,
}

impl<'a> TestFile<'a> {
    pub fn new(path: &'a str, manifests: &'a [Manifest]) -> Self {
        Self { parts: PathParts::of(path), manifests }
    }

    pub fn path(&self) -> &'a str {
        self.parts.path
    }

    pub fn is_inside(&self, folder: &str) -> bool {
        relative_to(folder, self.path()).is_some()
    }

    pub fn language(&self) -> Language {
        match paths::family(self.parts.extension) {
            ".py" => Language::Python,
            ".js" => Language::JavaScript,
            ".rs" => Language::Rust,
            ".go" => Language::Go,
            ".java" => Language::Jvm,
            _ => Language::Other,
        }
    }

    /// Test folders also hold helpers and fixtures, which a runner would reject or find empty.
    pub fn holds_tests(&self) -> bool {
        let file = &self.parts;
        let by_language = match paths::family(file.extension) {
            ".py" => file.named_as_test,
            ".go" => file.name.ends_with("_test.go"),
            // The directives of such a file are its test annotations.
            ".java" => file.named_as_test || !self.directives().is_empty(),
            ".js" => {
                let is_in_test_folder = paths::split(file.folder).1.contains("test");
                file.named_as_test || is_in_test_folder || file.folder.contains("__tests__/")
            }
            ".rs" | ".c" | ".rb" | ".cs" | ".php" | ".swift" | ".ex" | ".exs" | ".tcl" => true,
            _ => false,
        };
        file.is_test() && by_language
    }

    /// The file's own lines that say how it is run, such as its build tags.
    pub fn directives(&self) -> &'a str {
        let own = self.manifests.iter().find(|manifest| manifest.path == self.path());
        own.map_or("", |manifest| &manifest.text)
    }

    /// The manifests called `name` above the file, nearest first.
    pub fn above(&self, name: &str) -> Vec<Above<'a>> {
        self.above_matching(|found| found == name)
    }

    pub fn nearest(&self, name: &str) -> Option<Above<'a>> {
        self.above(name).first().copied()
    }

    /// The manifests above the file whose names are wanted, nearest first.
    pub fn above_matching(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Above<'a>> {
        let mut found = Vec::new();
        for manifest in self.manifests {
            let (folder, name) = paths::split(&manifest.path);
            if let Some(below) = relative_to(folder, self.path())
                && is_wanted(name)
            {
                found.push(Above { name, text: &manifest.text, folder, below });
            }
        }
        found.sort_by_key(|manifest| manifest.below.len());
        found
    }

    /// Whether `folder`, which is above the file, has a manifest called `name`.
    pub fn has_in(&self, folder: &str, name: &str) -> bool {
        self.above(name).iter().any(|manifest| manifest.folder == folder)
    }
}

/// `path` from `folder`, if it is that folder or lies inside it.
pub fn relative_to<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if folder.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}
