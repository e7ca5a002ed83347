//! Everything that a command shows, as one text for a snapshot.

use std::path::MAIN_SEPARATOR;

use crate::support::{Ran, Repo};

impl Repo {
    /// The command line, its stdout, its stderr and its exit status. The repository's folder is
    /// shown as `$ROOT`, and the id of any commit as `$COMMIT`.
    pub fn transcript(&self, args: &[&str]) -> String {
        let Ran { status, stdout, stderr } = self.run(args);
        let line = shlex::try_join(args.iter().copied()).unwrap();
        let mut text = format!("$ pcl {line}\n{stdout}");
        if !stderr.is_empty() {
            text += &format!("[stderr]\n{stderr}");
        }
        text += &format!("[exit status: {}]\n", status.expect("a signal ended the command"));
        // A commit's id depends on when the test ran.
        let commits = Ran::from(self.program("git").args(["rev-list", "--all"]).output().unwrap());
        for commit in commits.stdout.lines() {
            for length in (7..=commit.len()).rev() {
                text = text.replace(&commit[..length], "$COMMIT");
            }
        }
        let text = text.replace(self.root.to_str().unwrap(), "$ROOT");
        text.split_inclusive(char::is_whitespace).map(with_slashes_below_root).collect()
    }
}

fn with_slashes_below_root(word: &str) -> String {
    if word.contains("$ROOT") { word.replace(MAIN_SEPARATOR, "/") } else { word.into() }
}
