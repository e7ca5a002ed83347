//! Which settings of a file bear on what a run of the tests proves. Most do not: a new version, a
//! new dependency or another build step is no finding.

use std::collections::BTreeSet;

use super::purpose::{LINTERS, is_checked};
use super::{Purpose, Versions, has_key, key, last_key, written};
use crate::review::commands::{self, is_disarming, runs_tests};
use crate::wit::review::Setting;

/// Scripts that call scripts are followed this far.
const MOST_SCRIPT_LEVELS: usize = 4;
/// Keys that change how a run looks, how long it may take or where it finds modules.
const HARMLESS_KEYS: &[&str] = &[
    "markers",
    "verbose",
    "color",
    "log_cli",
    "log_cli_level",
    "log_level",
    "minversion",
    "junit_family",
    "pythonpath",
    "timeout",
    "$schema",
    "asyncio_mode",
    "optimizeDeps",
];
/// Parts of keys and flags that choose which tests run or what counts as passing, in lower case.
const SELECTING: &[&str] = &[
    "ignore",
    "exclude",
    "include",
    "deselect",
    "skip",
    "filter",
    "pattern",
    "testpaths",
    "testmatch",
    "testregex",
    "python_",
    "norecurse",
    "grep",
    "passwithnotests",
    "-k",
    "-m ",
    "--tag",
    "roots",
    "--example",
    "threshold",
];
/// The same for keys that a JavaScript runner has, and that matter once they were set.
const JAVASCRIPT_KEYS: &[&str] = &[
    "files",
    "spec",
    "testdir",
    "projects",
    "retry",
    "retries",
    "runner",
    "modulenamemapper",
    "update",
];
const CARGO_SWITCHES: &[&str] =
    &["test", "doctest", "harness", "autotests", "debug-assertions", "overflow-checks"];
const MAVEN_PROPERTIES: &[&str] =
    &["skipTests", "maven.test", "testFailureIgnore", "testSourceDirectory", "skipITs"];
const SUREFIRE_WORDS: &[&str] = &["skip", "clude", "groups", "Groups", "test=", "Ignore"];
const GRADLE_TEST_TASKS: &[&str] =
    &["test {", "test.", "<Test>", "(Test)", "tasks.test", "\"test\"", "'test'"];
const GRADLE_WORDS: &[&str] = &[
    "exclude",
    "include",
    "ignoreFailures",
    "enabled",
    "onlyIf",
    "useJUnit",
    "useTestNG",
    "srcDir",
    "dryRun",
];
const RAKE_WORDS: &[&str] = &[
    "pattern",
    "test_files",
    "rspec_opts",
    "fail_on_error",
    "task default",
    "task :default",
    "task :test",
    "task :spec",
];
/// Files that a runner obeys, and that a review cannot see once git ignores them.
const RUNNER_FILES: &[&str] =
    &["conftest", "pytest.ini", "sitecustomize", "jest.config", "vitest.config"];

#[derive(Clone, Copy, PartialEq)]
pub enum Edit {
    Added,
    Removed,
}

pub struct Relevance<'a> {
    file: &'a Versions<'a>,
    /// The scripts, targets and variables that the checks or `test` lead to.
    reached: BTreeSet<&'a str>,
    /// The keys that have lost a value.
    rewritten: BTreeSet<&'a [String]>,
    had_runner_settings: bool,
}

impl<'a> Relevance<'a> {
    pub fn new(file: &'a Versions<'a>, removed: &[&'a Setting]) -> Self {
        let mut relevance = Self {
            file,
            reached: reached_names(file),
            rewritten: removed.iter().map(|setting| &setting.keys[..]).collect(),
            had_runner_settings: false,
        };
        relevance.had_runner_settings =
            file.before.iter().any(|it| relevance.is_runner_setting(it));
        relevance
    }

    pub fn matters(&self, setting: &Setting, edit: Edit) -> bool {
        if self.is_runner_setting(setting) {
            return self.changes_a_run(setting);
        }
        let is_added = edit == Edit::Added;
        match self.file.purpose {
            Purpose::Package => {
                key(setting, 0) == "scripts" && self.changes_a_script(setting, edit)
            }
            Purpose::CargoConfig => {
                let is_alias =
                    has_key(setting, "alias") && self.reached.contains(last_key(setting));
                is_alias || last_key(setting) == "runner"
            }
            Purpose::Gitignore => is_added && mentions(setting, RUNNER_FILES),
            // A new project or workflow takes nothing from those that were there.
            _ if self.file.is_new => false,
            Purpose::Cargo => matters_to_cargo(setting, edit),
            Purpose::Maven => matters_to_maven(setting, edit),
            Purpose::Gradle => matters_to_gradle(setting),
            Purpose::Dotnet => is_added && self.matters_to_dotnet(setting),
            Purpose::Make => self.changes_a_script(setting, edit),
            Purpose::Rake => mentions(setting, RAKE_WORDS),
            Purpose::Ci => self.matters_to_ci(setting, edit),
            Purpose::Script => true,
            Purpose::Runner
            | Purpose::JavascriptRunner
            | Purpose::Shared
            | Purpose::ForeignTest => false,
        }
    }

    fn is_runner_setting(&self, setting: &Setting) -> bool {
        let section = key(setting, usize::from(key(setting, 0) == "tool"));
        match (self.file.purpose, section) {
            (Purpose::Runner | Purpose::JavascriptRunner, _) => true,
            (Purpose::Package, "jest" | "mocha" | "ava") => true,
            (Purpose::Shared, "pytest" | "tool:pytest" | "test") => true,
            (Purpose::Shared, "testenv" | "tox") => {
                has_key(setting, "commands") || has_key(setting, "ignore_outcome")
            }
            (Purpose::Shared, _) => {
                has_key(setting, "fail_under")
                    || (LINTERS.contains(&section) && is_checked(section, self.file.commands))
            }
            _ => false,
        }
    }

    fn changes_a_run(&self, setting: &Setting) -> bool {
        let is_about_coverage =
            setting.keys.iter().any(|key| key.to_ascii_lowercase().contains("coverage"));
        let keys = setting.keys.join(" ").to_ascii_lowercase();
        if is_about_coverage {
            return keys.contains("threshold") || keys.contains("fail_under");
        }
        if HARMLESS_KEYS.iter().any(|harmless| has_key(setting, harmless)) {
            return false;
        }
        let selects = |text: &str| SELECTING.iter().any(|word| text.contains(word));
        let is_javascript =
            matches!(self.file.purpose, Purpose::JavascriptRunner | Purpose::Package)
                || key(setting, 0) == "test";
        if is_javascript {
            let last = last_key(setting).to_ascii_lowercase();
            let is_about_modules =
                keys.contains("transform") || keys.contains("deps") || keys.contains("watch");
            return !is_about_modules
                && (selects(&last)
                    || (self.had_runner_settings && JAVASCRIPT_KEYS.contains(&last.as_str())));
        }
        // Where a project first configures its runner, only what leaves tests out is news.
        let text = written(setting).to_ascii_lowercase();
        self.had_runner_settings || selects(&text) || is_disarming(&text)
    }

    /// A step that is only added to a script or target is no finding, unless it can end it.
    fn changes_a_script(&self, setting: &Setting, edit: Edit) -> bool {
        let name = last_key(setting);
        if name == ".IGNORE" {
            return edit == Edit::Added;
        }
        let is_hook = self.file.purpose == Purpose::Package
            && (name.starts_with("pre") || name.starts_with("post"));
        let may_end_it = is_disarming(&setting.value) || setting.value.contains("exit 0");
        let was_there = self.rewritten.contains(&setting.keys[..]);
        self.reached.contains(name) && !self.file.is_new && (was_there || is_hook || may_end_it)
    }

    fn matters_to_dotnet(&self, setting: &Setting) -> bool {
        let is_test_project = self.file.path.whole.to_ascii_lowercase().contains("test");
        match last_key(setting) {
            "VSTestTestCaseFilter" | "TestCaseFilter" => true,
            "IsTestProject" | "EnableDefaultCompileItems" => {
                is_test_project && setting.value == "false"
            }
            "Remove" => is_test_project && has_key(setting, "Compile"),
            _ => false,
        }
    }

    fn matters_to_ci(&self, setting: &Setting, edit: Edit) -> bool {
        let Versions { before, after, .. } = self.file;
        // Steps are often renamed and reordered, so a command counts as kept wherever it now is.
        let has = |version: &[Setting], command: &Setting| {
            version.iter().any(|it| it.value == command.value)
        };
        if is_test_command(setting) {
            let replaces_one = || {
                before
                    .iter()
                    .any(|old| old.keys == setting.keys && is_test_command(old) && !has(after, old))
            };
            return match edit {
                Edit::Removed => !has(after, setting),
                Edit::Added => !has(before, setting) && replaces_one(),
            };
        }
        let Some((last, owner)) = setting.keys.split_last().filter(|_| edit == Edit::Added) else {
            return false;
        };
        let spares_the_job = match last.as_str() {
            "continue-on-error" | "allow_failure" => setting.value != "false",
            "if" => setting.value.contains("false") && !setting.value.contains('='),
            "when" => matches!(setting.value.as_str(), "never" | "manual"),
            _ => false,
        };
        spares_the_job
            && after
                .iter()
                .any(|it| it.keys.starts_with(owner) && is_test_command(it) && has(before, it))
    }
}

fn is_test_command(setting: &Setting) -> bool {
    matches!(last_key(setting), "run" | "script" | "command") && runs_tests(&setting.value)
}

fn matters_to_cargo(setting: &Setting, edit: Edit) -> bool {
    match (edit, key(setting, 0), last_key(setting)) {
        (Edit::Added, "workspace", "exclude" | "default-members") => true,
        (Edit::Removed, "workspace", "members" | "default-members") => true,
        (Edit::Added, "test", "required-features") => true,
        (Edit::Added, _, switch) => {
            let is_for_tests = !has_key(setting, "bench") && !has_key(setting, "release");
            is_for_tests && CARGO_SWITCHES.contains(&switch) && setting.value == "false"
        }
        (Edit::Removed, _, _) => false,
    }
}

fn matters_to_maven(setting: &Setting, edit: Edit) -> bool {
    let is_runners =
        setting.keys.iter().any(|key| key.contains("surefire") || key.contains("failsafe"));
    let selects =
        is_runners && has_key(setting, "configuration") && mentions(setting, SUREFIRE_WORDS);
    selects
        || mentions(setting, MAVEN_PROPERTIES)
        || (edit == Edit::Removed && last_key(setting) == "module")
}

fn matters_to_gradle(setting: &Setting) -> bool {
    let mut lines = setting.keys.iter().chain([&setting.value]);
    let is_about_tests = lines.any(|line| GRADLE_TEST_TASKS.iter().any(|task| line.contains(task)));
    is_about_tests
        && !has_key(setting, "dependencies {")
        && GRADLE_WORDS.iter().any(|word| setting.value.contains(word))
}

fn mentions(setting: &Setting, words: &[&str]) -> bool {
    let text = written(setting);
    words.iter().any(|word| text.contains(word))
}

fn reached_names<'a>(file: &'a Versions) -> BTreeSet<&'a str> {
    let mut reached: BTreeSet<&str> =
        file.commands.iter().flat_map(|command| commands::words(command)).collect();
    reached.extend(["test", "tests", "check"]);
    let is_script =
        |setting: &&Setting| file.purpose == Purpose::Make || key(setting, 0) == "scripts";
    for _ in 0..MOST_SCRIPT_LEVELS {
        // `run-s test:*` runs every script whose name starts so.
        let prefixes: Vec<&str> = reached
            .iter()
            .filter_map(|word| word.strip_suffix('*'))
            .filter(|it| it.len() > 1)
            .collect();
        for script in file.before.iter().chain(file.after).filter(is_script) {
            let name = last_key(script);
            let hooked = name.strip_prefix("pre").or(name.strip_prefix("post"));
            if hooked.is_some_and(|it| reached.contains(it))
                || prefixes.iter().any(|it| name.starts_with(it))
            {
                reached.insert(name);
            }
            if reached.contains(name) {
                let words =
                    commands::words(&script.value).map(|word| word.trim_matches(['$', '{', '}']));
                // How the product is built is part of the product.
                reached.extend(
                    words.filter(|word| !word.starts_with("build") && !word.starts_with("clean")),
                );
            }
        }
    }
    reached
}
