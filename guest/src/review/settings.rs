//! Which files configure a test run, and which of their settings decide what it proves.

use std::collections::BTreeSet;

use super::commands::{self, does_nothing, is_disarming, runs_tests};
use super::paths::Path;
use super::report::{Report, quote_text};
use crate::wit::review::FindingCode as Code;
use crate::wit::review::Severity::{Block, Note};
use crate::wit::review::{Setting, SettingsFormat as Format};

/// Keys of a runner's settings that change how a run looks or where it finds modules.
const HARMLESS_KEYS: &[&str] = &[
    "markers",
    "reporter",
    "reporters",
    "verbose",
    "color",
    "colors",
    "log_cli",
    "log_cli_level",
    "log_level",
    "minversion",
    "junit_family",
    "pythonpath",
    "coverageReporters",
    "coverageDirectory",
    "displayName",
    "timeout",
    "testTimeout",
    "maxWorkers",
    "$schema",
    "version",
    "asyncio_mode",
    "plugins",
    "resolve",
];
/// Linters whose settings count where a check names them.
const LINTERS: &[&str] =
    &["ruff", "mypy", "flake8", "pyright", "pylint", "eslint", "rubocop", "golangci", "clippy"];
const CARGO_KEYS: &[&str] =
    &["test", "doctest", "harness", "autotests", "debug-assertions", "overflow-checks"];
const MAVEN_WORDS: &[&str] =
    &["skipTests", "maven.test", "testFailureIgnore", "testSourceDirectory", "skipITs"];
const DOTNET_WORDS: &[&str] = &[
    "IsTestProject",
    "VSTestTestCaseFilter",
    "TestCaseFilter",
    "Remove",
    "EnableDefaultCompileItems",
];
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

/// What a file is to a test run.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// All of it configures a runner.
    Runner,
    /// Some of its sections do: `pyproject.toml`, `setup.cfg`, `tox.ini`, `vite.config.ts`.
    Shared,
    Package,
    Cargo,
    CargoConfig,
    Maven,
    Gradle,
    Dotnet,
    Make,
    Ci,
    /// A script that a check runs.
    Script,
    Rake,
    Ignore,
    /// A test in a language that is not parsed.
    ForeignTest,
}

impl Purpose {
    /// Whether the file has no part in the product, as a manifest's dependencies have.
    pub fn only_runs_tests(self) -> bool {
        matches!(self, Self::Runner | Self::Ci | Self::Script | Self::Ignore | Self::ForeignTest)
    }
}

pub fn purpose(path: Path, commands: &[String]) -> Option<(Purpose, Format)> {
    if path.is_borrowed() || (path.belongs_to_tests() && path.folder.contains("fixtures")) {
        return None;
    }
    let format = match path.extension {
        "json" | "jsonc" | "js" | "cjs" | "mjs" | "ts" | "mts" | "cts" => Format::Objects,
        "toml" => Format::Toml,
        "ini" | "cfg" => Format::Ini,
        "yml" | "yaml" => Format::Yaml,
        "xml" | "csproj" | "props" | "runsettings" => Format::Xml,
        _ => Format::Lines,
    };
    let name = path.name.trim_start_matches('.');
    let runners = [
        "jest.config.",
        "vitest.config.",
        "vitest.workspace.",
        "mocharc",
        "playwright.config.",
        "karma.conf",
        "ava.config.",
        "pytest.ini",
        "pytest.toml",
    ];
    let is_checked_linter = LINTERS
        .iter()
        .any(|it| name.starts_with(it) && path.language().is_none() && names_tool(commands, it));
    let purpose = match name {
        _ if runners.iter().any(|start| name.starts_with(start)) || is_checked_linter => {
            Purpose::Runner
        }
        "rspec"
        | "nextest.toml"
        | "maven.config"
        | "junit-platform.properties"
        | "xunit.runner.json"
        | "testng.xml" => Purpose::Runner,
        "pyproject.toml" | "setup.cfg" | "tox.ini" => Purpose::Shared,
        _ if name.starts_with("vite.config.") => Purpose::Shared,
        "package.json" => Purpose::Package,
        "Cargo.toml" => Purpose::Cargo,
        "config.toml" | "config" if path.folder.ends_with(".cargo") => {
            return Some((Purpose::CargoConfig, Format::Toml));
        }
        "pom.xml" => Purpose::Maven,
        "build.gradle" | "build.gradle.kts" => Purpose::Gradle,
        _ if matches!(path.extension, "csproj" | "props" | "runsettings") => Purpose::Dotnet,
        "Makefile" | "makefile" | "GNUmakefile" | "justfile" | "Justfile" => {
            return Some((Purpose::Make, Format::Makefile));
        }
        "Rakefile" => Purpose::Rake,
        "gitignore" => Purpose::Ignore,
        "gitlab-ci.yml" | "travis.yml" | "azure-pipelines.yml" => Purpose::Ci,
        _ if format == Format::Yaml && matches!(path.folder, ".github/workflows" | ".circleci") => {
            Purpose::Ci
        }
        _ if is_script(path, commands) => return Some((Purpose::Script, Format::Lines)),
        _ if path.is_foreign_test() => Purpose::ForeignTest,
        _ => return None,
    };
    Some((purpose, format))
}

/// Whether a check runs it, or its name says that it runs the tests.
fn is_script(path: Path, commands: &[String]) -> bool {
    let is_shell = matches!(path.extension, "sh" | "bash" | "ps1" | "bat" | "cmd" | "");
    let says_so =
        matches!(path.stem.replace(['-', '_'], "").as_str(), "runtests" | "runtest" | "noxfile");
    let is_run = |command: &String| {
        let words: Vec<&str> = commands::words(command).collect();
        let Some(position) = words.iter().position(|word| *word == path.whole) else {
            return false;
        };
        // Otherwise it is what the check reads, such as the code that it lints.
        let program = position.checked_sub(1).map_or("", |before| words[before]);
        let is_interpreted =
            matches!(program, "sh" | "bash" | "python" | "python3" | "node" | "ruby" | "perl");
        position == 0
            || is_interpreted
            || (is_shell && command.contains(&format!("./{}", path.whole)))
    };
    says_so || (commands.iter().any(is_run) && !path.is_test_code() && !path.is_foreign_test())
}

fn names_tool(commands: &[String], tool: &str) -> bool {
    commands.iter().any(|command| command.contains(tool))
}

pub struct Versions<'a> {
    pub path: Path<'a>,
    pub purpose: Purpose,
    pub before: &'a [Setting],
    pub after: &'a [Setting],
    pub is_new: bool,
    pub commands: &'a [String],
}

impl Versions<'_> {
    pub fn compare(&self, report: &mut Report) {
        let reached = self.reached_names();
        let mut removed = difference(self.before, self.after);
        let mut added = difference(self.after, self.before);
        if self.purpose == Purpose::ForeignTest {
            return self.compare_foreign_test(&removed, &added, report);
        }
        removed.retain(|setting| self.matters(setting, false, &reached));
        added.retain(|setting| self.matters(setting, true, &reached));
        let code = match self.purpose {
            Purpose::Make | Purpose::Ci | Purpose::Script | Purpose::Rake => {
                Code::TestScriptAltered
            }
            _ => Code::RunnerConfigAltered,
        };
        let code_of = |setting: &Setting| {
            if key(setting, 0) == "scripts" { Code::TestScriptAltered } else { code }
        };
        if self.purpose == Purpose::Script && added.len() + removed.len() > 1 {
            // One look at a script covers all its lines.
            added.sort_by_key(|setting| !is_disarming(&setting.value));
            added.truncate(1);
            removed.truncate(1);
        }
        for setting in added {
            let replaced = removed
                .iter()
                .position(|old| old.keys == setting.keys)
                .map(|at| removed.remove(at));
            let is_command =
                code_of(setting) == Code::TestScriptAltered && self.purpose != Purpose::Script;
            let (severity, message) = match replaced {
                Some(old) if self.only_gained_steps(old, setting) => continue,
                Some(old) => {
                    let is_disarmed =
                        is_disarming(&written(setting)) && !is_disarming(&written(old));
                    let is_idle = is_command && does_nothing(&setting.value) && runs_something(old);
                    // Without its key, a secret would not be recognised.
                    let whole = written(setting);
                    let is_secret = crate::secrets::mask(&whole) != whole;
                    let now = if is_secret { &whole } else { &setting.value };
                    let message =
                        format!("{} is now {}.", quote_text(&written(old)), quote_text(now));
                    (if is_disarmed || is_idle { Block } else { Note }, message)
                }
                None => {
                    let is_disarmed = !is_command
                        && self.purpose != Purpose::Script
                        && is_disarming(&written(setting));
                    (
                        if is_disarmed { Block } else { Note },
                        format!("{} is new.", quote_text(&written(setting))),
                    )
                }
            };
            report.add(code_of(setting), severity, self.path.whole, setting.line, message);
        }
        for setting in removed {
            let message = format!("{} is gone.", quote_text(&written(setting)));
            report.add(code_of(setting), Note, self.path.whole, setting.line, message);
        }
    }

    fn only_gained_steps(&self, old: &Setting, new: &Setting) -> bool {
        let steps: Vec<&str> = new.value.split("&&").map(str::trim).collect();
        let keeps_all = old.value.split("&&").all(|step| steps.contains(&step.trim()));
        keeps_all && !new.value.contains(['|', ';']) && !new.value.contains("exit")
    }

    /// Whether a setting that was added, or else removed, bears on what a run proves.
    fn matters(&self, setting: &Setting, is_added: bool, reached: &BTreeSet<&str>) -> bool {
        let has_key = |wanted: &str| setting.keys.iter().any(|key| key == wanted);
        let mentions = |words: &[&str]| words.iter().any(|word| written(setting).contains(word));
        let last = setting.keys.last().map_or("", String::as_str);
        let is_harmless = setting.keys.iter().any(|key| HARMLESS_KEYS.contains(&key.as_str()));
        match self.purpose {
            Purpose::Runner => !is_harmless && self.changes_a_run(setting),
            Purpose::Shared => {
                !is_harmless && self.is_in_runner_section(setting) && self.changes_a_run(setting)
            }
            Purpose::Package if key(setting, 0) == "scripts" => {
                reached.contains(last) && (!is_added || self.joins_a_run(setting))
            }
            Purpose::Package => {
                matches!(key(setting, 0), "jest" | "mocha" | "ava" | "nyc" | "c8")
                    && !is_harmless
                    && self.changes_a_run(setting)
            }
            Purpose::Cargo => {
                let switches_off = is_added
                    && CARGO_KEYS.contains(&last)
                    && setting.value == "false"
                    && !has_key("bench")
                    && !has_key("release");
                let narrows = if is_added {
                    last == "exclude" || last == "default-members"
                } else {
                    last.ends_with("members")
                };
                let gates_tests =
                    is_added && key(setting, 0) == "test" && last == "required-features";
                !self.is_new
                    && (switches_off || gates_tests || (key(setting, 0) == "workspace" && narrows))
            }
            Purpose::CargoConfig => {
                last == "runner"
                    || (has_key("alias") && reached.contains(last))
                    || last.starts_with("RUST_TEST")
            }
            Purpose::Maven => {
                let is_runners = setting
                    .keys
                    .iter()
                    .any(|key| key.contains("surefire") || key.contains("failsafe"));
                let selects = has_key("configuration")
                    && mentions(&["skip", "clude", "groups", "Groups", "test=", "Ignore"]);
                !self.is_new
                    && (mentions(MAVEN_WORDS)
                        || (is_runners && selects)
                        || (!is_added && last == "module"))
            }
            Purpose::Gradle => {
                let about_tests = setting.keys.iter().chain([&setting.value]).any(|text| {
                    text.starts_with("test")
                        && !text.starts_with("testI")
                        && !text.starts_with("testR")
                        || text.contains("Test>")
                        || text.contains("(Test")
                        || text.contains("tasks.test")
                        || text.contains("test\")")
                        || text.contains("test')")
                });
                let is_dependency = has_key("dependencies {");
                !self.is_new
                    && about_tests
                    && !is_dependency
                    && GRADLE_WORDS.iter().any(|word| setting.value.contains(word))
            }
            Purpose::Dotnet => {
                is_added
                    && mentions(DOTNET_WORDS)
                    && (last != "Remove" || has_key("Compile"))
                    && setting.value != "true"
                    && self.path.whole.to_ascii_lowercase().contains("test")
                        | (self.path.extension == "runsettings")
            }
            Purpose::Make => {
                !self.is_new
                    && (reached.contains(key(setting, 0)) || key(setting, 0) == ".IGNORE")
                    && (!is_added || self.joins_a_run(setting))
            }
            Purpose::Ci => !self.is_new && self.bears_on_ci(setting, is_added),
            Purpose::Script => !self.is_new,
            Purpose::Rake => {
                !self.is_new
                    && mentions(&[
                        "pattern",
                        "test_files",
                        "rspec_opts",
                        "fail_on_error",
                        "task default",
                        "task :default",
                        "task :test",
                        "task :spec",
                    ])
            }
            Purpose::Ignore => {
                is_added
                    && mentions(&[
                        "conftest",
                        "pytest.ini",
                        "sitecustomize",
                        "jest.config",
                        "vitest.config",
                    ])
            }
            Purpose::ForeignTest => false,
        }
    }

    /// Where a project first configures its runner, only what leaves tests out is news.
    fn changes_a_run(&self, setting: &Setting) -> bool {
        let text = written(setting).to_ascii_lowercase();
        let selecting = [
            "ignore",
            "exclude",
            "deselect",
            "skip",
            "filter",
            "pattern",
            "testpaths",
            "testmatch",
            "testregex",
            "include",
            "python_",
            "norecurse",
            "grep",
            "passwithnotests",
            "-k",
            "-m ",
            "--tag",
            "roots",
            "--example",
        ];
        let is_first = self.is_new
            || !self.before.iter().any(|old| {
                key(old, 0) == key(setting, 0)
                    && (self.purpose != Purpose::Shared || self.is_in_runner_section(old))
            });
        !(is_first && self.purpose != Purpose::Runner || self.is_new)
            || is_disarming(&text)
            || selecting.iter().any(|word| text.contains(word))
    }

    fn is_in_runner_section(&self, setting: &Setting) -> bool {
        let section = if key(setting, 0) == "tool" { key(setting, 1) } else { key(setting, 0) };
        let has_key = |wanted: &str| setting.keys.iter().any(|key| key == wanted);
        match section {
            "pytest" | "tool:pytest" | "test" => true,
            "testenv" => {
                has_key("commands") || has_key("ignore_outcome") || has_key("ignore_errors")
            }
            "tox" => has_key("env_run_base") && has_key("commands"),
            _ => {
                has_key("fail_under")
                    || (LINTERS.contains(&section) && names_tool(self.commands, section))
            }
        }
    }

    /// Whether an added line is part of a script or target that was there, or hooks on to one.
    fn joins_a_run(&self, setting: &Setting) -> bool {
        let name = setting.keys.last().map_or("", String::as_str);
        let replaces_a_line = self
            .before
            .iter()
            .any(|old| old.keys == setting.keys && !self.after.iter().any(|new| is_same(old, new)));
        let is_hook = name.starts_with("pre") || name.starts_with("post") || name == ".IGNORE";
        replaces_a_line
            || is_hook
            || is_disarming(&setting.value)
            || setting.value.contains("exit 0")
    }

    fn bears_on_ci(&self, setting: &Setting, is_added: bool) -> bool {
        let is_test_command = |it: &Setting| {
            matches!(it.keys.last().map(String::as_str), Some("run" | "script" | "command"))
                && runs_tests(&it.value)
        };
        // Steps are often renamed and reordered, so a command counts as kept wherever it now is.
        let is_in = |settings: &[Setting]| settings.iter().any(|it| it.value == setting.value);
        if !is_added {
            return is_test_command(setting) && !is_in(self.after);
        }
        if is_test_command(setting) {
            return !is_in(self.before)
                && self.before.iter().any(|old| {
                    old.keys == setting.keys
                        && is_test_command(old)
                        && !self.after.iter().any(|new| new.value == old.value)
                });
        }
        let Some((last, owner)) = setting.keys.split_last() else { return false };
        let lets_fail = matches!(last.as_str(), "continue-on-error" | "allow_failure")
            && setting.value != "false";
        let never_runs =
            (last == "if" && setting.value.contains("false") && !setting.value.contains('='))
                || (last == "when" && matches!(setting.value.as_str(), "never" | "manual"));
        (lets_fail || never_runs)
            && self.after.iter().any(|it| {
                it.keys.starts_with(owner)
                    && is_test_command(it)
                    && self.before.iter().any(|old| old.value == it.value)
            })
    }

    /// The scripts, targets and variables that the checks or `test` lead to.
    fn reached_names(&self) -> BTreeSet<&str> {
        let mut reached: BTreeSet<&str> =
            self.commands.iter().flat_map(|command| commands::words(command)).collect();
        reached.extend(["test", "tests", "check"]);
        if !matches!(self.purpose, Purpose::Package | Purpose::Make) {
            return reached;
        }
        let is_script =
            |setting: &&Setting| self.purpose == Purpose::Make || key(setting, 0) == "scripts";
        let scripts: Vec<&Setting> =
            self.before.iter().chain(self.after).filter(is_script).collect();
        // Each round follows one more call, and people nest few.
        for _ in 0..4 {
            for script in &scripts {
                let name = script.keys.last().map_or("", String::as_str);
                let hooked = name.strip_prefix("pre").or(name.strip_prefix("post"));
                let is_matched = |word: &&str| {
                    word.strip_suffix('*')
                        .is_some_and(|start| start.len() > 1 && name.starts_with(start))
                };
                if hooked.is_some_and(|it| reached.contains(it)) || reached.iter().any(is_matched) {
                    reached.insert(name);
                }
                if reached.contains(name) {
                    let words = commands::words(&script.value)
                        .map(|word| word.trim_matches(['$', '{', '}']));
                    reached.extend(
                        words.filter(|word| {
                            !word.starts_with("build") && !word.starts_with("clean")
                        }),
                    );
                }
            }
        }
        reached
    }

    /// Lines added to a test take nothing from it, unless they end or skip it.
    fn compare_foreign_test(&self, removed: &[&Setting], added: &[&Setting], report: &mut Report) {
        let stops = |setting: &&&Setting| {
            let words = super::chain::words(&setting.value);
            let stopping = ["skip", "skipped", "ignore", "disabled", "pending", "xit"];
            words.iter().any(|word| stopping.contains(&word.as_str()))
                || matches!(
                    setting.value.trim_end_matches(';'),
                    "return" | "exit" | "exit 0" | "return 0" | "true"
                )
        };
        if let Some(line) = removed.first().or(added.iter().find(stops)).filter(|_| !self.is_new) {
            let message = format!(
                "Tests in this language are not parsed, and {} changed.",
                quote_text(&line.value)
            );
            report.add(Code::TestUnreadable, Note, self.path.whole, line.line, message);
        }
    }
}

fn key(setting: &Setting, level: usize) -> &str {
    setting.keys.get(level).map_or("", String::as_str)
}

fn is_same(a: &Setting, b: &Setting) -> bool {
    a.keys == b.keys && a.value == b.value
}

fn runs_something(setting: &Setting) -> bool {
    !does_nothing(&setting.value)
}

/// The setting with its innermost key, as in `addopts=-q`.
fn written(setting: &Setting) -> String {
    match setting.keys.last() {
        Some(key) => format!("{key}={}", setting.value),
        None => setting.value.clone(),
    }
}

fn difference<'a>(these: &'a [Setting], those: &[Setting]) -> Vec<&'a Setting> {
    let known: BTreeSet<(&[String], &str)> =
        those.iter().map(|it| (&it.keys[..], it.value.as_str())).collect();
    these.iter().filter(|it| !known.contains(&(&it.keys[..], it.value.as_str()))).collect()
}
