//! What part a file plays in a run of the tests, judged by its path.

use crate::review::paths::Path;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// A test, or a helper, fixture or snapshot that serves one.
    Test,
    /// A script or setting that says what is built and run.
    Setup,
    Source,
    /// Documentation, and the files that `pcl init` writes.
    Prose,
    Data,
}

const SOURCE_EXTENSIONS: &[&str] = &[
    "c", "cc", "cjs", "cpp", "cs", "cts", "dart", "ex", "exs", "go", "groovy", "h", "hpp", "java",
    "js", "jsx", "kt", "lua", "mjs", "mts", "php", "pl", "py", "pyx", "rb", "rs", "scala", "sql",
    "svelte", "swift", "ts", "tsx", "vue", "zig",
];
const SETUP_EXTENSIONS: &[&str] =
    &["bash", "bat", "cfg", "cmd", "gradle", "ini", "kts", "mk", "ps1", "sh", "toml"];
const SETUP_NAMES: &[&str] = &[
    "GNUmakefile",
    "Justfile",
    "Makefile",
    "Rakefile",
    "Taskfile.yml",
    "build.rs",
    "go.mod",
    "justfile",
    "makefile",
    "noxfile.py",
    "package.json",
    "pom.xml",
    "setup.py",
];

pub fn role(path: &str) -> Role {
    let path = Path::new(path);
    if path.belongs_to_tests() {
        Role::Test
    } else if path.is_own_setup() || path.is_prose() {
        Role::Prose
    } else if is_setup(path) {
        Role::Setup
    } else if SOURCE_EXTENSIONS.contains(&path.extension) {
        Role::Source
    } else {
        Role::Data
    }
}

/// Whether a program would run or obey the file, as opposed to reading it as data.
pub fn is_code(path: &str) -> bool {
    let path = Path::new(path);
    SOURCE_EXTENSIONS.contains(&path.extension) || is_setup(path)
}

fn is_setup(path: Path) -> bool {
    SETUP_NAMES.contains(&path.name)
        || SETUP_EXTENSIONS.contains(&path.extension)
        || path.name.contains(".config.")
}
