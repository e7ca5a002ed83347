//! `go test`, for one package.

use super::run::{Run, Selection};
use super::script::Call;
use super::test_file::{TestFile, relative_to};
use crate::impact::paths;
use crate::shell;

/// The usual options that take no value.
const SWITCHES: [&str; 5] = ["-v", "-race", "-short", "-cover", "-failfast"];
/// Tags that the toolchain sets itself. Setting one by hand breaks the standard library's build.
const BUILT_IN_TAGS: &str = "aix android darwin dragonfly freebsd hurd illumos ios js linux nacl \
    netbsd openbsd plan9 solaris unix wasip1 windows zos 386 amd64 arm arm64 loong64 mips mips64 \
    mips64le mipsle ppc64 ppc64le riscv64 s390x wasm asan cgo gc gccgo ignore msan race";

pub fn run(file: &TestFile, call: Option<&Call>) -> Option<Run> {
    let module = file.nearest("go.mod")?;
    let (program, start) = call.map_or(("go test".into(), ""), |it| (it.program(), &it.folder));
    if call.is_some_and(|call| call.has_argument(|it| it == "-C" || it.starts_with("-C="))) {
        return None;
    }
    // A module further down is no part of the one above it.
    let folder = if module.folder.len() > start.len() { module.folder } else { start };
    let package = match paths::split(relative_to(folder, file.path())?).0 {
        "" => ".".into(),
        below => format!("./{below}"),
    };

    let mut options = call.map_or(vec![], |call| call.options(&SWITCHES));
    options.retain(|option| !option.ends_with("/..."));
    let tags = build_tags(file.directives());
    if !tags.is_empty() && !options.iter().any(|option| option.starts_with("-tags")) {
        options.push(format!("-tags {}", shell::word(&tags.join(","))));
    }
    let run = Run::only(program, Selection::GoPackages, &package).with_options(options);
    Some(run.in_folder(relative_to(start, folder)?))
}

/// The project's own tags that a file asks for. Without them its tests are silently left out.
fn build_tags(directives: &str) -> Vec<&str> {
    let constraint = directives.lines().find_map(|line| line.strip_prefix("//go:build"));
    let constraint = constraint.filter(|it| !it.contains("!(")).unwrap_or_default();
    let is_own = |tag: &&str| {
        let is_built_in = BUILT_IN_TAGS.split(' ').any(|known| known == *tag) || tag.contains('.');
        !tag.is_empty() && !tag.starts_with('!') && !is_built_in
    };
    constraint.split([' ', '(', ')', '&', '|', '\r']).filter(is_own).collect()
}
