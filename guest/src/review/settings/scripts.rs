//! Which of a project's files are scripts that its checks run.

use crate::review::commands;
use crate::review::paths::Path;
use crate::shell;

/// Words that may stand before a script, in lower case and without a version or `.exe`.
#[rustfmt::skip]
const LAUNCHERS: &[&str] = &[
    // Interpreters.
    "bash", "node", "perl", "py", "python", "ruby", "sh", "zsh",
    // Programs that start another.
    "bundle", "env", "exec", "pdm", "pipenv", "poetry", "run", "time", "uv",
    // Windows, with the value of `-ExecutionPolicy`.
    "bypass", "call", "cmd", "powershell", "pwsh",
];

/// Whether a check runs it, or its name says that it runs the tests.
pub fn is_script(path: Path, commands: &[String]) -> bool {
    if matches!(path.stem.replace(['-', '_'], "").as_str(), "runtests" | "runtest" | "noxfile") {
        return true;
    }
    let is_test = path.is_test_code() || path.is_foreign_test();
    !is_test && commands.iter().any(|command| command.contains(path.name) && runs(command, path))
}

/// A path that a command only reads, such as the code that it lints, is no script.
fn runs(command: &str, path: Path) -> bool {
    let mut folder = String::new();
    for step in command.replace('\\', "/").split(['&', '|', ';', '\n']) {
        let words = plain_words(step);
        if let ["cd", target] = words[..] {
            folder = shell::resolve(&folder, target).unwrap_or_default();
            continue;
        }
        for word in words {
            // The last `cd` may have been in a subshell that has ended.
            let leads_to_it = |start| shell::resolve(start, word).as_deref() == Some(path.whole);
            if leads_to_it(&folder) || leads_to_it("") {
                return true;
            }
            if !is_launcher(word) {
                break;
            }
        }
    }
    false
}

/// Those that set no variable and are no option, in either shell's style.
fn plain_words(step: &str) -> Vec<&str> {
    let is_option =
        |word: &str| word.starts_with('-') || (word.starts_with('/') && word.len() == 2);
    let written = step.split_whitespace().filter(|word| !shell::is_assignment(word));
    written.flat_map(commands::words).filter(|word| !is_option(word)).collect()
}

fn is_launcher(word: &str) -> bool {
    let name = Path::new(word).name.to_ascii_lowercase();
    let is_in_version = |c: char| c.is_ascii_digit() || c == '.';
    LAUNCHERS.contains(&name.trim_end_matches(".exe").trim_end_matches(is_in_version))
}
