//! Recognises the commands that check code or write files, by the program that really runs.

use std::path::{Path, PathBuf};

use pcl_component::wit::sessions::CheckKind::{self, Build, Lint, Test, Types};
use pcl_component::wit::sessions::Outcome;

use super::shell::{self, Joint, Step};

/// Words that run the command after them.
const WRAPPERS: &[&str] = &[
    "sudo", "env", "time", "nice", "timeout", "exec", "xvfb-run", "npx", "bunx", "uvx", "python",
    "python3", "py", "do", "then", "else", "{",
];
/// Programs that run another one after `run`, `exec` or `dlx`.
const LAUNCHERS: &[&str] =
    &["uv", "poetry", "pipenv", "pdm", "hatch", "pixi", "bundle", "coverage"];
/// Programs whose first argument names a task.
const TASK_RUNNERS: &[&str] = &[
    "cargo",
    "go",
    "dotnet",
    "swift",
    "zig",
    "mix",
    "deno",
    "dart",
    "flutter",
    "bazel",
    "sbt",
    "rake",
    "rails",
    "composer",
    "turbo",
    "nx",
    "next",
    "vite",
    "playwright",
    "manage.py",
    "artisan",
];
/// Programs that take any number of tasks.
const BUILD_TOOLS: &[&str] = &["make", "just", "task", "mvn", "mvnw", "gradle", "gradlew", "ninja"];
/// Options whose value is the next word.
const OPTIONS_WITH_VALUE: &[&str] =
    &["-C", "-F", "--filter", "--prefix", "--dir", "--cwd", "--workspace", "--with", "--project"];
/// `sh -c` inside `sh -c`, and no deeper.
const DEEPEST_SHELL: u8 = 3;

#[derive(Default)]
pub struct Effects {
    pub writes: bool,
    /// The strongest check after the last write.
    pub check: Option<FoundCheck>,
}

#[derive(Clone, Copy)]
pub struct FoundCheck {
    pub kind: CheckKind,
    /// A pipe or a later command decides the exit status.
    pub status_is_hidden: bool,
}

pub fn effects(steps: &[Step], is_ours: &dyn Fn(&Path) -> bool) -> Effects {
    // What a variable or `~` stands for is not known, so such a path is not claimed.
    let is_known =
        |path: &Path| path.iter().all(|part| !part.to_string_lossy().starts_with(['$', '~']));
    effects_within(steps, &|path| is_known(path) && is_ours(path), DEEPEST_SHELL)
}

fn effects_within(steps: &[Step], is_ours: &dyn Fn(&Path) -> bool, depth: u8) -> Effects {
    let mut effects = Effects::default();
    let mut folder = PathBuf::new();
    for (step, is_hidden) in steps.iter().zip(hidden_statuses(steps)) {
        let words: Vec<_> = step.words.iter().map(String::as_str).collect();
        let Some((program, arguments)) = unwrapped(&words) else { continue };
        if let ("cd", [target]) = (program, arguments) {
            folder.push(target);
        }
        let is_ours = &|path: &Path| is_ours(&folder.join(path));
        let own = match (program, arguments) {
            (_, [.., option, script]) if depth > 0 && runs_script(program, option) => {
                effects_within(&shell::steps(script), is_ours, depth - 1)
            }
            _ => Effects {
                writes: writes(program, arguments, step, is_ours),
                check: kind(program, arguments)
                    .map(|kind| FoundCheck { kind, status_is_hidden: false }),
            },
        };
        if own.writes {
            effects = Effects { writes: true, check: None };
        }
        let Some(mut check) = own.check else { continue };
        if effects.check.is_none_or(|earlier| earlier.kind as u8 <= check.kind as u8) {
            check.status_is_hidden |= is_hidden;
            effects.check = Some(check);
        }
    }
    effects
}

/// Whether this is a shell, and the option by which it takes a script, as in `bash -lc`.
fn runs_script(program: &str, option: &str) -> bool {
    let is_shell = matches!(program, "sh" | "bash" | "zsh" | "pwsh" | "powershell");
    is_shell && (option.ends_with('c') || option == "-Command")
}

/// For each step, whether the script can succeed although that step fails.
fn hidden_statuses(steps: &[Step]) -> Vec<bool> {
    let is_set = |step: &&Step| step.words.first().is_some_and(|word| word == "set");
    let options = || steps.iter().filter(is_set).flat_map(|step| &step.words);
    let pipes_fail = options().any(|option| option == "pipefail");
    let errors_exit = options().any(|option| option.starts_with("-e"));

    let mut hidden = vec![false; steps.len()];
    // The steps are read from the last, since a later one decides what an earlier status is worth.
    let (mut is_followed, mut is_overridden) = (false, false);
    for (step, hidden) in steps.iter().zip(&mut hidden).rev() {
        let is_piped = step.then == Joint::Pipe && !pipes_fail;
        is_overridden |= match step.then {
            Joint::Or | Joint::Background => true,
            Joint::Next => is_followed && !errors_exit,
            // A pipe after a closing bracket takes the whole group.
            Joint::Pipe => is_piped && step.words.is_empty(),
            Joint::And => false,
        };
        *hidden = is_overridden || is_piped;
        is_followed |= !step.words.is_empty();
    }
    hidden
}

/// The program that a command ends up running, and its arguments.
fn unwrapped<'a>(mut words: &'a [&'a str]) -> Option<(&'a str, &'a [&'a str])> {
    loop {
        let (first, rest) = words.split_first()?;
        let file = first.rsplit(['/', '\\']).next().unwrap_or(first);
        let program = file.trim_end_matches(".exe").trim_end_matches(".cmd");
        let program = program.split_once('@').map_or(program, |(name, _version)| name);
        // Such as `CI=1`, or the seconds after `timeout`.
        let is_setting = first.contains('=') || first.starts_with(|c: char| c.is_ascii_digit());
        let is_wrapper = WRAPPERS.contains(&program) || program.starts_with("python3.");
        let is_launcher = LAUNCHERS.contains(&program) || is_package_manager(program);
        words = match operands(rest) {
            rest if is_setting || is_wrapper => rest,
            ["exec" | "dlx", rest @ ..] if is_launcher => operands(rest),
            ["run", rest @ ..] if LAUNCHERS.contains(&program) => operands(rest),
            _ => return Some((program, rest)),
        };
    }
}

/// `words` from the first that is not an option.
fn operands<'a>(mut words: &'a [&'a str]) -> &'a [&'a str] {
    loop {
        words = match words {
            [option, _, rest @ ..] if OPTIONS_WITH_VALUE.contains(option) => rest,
            [option, rest @ ..] if option.starts_with(['-', '+']) => rest,
            _ => return words,
        };
    }
}

fn is_package_manager(program: &str) -> bool {
    matches!(program, "npm" | "pnpm" | "yarn" | "bun")
}

fn kind(program: &str, arguments: &[&str]) -> Option<CheckKind> {
    let has = |word| arguments.contains(&word);
    if ["--help", "--version", "--init", "--watch", "--collect-only", "--list"].into_iter().any(has)
    {
        return None;
    }
    match (program, operands(arguments)) {
        ("git", ["diff", ..]) | ("cargo", ["fmt", ..]) | ("ruff", ["format", ..]) => {
            has("--check").then_some(Lint)
        }
        ("prettier" | "black", _) => has("--check").then_some(Lint),
        ("node", _) => has("--test").then_some(Test),
        ("cargo", ["check", ..]) => Some(Types),
        ("sh" | "bash" | "php", [script, rest @ ..]) => checker(script.rsplit('/').next()?, rest),
        (_, operands) if is_package_manager(program) => {
            let script = operands.strip_prefix(&["run"]).map_or(operands, self::operands);
            let (name, rest) = script.split_first()?;
            task(name).or_else(|| checker(name, rest))
        }
        ("make" | "ninja", []) => Some(Build),
        _ if BUILD_TOOLS.contains(&program) => {
            let tasks = arguments.iter().filter_map(|it| task(it.rsplit(':').next()?));
            tasks.max_by_key(|kind| *kind as u8)
        }
        _ => checker(program, arguments),
    }
}

fn checker(program: &str, arguments: &[&str]) -> Option<CheckKind> {
    match program {
        "pytest" | "unittest" | "tox" | "nox" | "jest" | "vitest" | "mocha" | "ava" | "rspec"
        | "phpunit" | "pest" | "ctest" | "bats" => Some(Test),
        "tsc" | "vue-tsc" | "mypy" | "pyright" | "phpstan" => Some(Types),
        "eslint" | "oxlint" | "biome" | "stylelint" | "ruff" | "flake8" | "pylint" | "rubocop"
        | "golangci-lint" | "shellcheck" | "pre-commit" => Some(Lint),
        _ if TASK_RUNNERS.contains(&program) => task(operands(arguments).first()?),
        _ => {
            let script = program.strip_suffix(".sh").or(program.strip_suffix(".py"))?;
            task(script.trim_start_matches("run").trim_start_matches(['-', '_']))
        }
    }
}

/// The kind of check that a task's name promises, such as `test:unit` or `type-check`.
fn task(name: &str) -> Option<CheckKind> {
    match name.split([':', '-', '_']).next()? {
        _ if name.contains("watch") => None,
        "test" | "tests" | "nextest" | "spec" | "e2e" | "verify" => Some(Test),
        "typecheck" | "type" | "types" => Some(Types),
        "build" | "compile" | "assemble" => Some(Build),
        "lint" | "check" | "clippy" | "vet" | "analyze" => Some(Lint),
        _ => None,
    }
}

fn writes(program: &str, arguments: &[&str], step: &Step, is_ours: &dyn Fn(&Path) -> bool) -> bool {
    let is_ours = |path: &str| is_ours(Path::new(path));
    let to_our_file = || arguments.last().is_some_and(|path| is_ours(path));
    match program {
        "cat" | "echo" | "printf" => step.outputs.iter().any(|path| is_ours(path)),
        "tee" => step.has_here_document && to_our_file(),
        "sed" | "perl" => {
            let in_place = ["-i", "-pi", "-Ei", "-0pi", "--in-place"];
            arguments.iter().any(|it| in_place.iter().any(|flag| it.starts_with(flag)))
                && to_our_file()
        }
        "git" => arguments.first() == Some(&"apply") && !arguments.contains(&"--check"),
        "apply_patch" | "patch" => true,
        _ => false,
    }
}

/// The result that a check's own summary states, for when its exit status is not known.
pub fn printed_result(output: &str) -> Outcome {
    const FAILED: &[&str] =
        &["FAILED", "FAIL\t", "FAIL ", "error TS", "error[E", "could not compile", "BUILD FAILURE"];
    const PASSED: &[&str] =
        &["test result: ok", "All checks passed", "Success: no issues", "BUILD SUCCESS", "\nOK\n"];
    let counts_some = |label: &&str| has_nonzero_count(output, label);
    let says = |marks: &[&str]| marks.iter().any(|mark| output.contains(mark));
    if says(FAILED) || [" failed", " failing", " error"].iter().any(counts_some) {
        Outcome::Failed
    } else if says(PASSED) || [" passed", " passing"].iter().any(counts_some) {
        Outcome::Passed
    } else {
        Outcome::Unknown
    }
}

/// Whether a number other than 0 comes directly before `label` somewhere in `output`.
fn has_nonzero_count(output: &str, label: &str) -> bool {
    output.match_indices(label).any(|(at, _)| {
        let mut digits = output[..at].bytes().rev().take_while(u8::is_ascii_digit);
        digits.any(|digit| digit != b'0')
    })
}

#[cfg(test)]
mod tests;
