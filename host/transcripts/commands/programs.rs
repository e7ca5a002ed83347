//! What a program does, as far as its name and arguments tell.

use pcl_component::wit::sessions::CheckKind::{self, Build, Lint, Test, Types};

use super::wrappers::{Invocation, after_options, operands, program_name};
use crate::words::{Names, Words};

static TEST_RUNNERS: Names = Names::new(
    "pytest py.test unittest doctest nose2 tox nox behave jest vitest mocha ava tap karma jasmine \
     rspec cucumber phpunit pest paratest behat ctest bats gotestsum ginkgo prove busted",
);
static TYPE_CHECKERS: Names = Names::new(
    "tsc tsgo vue-tsc svelte-check mypy pyright basedpyright pyrefly ty phpstan psalm srb",
);
static LINTERS: Names = Names::new(
    "eslint oxlint stylelint markdownlint markdownlint-cli markdownlint-cli2 standard xo knip \
     flake8 pylint pyflakes pycodestyle bandit rubocop standardrb brakeman staticcheck govulncheck \
     shellcheck pre-commit lint-staged actionlint yamllint hadolint tflint swiftlint ktlint detekt \
     clang-tidy cppcheck phpcs luacheck sqlfluff vale codespell semgrep",
);
static COMPILERS: Names = Names::new(
    "gcc g++ cc clang clang++ rustc javac kotlinc swiftc msbuild webpack rollup esbuild tsup \
     py_compile compileall sphinx-build",
);
/// They are checks only when told to change nothing.
static FORMATTERS: Names = Names::new(
    "prettier black isort gofmt gofumpt goimports rustfmt clang-format shfmt stylua pint",
);
/// Programs with commands of their own, of which the first operand names one.
static TOOLCHAINS: Names = Names::new(
    "cargo cross go dotnet swift zig mix deno dart flutter bazel bazelisk buck2 sbt stack cabal \
     lein dune meson rails next nuxt nuxi astro ng nest vite tauri expo react-scripts playwright \
     cypress manage.py artisan forge hardhat terraform tofu helm hatch poetry uv mkdocs hugo buf",
);
/// Programs whose operands name tasks that the project defines.
static TASK_RUNNERS: Names = Names::new(
    "make gmake just task mise rake invoke inv poe mage earthly moon turbo nx lerna rush composer \
     mvn mvnw gradle gradlew ant ninja xcodebuild run-s run-p npm-run-all",
);
const TASK_RUNNER_OPTIONS_WITH_VALUE: Words = Words(
    "-C -f -d -F -x -pl --filter --scope --file --dir -scheme -project -workspace -destination \
     -configuration -sdk -derivedDataPath --tests",
);
static PACKAGE_MANAGER_COMMANDS: Names = Names::new(
    "i install ci add remove rm uninstall update up upgrade outdated audit ls list why view info \
     show init create link pack publish version config cache store prune dedupe rebuild pm search",
);
/// Tasks and subcommands that are surely no check.
static OTHER_TASKS: Names = Names::new(
    "add bootstrap clean codegen dev deploy doc docs env fetch fix fmt format gen generate get \
     help info init install list lock ls metadata migrate mod new pip preview publish release \
     remove restore seed serve server setup show start sync tasks tidy tool tree trust update \
     upgrade use venv version watch which harness data fixtures ui",
);
/// They list or search files.
pub static SEARCHERS: Names =
    Names::new("rg grep egrep ag ack find fd ls tree eza ast-grep dir Get-ChildItem Select-String");
/// They print a file.
pub static READERS: Names = Names::new("cat bat head tail nl sed less read Get-Content");
/// They change nothing, and hardly ever fail.
pub static HARMLESS: Names = Names::new(
    "echo printf true : pwd sleep date export set unset wc sort uniq cut tr tee head tail column \
     done fi esac } for case wait cd pushd popd Set-Location Push-Location Pop-Location Get-Location \
     Write-Output Write-Host Start-Sleep Select-Object Sort-Object Measure-Object Out-String",
);
static EVERYDAY_PROGRAMS: Names = Names::new(
    "git gh glab jj pcl awk jq yq diff cmp comm file stat du df which type whereis command test [ \
     [[ false exit return source . mkdir rmdir rm cp mv ln touch chmod chown tar zip unzip gzip \
     mktemp basename dirname realpath readlink xxd od hexdump strings base64 sha256sum shasum md5 \
     ps pgrep pkill kill killall lsof top uname whoami hostname id printenv open code curl wget \
     ping dig ssh scp rsync pip pip3 brew apt apt-get gem nvm corepack docker docker-compose \
     podman kubectl psql mysql sqlite3 redis-cli perl patch apply_patch seq trap local break \
     mount umount diskutil xattr launchctl systemctl journalctl osascript ngrok json.tool http.server \
     Test-Path Get-Item Get-Command New-Item Copy-Item Move-Item Remove-Item",
);
/// With one of these, even a test runner checks nothing.
static NOT_CHECKING: Names = Names::new(
    "--help -h --version --init --watch --watchAll --collect-only --co --list --listTests \
     --dry-run --showConfig --print-config",
);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Check(CheckKind),
    /// `pcl finish`. With no task, it may only print a plan.
    Finish {
        may_only_plan: bool,
    },
    /// A task whose name says nothing. The project's files may.
    UnknownTask,
    UnknownProgram,
    NoCheck,
}

pub fn classify(invocation: Invocation) -> Class {
    let Invocation { program, arguments, is_launched, .. } = invocation;
    if arguments.iter().any(|it| it.starts_with('-') && NOT_CHECKING.has(it)) {
        return Class::NoCheck;
    }
    match check_named(program) {
        Some(kind) if is_launched => Class::Check(kind),
        _ => classify_program(program, arguments),
    }
}

fn classify_program(program: &str, arguments: &[&str]) -> Class {
    let has = |options| Words(options).has_any(arguments);
    let check_if = |is_check, kind| if is_check { Class::Check(kind) } else { Class::NoCheck };
    match (program, operands(arguments)) {
        ("pcl", ["finish", rest @ ..]) => {
            let names_work = has("--emit-packet --landed")
                || rest.first().is_some_and(|it| !it.starts_with('-'));
            Class::Finish { may_only_plan: !names_work }
        }
        ("git", ["diff", ..]) => check_if(has("--check"), Lint),
        ("docker" | "podman", ["build", ..]) => Class::Check(Build),
        _ if is_everyday(program) => Class::NoCheck,
        (_, ["fmt" | "format", ..]) if !TASK_RUNNERS.has(program) => {
            check_if(has("--check -check --verify-no-changes --check-formatted"), Lint)
        }
        ("ruff" | "biome" | "golangci-lint", [command, ..]) if is_about_the_tool(command) => {
            Class::NoCheck
        }
        ("ruff" | "biome" | "golangci-lint", _) => Class::Check(Lint),
        ("node" | "tsx", _) if has("--test") => Class::Check(Test),
        ("node", [script, ..]) if has("--run") => task(script),
        ("node", _) if has("--check -c") => Class::Check(Build),
        ("node" | "tsx", [script, ..]) if !has("-e -p") => script_file(program_name(script)),
        ("sh" | "bash" | "zsh" | "php", _) if has("-n -l") => Class::Check(Build),
        ("cmake", _) => check_if(has("--build"), Build),
        ("cargo" | "deno" | "astro", ["check", ..]) => Class::Check(Types),
        ("go", ["test", ..]) if has("-c") => Class::Check(Build),
        ("cargo", ["test", ..]) if has("--no-run") => Class::Check(Build),
        ("go", ["install", ..]) => check_if(!arguments.iter().any(|it| it.contains('@')), Build),
        ("cypress", ["run", ..]) => Class::Check(Test),
        ("deno", ["task", name, ..]) => task(name),
        ("npm" | "pnpm" | "yarn" | "bun", _) => package_script(program, arguments),
        _ if TEST_RUNNERS.has(program) => Class::Check(Test),
        _ if TYPE_CHECKERS.has(program) => Class::Check(Types),
        _ if LINTERS.has(program) => Class::Check(Lint),
        _ if COMPILERS.has(program) => Class::Check(Build),
        _ if FORMATTERS.has(program) => check_if(has("--check --check-only --test"), Lint),
        _ if TASK_RUNNERS.has(program) => tasks(program, arguments),
        (_, [command, ..]) if TOOLCHAINS.has(program) => task(command),
        _ => script_file(program),
    }
}

fn is_everyday(program: &str) -> bool {
    [&SEARCHERS, &READERS, &HARMLESS, &EVERYDAY_PROGRAMS].iter().any(|names| names.has(program))
}

fn is_about_the_tool(command: &str) -> bool {
    Words("version help linters config cache rule init migrate explain clean").has(command)
}

fn package_script(manager: &str, arguments: &[&str]) -> Class {
    // For pnpm, `-w` is the root of the workspace and takes no name.
    let skip_options = |words| match (manager, operands(words)) {
        ("npm", _) => after_options(words, Words("-w --workspace -C --prefix")),
        (_, rest) => rest,
    };
    let command = match skip_options(arguments) {
        ["workspace", _, rest @ ..] | ["workspaces", "foreach", rest @ ..] => operands(rest),
        ["workspaces", rest @ ..] | rest => rest,
    };
    let script = match command {
        ["run" | "run-script", rest @ ..] => skip_options(rest),
        ["t", ..] => return Class::Check(Test),
        [own, ..] if PACKAGE_MANAGER_COMMANDS.has(own) => return Class::NoCheck,
        script => script,
    };
    let Some((name, rest)) = script.split_first() else { return Class::NoCheck };
    // Most managers run an installed program where there is no script of its name.
    let is_manager = matches!(program_name(name), "npm" | "pnpm" | "yarn" | "bun");
    match task(name) {
        Class::UnknownTask if !is_manager => match classify_program(program_name(name), rest) {
            Class::UnknownProgram => Class::UnknownTask,
            known => known,
        },
        named => named,
    }
}

/// The tasks that `program` is asked to run.
pub fn task_names<'a>(program: &str, arguments: &'a [&'a str]) -> Vec<&'a str> {
    let mut names = Vec::new();
    let mut rest = arguments.split(|word| *word == "--").next().unwrap_or_default();
    while let [name, later @ ..] = after_options(rest, TASK_RUNNER_OPTIONS_WITH_VALUE) {
        let is_setting = name.contains('=') || name.starts_with(|c: char| c.is_ascii_digit());
        if !is_setting && !Words("run r run-script run-many affected").has(name) {
            names.push(*name);
        }
        rest = later;
    }
    // These take one task, and pass it the rest.
    if matches!(program, "mise" | "composer" | "poe") {
        names.truncate(1);
    }
    names
}

fn tasks(program: &str, arguments: &[&str]) -> Class {
    let names = task_names(program, arguments);
    let is_maven = program.starts_with("mvn");
    let builds_by_default = matches!(program, "make" | "gmake" | "ninja" | "xcodebuild");
    let mut kinds: Vec<_> = names.iter().filter_map(|name| check_named(name)).collect();
    if (builds_by_default && matches!(names[..], [] | ["all"]))
        || (is_maven && Words("install package").has_any(&names))
    {
        kinds.push(Build);
    }
    match kinds.into_iter().max() {
        Some(strongest) => Class::Check(strongest),
        None if names.iter().any(|name| task(name) == Class::UnknownTask) => Class::UnknownTask,
        None => Class::NoCheck,
    }
}

fn task(name: &str) -> Class {
    match check_named(name) {
        Some(kind) => Class::Check(kind),
        None if words_of(name).iter().any(|word| OTHER_TASKS.has(word)) => Class::NoCheck,
        None => Class::UnknownTask,
    }
}

/// As in `./run_tests.sh` or `scripts/lint`.
fn script_file(name: &str) -> Class {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let is_script = stem != name || !name.contains(['-', '_']);
    let named = check_named(stem.trim_start_matches("run")).filter(|_| is_script);
    named.map_or(Class::UnknownProgram, Class::Check)
}

/// The kind of check that a task's name promises, such as `test:unit` or `web:typecheck`.
pub fn check_named(name: &str) -> Option<CheckKind> {
    let words = words_of(name);
    let is_for_something_else = |word: &&str| {
        OTHER_TASKS.has(word) && !Words("fix fmt format doc docs release dev server ui").has(word)
    };
    if words.iter().any(is_for_something_else) {
        return None;
    }
    if Words("type types typecheck tsc").has_any(&words) {
        return Some(Types);
    }
    let kind_of = |word: &str| match word {
        "test" | "tests" | "nextest" | "spec" | "e2e" | "verify" | "ci" | "coverage" | "cov" => {
            Some(Test)
        }
        "build" | "compile" | "assemble" => Some(Build),
        "lint" | "check" | "checks" | "clippy" | "vet" | "analyze" | "validate" | "credo" => {
            Some(Lint)
        }
        _ => None,
    };
    kind_of(words.first()?).or_else(|| kind_of(words.last()?))
}

/// `testDebugUnitTest` is split too, as far as its first word.
fn words_of(name: &str) -> Vec<&str> {
    let words = name.split([':', '-', '_', '.', '#']);
    let starts = words.filter_map(|word| word.split(|c: char| c.is_ascii_uppercase()).next());
    starts.filter(|word| !word.is_empty()).collect()
}
