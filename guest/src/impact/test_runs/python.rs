//! pytest, and Django's own runners.

use super::run::{Run, Selection};
use super::script::Call;
use super::test_file::{Above, TestFile, relative_to};
use crate::impact::paths;

const CONFIGS: [&str; 5] = ["pytest.ini", "pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini"];
const PROJECT_FILES: [&str; 4] = ["pyproject.toml", "setup.cfg", "setup.py", "requirements.txt"];
/// The usual options that take no value.
const SWITCHES: [&str; 9] = ["-q", "-qq", "-v", "-vv", "-x", "-s", "-ra", "--quiet", "--verbose"];
/// A run of a few tests would fall short of the project's least coverage, and fail.
const NO_COVERAGE: &str = "--no-cov";

pub fn run(file: &TestFile, call: Option<&Call>) -> Run {
    let configs = file.above_matching(|name| CONFIGS.contains(&name));
    let config = configs.into_iter().find(configures_pytest);
    let mut measures_coverage = config.is_some_and(|it| adds_coverage(it.text));

    let run = match call {
        Some(call) => {
            measures_coverage |= call.has_argument(|it| it.starts_with("--cov"));
            pytest(call.program(), file, &call.folder).with_options(call.options(&SWITCHES))
        }
        None => {
            if config.is_none()
                && let Some(run) = django(file)
            {
                return run;
            }
            let folder = config.or_else(|| project(file)).map_or("", |it| it.folder);
            pytest(launcher(file), file, folder).in_folder(folder)
        }
    };
    if measures_coverage { run.with_options([NO_COVERAGE]) } else { run }
}

fn pytest(program: impl Into<String>, file: &TestFile, folder: &str) -> Run {
    let mut path = relative_to(folder, file.path()).unwrap_or(file.path());
    // pytest reads these as the start of a test's name, and has no way to escape them.
    while path.contains('[') || path.contains("::") {
        path = paths::split(path).0;
    }
    Run::only(program, Selection::Arguments, if path.is_empty() { "." } else { path })
}

/// `python -m` also puts the folder on the import path, which many projects rely on.
fn launcher(file: &TestFile) -> &'static str {
    if file.nearest("uv.lock").is_some() {
        "uv run python -m pytest"
    } else if file.nearest("poetry.lock").is_some() {
        "poetry run python -m pytest"
    } else {
        "python3 -m pytest"
    }
}

fn django(file: &TestFile) -> Option<Run> {
    let (script, program) = match file.nearest("runtests.py") {
        Some(script) => (script, "python3 runtests.py"),
        None => (file.nearest("manage.py")?, "python3 manage.py test"),
    };
    let module = script.below.trim_end_matches(".py").replace('/', ".");
    Some(Run::only(program, Selection::Arguments, &module).in_folder(script.folder))
}

/// The nearest folder that is a project of its own. A test folder's requirements do not make one.
fn project<'a>(file: &TestFile<'a>) -> Option<Above<'a>> {
    let found = file.above_matching(|name| PROJECT_FILES.contains(&name));
    found.into_iter().find(|it| !paths::is_test(&format!("{}/{}", it.folder, it.name)))
}

fn configures_pytest(config: &Above) -> bool {
    config.name.starts_with("pytest") || config.text.contains("pytest")
}

/// Whether the config's `addopts`, which may go on over indented lines, turns coverage on.
fn adds_coverage(config: &str) -> bool {
    let mut is_in_addopts = false;
    for line in config.lines() {
        if !line.starts_with([' ', '\t']) {
            is_in_addopts = line.starts_with("addopts");
        }
        let setting = line.split('#').next().unwrap_or(line);
        if is_in_addopts && setting.contains("--cov") {
            return true;
        }
    }
    false
}
