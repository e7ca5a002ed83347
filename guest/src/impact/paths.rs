//! What naming conventions say about a path: test or source, ours or borrowed, and its subject.

use std::collections::BTreeMap;

use super::borrowed::{self, BorrowedFolders};
use crate::wit::impact::PathClass;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Area {
    Source,
    /// Examples, benchmarks, docs and scripts.
    Aside,
    Test,
    /// Vendored, built or a lock file.
    Borrowed,
}

pub struct PathParts<'a> {
    pub path: &'a str,
    pub folder: &'a str,
    pub name: &'a str,
    pub extension: &'a str,
    /// What other files call it: the name up to its first dot, or the folder of an `index` file.
    pub module: &'a str,
    /// The module without test affixes, so that a test and its source share it.
    pub subject: &'a str,
    /// The file's own name marks it as a test, which a helper in a test folder's does not.
    pub named_as_test: bool,
    pub area: Area,
}

impl<'a> PathParts<'a> {
    /// Judges by the path alone.
    pub fn of(path: &'a str) -> Self {
        Self::given(path, &BorrowedFolders::default())
    }

    pub fn given(path: &'a str, borrowed: &BorrowedFolders) -> Self {
        Self::in_area(path, folder_area(split(path).0, borrowed))
    }

    /// The parts of NUL-terminated paths. Neighbours share the work on their folder.
    pub fn of_all(paths: &'a str) -> Vec<Self> {
        let paths: Vec<&str> = paths.split_terminator('\0').collect();
        let borrowed = BorrowedFolders::among(&paths);
        let mut all = Vec::with_capacity(paths.len());
        let (mut last_folder, mut area) = ("", Area::Source);
        for path in paths {
            let (folder, _) = split(path);
            if folder != last_folder {
                last_folder = folder;
                area = folder_area(folder, &borrowed);
            }
            all.push(Self::in_area(path, area));
        }
        all
    }

    fn in_area(path: &'a str, folder_area: Area) -> Self {
        let (folder, name) = split(path);
        let first_dot = name.bytes().position(|byte| byte == b'.').unwrap_or(name.len());
        let (stem, suffixes) = name.split_at(first_dot);
        let extension = extension(suffixes);
        let bare = without_test_affix(stem);
        let named_as_test = bare.len() != stem.len()
            || matches!(stem, "test" | "tests")
            || (suffixes != extension && suffixes.split('.').any(is_test_word));

        let (mut module, mut subject) = (stem, bare);
        if matches!(bare, "index" | "mod" | "lib" | "main" | "__init__" | "test" | "tests") {
            let is_telling = |step: &&str| !matches!(*step, "src" | "lib") && !is_test_word(step);
            module = folder.rsplit('/').find(is_telling).unwrap_or(stem);
            subject = without_test_affix(module);
        }
        let area = if folder_area == Area::Borrowed || is_built(name) {
            Area::Borrowed
        } else if named_as_test || name == "conftest.py" {
            Area::Test
        } else {
            folder_area
        };
        Self { path, folder, name, extension, module, subject, named_as_test, area }
    }

    pub fn is_test(&self) -> bool {
        self.area == Area::Test
    }

    pub fn shares_subject(&self, other: &Self) -> bool {
        !self.subject.is_empty() && self.subject.eq_ignore_ascii_case(other.subject)
    }

    /// Whether one subject holds the other, as `JsonReaderPath` holds `JsonReader`.
    pub fn overlaps_subject(&self, other: &Self) -> bool {
        spells(self.subject, other.subject) || spells(other.subject, self.subject)
    }

    /// The share of the two folders' steps that lead the same way from the root.
    pub fn closeness(&self, other: &Self) -> f32 {
        let steps = |parts: &Self| parts.folder.split('/').count();
        let pairs = self.folder.split('/').zip(other.folder.split('/'));
        2.0 * pairs.take_while(|(a, b)| a == b).count() as f32 / (steps(self) + steps(other)) as f32
    }

    /// Whether the two could import each other.
    pub fn shares_language(&self, other: &Self) -> bool {
        family(self.extension) == family(other.extension)
    }
}

pub fn is_test(path: &str) -> bool {
    PathParts::of(path).is_test()
}

pub fn classify(paths: &[String]) -> Vec<PathClass> {
    let parts: Vec<_> = paths.iter().map(|path| PathParts::of(path)).collect();
    let key = |file: &PathParts| (file.subject.to_lowercase(), family(file.extension).to_owned());
    let mut tests = BTreeMap::<_, Vec<u32>>::new();
    for (position, file) in (0..).zip(&parts).filter(|(_, file)| file.named_as_test) {
        tests.entry(key(file)).or_default().push(position);
    }
    let mut classes = Vec::new();
    for file in &parts {
        let own_tests = if file.is_test() { None } else { tests.get(&key(file)) };
        classes.push(PathClass {
            is_test: file.is_test(),
            is_borrowed: file.area == Area::Borrowed || borrowed::is_doubtful(file.folder),
            tests: own_tests.cloned().unwrap_or_default(),
        });
    }
    classes
}

/// One extension for each group of languages that share a build.
pub fn family(extension: &str) -> &str {
    match extension {
        ".ts" | ".tsx" | ".mts" | ".cts" | ".jsx" | ".mjs" | ".cjs" | ".vue" | ".svelte" => ".js",
        ".h" | ".cc" | ".cpp" | ".cxx" | ".hh" | ".hpp" | ".hxx" => ".c",
        ".kt" | ".scala" | ".groovy" => ".java",
        ".pyi" | ".pyx" => ".py",
        other => other,
    }
}

/// Whether `text` holds `piece` in any letter case. Pieces under four letters match by chance.
pub fn spells(text: &str, piece: &str) -> bool {
    let mut windows = text.as_bytes().windows(piece.len().max(1));
    piece.len() >= 4 && windows.any(|window| window.eq_ignore_ascii_case(piece.as_bytes()))
}

/// The folder and the file name.
pub fn split(path: &str) -> (&str, &str) {
    // For a few bytes, this is quicker than `rsplit_once`.
    match path.bytes().rposition(|byte| byte == b'/') {
        Some(slash) => (&path[..slash], &path[slash + 1..]),
        None => ("", path),
    }
}

/// From the last dot of a file's name, or nothing.
pub fn extension(name: &str) -> &str {
    &name[name.bytes().rposition(|byte| byte == b'.').unwrap_or(name.len())..]
}

fn folder_area(folder: &str, borrowed: &BorrowedFolders) -> Area {
    if borrowed.covers(folder) {
        return Area::Borrowed;
    }
    let mut area = Area::Source;
    for step in folder.split('/') {
        match step {
            "testing" | "testdata" | "e2e" => area = Area::Test,
            _ if is_test_word(step) || without_test_affix(step) != step => area = Area::Test,
            "example" | "examples" | "samples" | "demo" | "bench" | "benches" | "benchmark"
            | "benchmarks" | "doc" | "docs" | "scripts" | "fuzz"
                // `com/example/` is a package, not a folder of examples.
                if area == Area::Source && !folder.contains("src/main/") =>
            {
                area = Area::Aside;
            }
            _ => {}
        }
    }
    area
}

fn is_test_word(word: &str) -> bool {
    matches!(word, "test" | "tests" | "spec" | "specs" | "__tests__" | "test-d")
}

fn without_test_affix(stem: &str) -> &str {
    const PREFIXES: [&str; 4] = ["test_", "test-", "tests_", "tests-"];
    const SUFFIXES: [&str; 9] =
        ["_test", "_tests", "-test", "-tests", "_spec", "_unittest", "Test", "Tests", "TestCase"];
    if !stem.bytes().any(|byte| matches!(byte, b'_' | b'-' | b'T')) {
        return stem;
    }
    let prefixed = PREFIXES.iter().find_map(|prefix| stem.strip_prefix(prefix));
    prefixed
        .or_else(|| SUFFIXES.iter().find_map(|suffix| stem.strip_suffix(suffix)))
        .unwrap_or(stem)
}

/// The last letter picks the endings to try, since this runs for every file of a project.
fn is_built(name: &str) -> bool {
    match name.as_bytes().last() {
        Some(b'k' | b'b') => name.ends_with(".lock") || name.ends_with(".lockb"),
        Some(b's') => name.ends_with(".min.js") || name.ends_with(".min.css"),
        Some(b'p') => name.ends_with(".map") || name.ends_with(".snap"),
        Some(b'o') => name.ends_with(".pb.go"),
        Some(b'y') => name.ends_with("_pb2.py"),
        _ => matches!(name, "package-lock.json" | "pnpm-lock.yaml" | "go.sum"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_shares_its_subject_with_its_source_in_each_language() {
        for (source, test) in [
            ("src/calc.py", "tests/test_calc.py"),
            ("src/router/index.ts", "src/router/index.test.ts"),
            ("lib/reply.js", "test/reply.spec.js"),
            ("crates/glob/src/lib.rs", "crates/glob/tests/tests.rs"),
            ("http/server.go", "http/server_test.go"),
            ("src/main/java/com/example/Cart.java", "src/test/java/com/example/CartTest.java"),
            ("src/unix/pipe.c", "test/test-pipe.c"),
        ] {
            let (source, test) = (PathParts::of(source), PathParts::of(test));
            assert_eq!((source.area, test.area), (Area::Source, Area::Test), "{}", source.path);
            assert!(source.shares_subject(&test), "{}", source.path);
        }
    }

    #[test]
    fn files_that_stand_for_different_folders_are_unrelated() {
        let (a, b) =
            (PathParts::of("crates/cli/src/lib.rs"), PathParts::of("crates/core/src/lib.rs"));
        assert!(!a.shares_subject(&b));
    }

    #[test]
    fn vendored_built_and_lock_files_are_borrowed() {
        for path in ["vendor/x/x_test.go", "Cargo.lock", "web/app.min.js", "api/user.pb.go"] {
            assert_eq!(PathParts::of(path).area, Area::Borrowed, "{path}");
        }
        assert_eq!(PathParts::of("src/latest.py").area, Area::Source);
    }
}
