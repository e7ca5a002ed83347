//! What part a file plays in a run of the tests, judged by its path.

use crate::impact::paths;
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
const PROSE_EXTENSIONS: &[&str] = &["adoc", "md", "rst"];

pub fn role(path: &str) -> Role {
    let name = paths::split(path).1;
    let (extension, reviewed) = (extension(name), Path::new(path));
    if reviewed.belongs_to_tests() {
        Role::Test
    } else if reviewed.is_own_setup() || PROSE_EXTENSIONS.contains(&extension) {
        Role::Prose
    } else if is_setup(name) {
        Role::Setup
    } else if SOURCE_EXTENSIONS.contains(&extension) {
        Role::Source
    } else {
        Role::Data
    }
}

/// Whether a program would run or obey the file, as opposed to reading it as data.
pub fn is_code(path: &str) -> bool {
    let name = paths::split(path).1;
    SOURCE_EXTENSIONS.contains(&extension(name)) || is_setup(name)
}

fn is_setup(name: &str) -> bool {
    SETUP_NAMES.contains(&name)
        || SETUP_EXTENSIONS.contains(&extension(name))
        || name.contains(".config.")
}

fn extension(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(_, extension)| extension)
}
