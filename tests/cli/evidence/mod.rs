use crate::support::Repo;

mod add;
mod drift;
// Windows gives no change time, which these depend on.
#[cfg(unix)]
mod large;
mod links;

pub const COPY: &str = ".project-loop/evidence/adhoc-files/e-0001/01-out.txt";
pub const MANIFEST: &str = ".project-loop/evidence/adhoc/e-0001-adhoc-v0.json";

/// The arguments that record `file`, followed by `more`.
pub fn adding<'a>(file: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    [&["evidence", "add", "--file", file, "--summary", "Tests pass"], more].concat()
}

/// A project whose T-0001 is supported by E-0001, a copy of `out.txt`.
pub fn with_copy() -> Repo {
    let repo = Repo::project();
    repo.write("out.txt", "3 passed\n");
    repo.json(&adding("out.txt", &["--copy", "--task", "T-0001"]));
    repo
}
