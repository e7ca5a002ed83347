//! Which files configure or start a test run.

use super::scripts::is_script;
use crate::review::paths::Path;
use crate::wit::review::SettingsFormat as Format;

/// Linters, whose settings count where a check names them.
pub const LINTERS: &[&str] =
    &["ruff", "mypy", "flake8", "pyright", "pylint", "eslint", "rubocop", "golangci", "clippy"];
/// How the names of JavaScript runners' own files begin.
const JAVASCRIPT_RUNNERS: &[&str] = &[
    "jest.config.",
    "vitest.config.",
    "vitest.workspace.",
    "mocharc",
    "playwright.config.",
    "karma.conf",
    "ava.config.",
];

/// What a file is to a test run.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// All of it configures a runner.
    Runner,
    /// It configures a JavaScript runner, and often the build too.
    JavascriptRunner,
    /// Some of its sections do: `pyproject.toml`, `setup.cfg`, `tox.ini`, `vite.config.ts`.
    Shared,
    Package,
    Cargo,
    CargoConfig,
    Maven,
    Gradle,
    Dotnet,
    Make,
    Rake,
    Ci,
    /// A script that a check runs.
    Script,
    Gitignore,
    /// A test in a language that is not parsed.
    ForeignTest,
}

impl Purpose {
    /// `commands` are those of the checks.
    pub fn of(path: Path, commands: &[String]) -> Option<Self> {
        if path.is_borrowed() || path.is_data() {
            return None;
        }
        let name = path.name.trim_start_matches('.');
        let is_yaml = matches!(path.extension, "yml" | "yaml");
        Some(match name {
            "pytest.ini" | "pytest.toml" | "rspec" | "nextest.toml" | "maven.config" => {
                Self::Runner
            }
            "junit-platform.properties" | "xunit.runner.json" | "testng.xml" => Self::Runner,
            "pyproject.toml" | "setup.cfg" | "tox.ini" => Self::Shared,
            "package.json" => Self::Package,
            "Cargo.toml" => Self::Cargo,
            "config.toml" | "config" if path.folder.ends_with(".cargo") => Self::CargoConfig,
            "pom.xml" => Self::Maven,
            "build.gradle" | "build.gradle.kts" => Self::Gradle,
            "Makefile" | "makefile" | "GNUmakefile" | "justfile" | "Justfile" => Self::Make,
            "Rakefile" => Self::Rake,
            "gitignore" => Self::Gitignore,
            "gitlab-ci.yml" | "travis.yml" | "azure-pipelines.yml" => Self::Ci,
            _ if is_yaml && matches!(path.folder, ".github/workflows" | ".circleci") => Self::Ci,
            _ if matches!(path.extension, "csproj" | "props" | "runsettings") => Self::Dotnet,
            _ if name.starts_with("vite.config.") => Self::Shared,
            _ if JAVASCRIPT_RUNNERS.iter().any(|start| name.starts_with(start)) => {
                Self::JavascriptRunner
            }
            _ if configures_a_checked_linter(path, commands) => Self::Runner,
            _ if is_script(path, commands) => Self::Script,
            _ if path.is_foreign_test() => Self::ForeignTest,
            _ => return None,
        })
    }

    pub fn format(self, path: Path) -> Format {
        match (self, path.extension) {
            (Self::Make, _) => Format::Makefile,
            (Self::Script, _) => Format::Lines,
            (Self::CargoConfig, _) | (_, "toml") => Format::Toml,
            (_, "json" | "jsonc" | "js" | "cjs" | "mjs" | "ts" | "mts" | "cts") => Format::Objects,
            (_, "ini" | "cfg") => Format::Ini,
            (_, "yml" | "yaml") => Format::Yaml,
            (_, "xml" | "csproj" | "props" | "runsettings") => Format::Xml,
            _ => Format::Lines,
        }
    }

    /// Whether the file has no part in the product, as a manifest's dependencies have.
    pub fn only_runs_tests(self) -> bool {
        matches!(
            self,
            Self::Runner
                | Self::JavascriptRunner
                | Self::Ci
                | Self::Script
                | Self::Gitignore
                | Self::ForeignTest
        )
    }
}

fn configures_a_checked_linter(path: Path, commands: &[String]) -> bool {
    let name = path.name.trim_start_matches('.');
    let is_settings = path.name.starts_with('.')
        || name.contains(".config.")
        || matches!(path.extension, "toml" | "ini" | "json");
    is_settings
        && LINTERS.iter().any(|linter| name.starts_with(linter) && is_checked(linter, commands))
}

pub fn is_checked(linter: &str, commands: &[String]) -> bool {
    commands.iter().any(|command| command.contains(linter))
}
