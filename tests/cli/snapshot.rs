//! Everything that a command shows, as one text for a snapshot.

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
        text.replace(self.root.to_str().unwrap(), "$ROOT")
    }
}
