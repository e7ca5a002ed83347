//! What a path says about a file: its language, and whether a runner would look for tests in it.

use super::names::{starts_with_word, words};
use crate::wit::review::Language;

const TEST_FOLDERS: &[&str] = &["test", "tests", "spec", "specs", "__tests__", "e2e", "testing"];
/// Folders whose files are inputs to tests, however much they look like tests.
const DATA_FOLDERS: &[&str] =
    &["testdata", "fixtures", "__fixtures__", "__snapshots__", "snapshots"];
const BORROWED_FOLDERS: &[&str] = &["node_modules", "vendor", "third_party", ".venv", "venv"];
/// Where people put tests so that they do not run.
const RETIRED_FOLDERS: &[&str] = &[
    "archive",
    "archived",
    "attic",
    "backup",
    "broken",
    "build",
    "deprecated",
    "disabled",
    "dist",
    "docs",
    "ignored",
    "manual",
    "old",
    "quarantine",
    "skip",
    "skipped",
    "tmp",
    "unused",
];
const PROSE_EXTENSIONS: &[&str] = &["md", "markdown", "rst", "adoc"];
/// Languages that have tests, but no grammar here.
const OTHER_EXTENSIONS: &[&str] = &[
    "bash", "bats", "c", "cc", "clj", "cpp", "cxx", "dart", "erl", "exs", "feature", "fs",
    "groovy", "hs", "jl", "kt", "lua", "m", "php", "pl", "ps1", "r", "scala", "sh", "swift", "t",
    "zig",
];
/// Go builds a file that ends in one of these only for that system.
const GO_PLATFORMS: &[&str] = &[
    "aix", "android", "darwin", "freebsd", "ios", "js", "netbsd", "openbsd", "plan9", "solaris",
    "wasip1", "windows", "386", "arm", "arm64", "mips", "ppc64", "riscv64", "s390x", "wasm",
];

#[derive(Clone, Copy)]
pub struct Path<'a> {
    pub whole: &'a str,
    pub folder: &'a str,
    pub name: &'a str,
    /// The name without its last extension.
    pub stem: &'a str,
    pub extension: &'a str,
}

impl<'a> Path<'a> {
    pub fn new(whole: &'a str) -> Self {
        let (folder, name) = whole.rsplit_once('/').unwrap_or(("", whole));
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        Self { whole, folder, name, stem, extension }
    }

    pub fn language(self) -> Option<Language> {
        Some(match self.extension.to_ascii_lowercase().as_str() {
            "py" => Language::Python,
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => Language::Javascript,
            "go" => Language::Go,
            "rs" => Language::Rust,
            "java" => Language::Java,
            "rb" => Language::Ruby,
            "cs" => Language::Csharp,
            _ => return None,
        })
    }

    /// Whether its name is one that its language's runners collect by default.
    pub fn is_named_as_test(self) -> bool {
        let stem = self.stem;
        let ends_with_any = |endings: &[&str]| endings.iter().any(|ending| stem.ends_with(ending));
        match self.language() {
            Some(Language::Python) => {
                stem.starts_with("test_") || stem == "tests" || stem.ends_with("_test")
            }
            Some(Language::Javascript) => {
                ends_with_any(&[".test", ".spec", "_test", "-test", "_spec", "-spec", ".cy"])
                    || stem.starts_with("test-")
                    || stem == "test"
            }
            Some(Language::Go) => stem.ends_with("_test"),
            Some(Language::Ruby) => stem.starts_with("test_") || ends_with_any(&["_test", "_spec"]),
            Some(Language::Java | Language::Csharp) => {
                // `Testimonial` has only the letters.
                let begins_with_test = stem.starts_with("Test")
                    && (starts_with_word(stem, "test") || starts_with_word(stem, "tests"));
                begins_with_test || ends_with_any(&["Test", "Tests", "TestCase", "IT"])
            }
            Some(Language::Rust) | None => {
                let words = words(stem);
                [words.first(), words.last()].into_iter().flatten().any(|word| is_test_word(word))
            }
        }
    }

    pub fn is_in_test_folder(self) -> bool {
        self.folders().any(|folder| {
            // `Shop.Tests`, `integration-tests` and Gradle's `integrationTest` count too.
            let ends_in_test =
                words(folder).last().is_some_and(|word| matches!(word.as_str(), "test" | "tests"));
            TEST_FOLDERS.contains(&folder) || ends_in_test
        })
    }

    /// Whether it may hold tests or their helpers.
    pub fn is_test_code(self) -> bool {
        if self.is_data() || self.is_borrowed() {
            return false;
        }
        match self.language() {
            Some(Language::Go) => self.is_named_as_test(),
            Some(Language::Java) if self.whole.contains("src/main/") => false,
            Some(_) => self.is_named_as_test() || self.is_in_test_folder() || self.is_test_setup(),
            None => false,
        }
    }

    /// A test in a language that is not parsed.
    pub fn is_foreign_test(self) -> bool {
        let is_code = OTHER_EXTENSIONS.contains(&self.extension.to_ascii_lowercase().as_str());
        let is_test = self.is_named_as_test() || matches!(self.extension, "bats" | "t" | "feature");
        is_code && is_test && !self.is_data() && !self.is_borrowed()
    }

    /// Code that a runner loads by itself before any test.
    pub fn is_test_setup(self) -> bool {
        matches!(
            self.stem,
            "conftest"
                | "sitecustomize"
                | "usercustomize"
                | "setupTests"
                | "jest.setup"
                | "vitest.setup"
        )
    }

    /// Recorded output that a test compares with.
    pub fn is_snapshot(self) -> bool {
        matches!(self.extension, "snap" | "golden" | "ambr")
            || self.name.contains(".approved.")
            || self.name.contains(".verified.")
    }

    /// Whether it serves tests alone, as code or as data.
    pub fn belongs_to_tests(self) -> bool {
        let is_support = self.is_in_test_folder() && !self.whole.contains("src/main/");
        self.is_test_code()
            || self.is_foreign_test()
            || self.is_data()
            || self.is_snapshot()
            || is_support
    }

    pub fn is_prose(self) -> bool {
        PROSE_EXTENSIONS.contains(&self.extension)
    }

    pub fn is_borrowed(self) -> bool {
        self.folders().any(|folder| BORROWED_FOLDERS.contains(&folder))
    }

    /// What `pcl init` writes, which is no work on the project.
    pub fn is_own_setup(self) -> bool {
        matches!(self.whole, "pcl.yaml" | ".gitignore" | "AGENTS.md" | "CLAUDE.md" | ".mcp.json")
            || self.whole.starts_with(".agents/skills/project-control-loop/")
    }

    /// Whether runners stop finding a test that moves here from `old`.
    pub fn hides_tests_from(self, old: Path) -> bool {
        let finds_by_name = !matches!(self.language(), Some(Language::Rust | Language::Csharp));
        let loses_name = finds_by_name && old.is_named_as_test() && !self.is_named_as_test();
        let has_no_sign = !self.is_named_as_test() && !self.is_in_test_folder();
        let loses_folder = finds_by_name && old.is_in_test_folder() && has_no_sign;
        loses_name || loses_folder || (self.is_out_of_the_way() && !old.is_out_of_the_way())
    }

    fn is_out_of_the_way(self) -> bool {
        let is_hidden = |name: &str| name.starts_with(['.', '_']) && !name.starts_with("__");
        let is_retired =
            self.folders().any(|folder| is_hidden(folder) || RETIRED_FOLDERS.contains(&folder));
        let platform =
            self.stem.trim_end_matches("_test").rsplit_once('_').map_or("", |(_, last)| last);
        let go_ignores =
            self.extension == "go" && (is_hidden(self.name) || GO_PLATFORMS.contains(&platform));
        is_retired || go_ignores || self.is_data() || self.is_borrowed()
    }

    pub fn is_data(self) -> bool {
        self.folders().any(|folder| DATA_FOLDERS.contains(&folder))
    }

    fn folders(self) -> impl Iterator<Item = &'a str> {
        self.folder.split('/')
    }
}

fn is_test_word(word: &str) -> bool {
    matches!(word, "test" | "tests" | "spec" | "unittest")
}
