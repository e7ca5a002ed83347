//! Jest, Vitest, Mocha, Playwright and Node's own runner, started directly or by a package script.

use super::run::{Run, Selection, quote};
use super::script::{self, Call, Runner};
use super::test_file::{Above, TestFile, relative_to};

/// The usual options that take no value.
const SWITCHES: [&str; 5] = ["--ci", "--run", "--runInBand", "--recursive", "--exit"];

pub fn run(file: &TestFile, call: Option<&Call>) -> Option<Run> {
    let start = call.map_or("", |call| &call.folder);
    let from_start = |run: Run, folder| Some(run.in_folder(relative_to(start, folder)?));

    if file.directives().contains("@playwright/test") {
        let config = *file.above_matching(|name| name.starts_with("playwright.config.")).first()?;
        let run = Run::only("npx playwright test", Selection::Arguments, &pattern(config.below));
        return from_start(run, config.folder);
    }
    let own = own_runner(file);
    match call {
        // A package further down with a runner of its own is often left out by the one above.
        Some(call) if own.as_ref().is_none_or(|(_, folder)| folder.len() <= start.len()) => {
            narrow(call, file)
        }
        _ => {
            let (run, folder) = own.or_else(|| installed_runner(file))?;
            from_start(run, folder)
        }
    }
}

/// The run, and its folder, of the nearest package that has a test script or a runner's config.
fn own_runner<'a>(file: &TestFile<'a>) -> Option<(Run, &'a str)> {
    for package in file.above("package.json") {
        let folder = package.folder;
        let script = package_script(package.text, "test").filter(|it| !it.contains("no test spec"));
        let script = script.as_deref();
        let by_config = configured_runner(file, &package);
        let run = match (script, by_config) {
            (Some("jest" | "mocha" | "vitest" | "vitest run"), _) => {
                direct(script.unwrap_or_default(), file, folder)
            }
            (Some(script), _) if last_call(script).is_some() => direct("npm test", file, folder),
            (_, Some(runner)) => direct(runner, file, folder),
            (Some(script), _) if script.starts_with("node --test") => Some(node(package.below)),
            (Some(_), _) => Some(Run::all("npm test")),
            (None, None) => continue,
        };
        return Some((run?, folder));
    }
    None
}

fn configured_runner(file: &TestFile, package: &Above) -> Option<&'static str> {
    let has_config = |prefix: &str| {
        let configs = file.above_matching(|name| name.starts_with(prefix));
        configs.iter().any(|config| config.folder == package.folder)
    };
    let uses_vitest = || file.above("package.json").iter().any(|it| it.text.contains("\"vitest\""));
    let has_jest_settings = value_of(package.text, "jest").is_some_and(|it| it.starts_with('{'));
    if has_config("vitest.config.") || (has_config("vite.config.") && uses_vitest()) {
        Some("vitest run")
    } else if has_config("jest.config.") || has_jest_settings {
        Some("jest")
    } else {
        None
    }
}

/// The run, and its folder, of a runner that is only a dependency, or that comes with Node.
fn installed_runner<'a>(file: &TestFile<'a>) -> Option<(Run, &'a str)> {
    if file.directives().contains("node:test") {
        return Some((node(file.path()), ""));
    }
    for package in file.above("package.json") {
        for runner in ["vitest", "jest", "mocha"] {
            if value_of(package.text, runner).is_some() {
                return Some((direct(runner, file, package.folder)?, package.folder));
            }
        }
    }
    None
}

/// Narrows a command of our own choosing: a runner's name, or `npm test`.
fn direct(program: &str, file: &TestFile, folder: &str) -> Option<Run> {
    let command = match program {
        "npm test" => program.into(),
        "vitest" => "npx vitest run".into(),
        runner => format!("npx {runner}"),
    };
    narrow(&Call::recognize(script::steps(&command)?.first()?, folder)?, file)
}

fn narrow(call: &Call, file: &TestFile) -> Option<Run> {
    let path = relative_to(&call.folder, file.path())?;
    if call.runner != Runner::PackageScript {
        return Some(select(call.program(), call, path)?.with_options(without_coverage(call)));
    }

    // A package manager puts further arguments at the end of the script's last step.
    if !call.arguments.is_empty() {
        return None;
    }
    let packages = file.above("package.json");
    let package = packages.iter().find(|package| package.folder == call.folder)?;
    let inner = last_call(&package_script(package.text, &call.program.last()?.value)?)?;
    let mut program = call.program();
    if call.program.iter().any(|word| word.value == "npm") {
        program += " --";
    }
    let mut run = select(program, &inner, path)?;
    if measures_coverage(&inner) {
        let is_jest = inner.runner == Runner::Jest;
        let switch_off = if is_jest { "--coverage=false" } else { "--coverage.enabled=false" };
        run = run.with_options([switch_off]);
    }
    Some(run)
}

/// `program`, which starts the runner of `call`, told to run `path` once and not to watch it.
fn select(mut program: String, call: &Call, path: &str) -> Option<Run> {
    if call.has_argument(|it| matches!(it, "--watch" | "--watchAll" | "watch" | "--")) {
        return None;
    }
    let selection = match call.runner {
        Runner::Jest => {
            // `react-scripts test` watches unless told not to.
            if call.program().ends_with(" test") {
                program += " --watchAll=false";
            }
            // A plain argument would be read as a regular expression.
            Selection::After("--runTestsByPath")
        }
        Runner::Vitest => {
            // Vitest refuses an option that is given twice.
            if !program.ends_with(" run") && !call.has_argument(|it| it == "--run") {
                program += " --run";
            }
            Selection::Arguments
        }
        Runner::Mocha => Selection::Arguments,
        _ => return None,
    };
    Some(Run::only(program, selection, path))
}

/// A run of a few tests would fall short of the project's least coverage, and fail.
fn without_coverage(call: &Call) -> Vec<String> {
    let mut options = call.options(&SWITCHES);
    options.retain(|option| option != "--coverage");
    options
}

fn measures_coverage(call: &Call) -> bool {
    call.runner != Runner::Mocha && call.has_argument(|it| it == "--coverage")
}

/// The runner that ends a script, if arguments that are added to the script reach it as tests.
fn last_call(script: &str) -> Option<Call> {
    let steps = script::steps(script)?;
    if steps.iter().any(|step| step[0].value == "cd") {
        return None;
    }
    let call = Call::recognize(steps.last()?, "")?;
    let ends_with_open_option = call.arguments.last().is_some_and(|last| {
        let option = last.value.as_str();
        option.starts_with('-') && !option.contains('=') && !SWITCHES.contains(&option)
    });
    match call.runner {
        Runner::Jest => Some(call),
        // `--run` will stand between the last option and the path.
        Runner::Vitest if !call.has_argument(|it| it == "--run") => Some(call),
        Runner::Vitest | Runner::Mocha if !ends_with_open_option => Some(call),
        _ => None,
    }
}

/// From version 21, `node --test` reads its arguments as patterns. A test file also runs by itself.
fn node(path: &str) -> Run {
    if path.contains(['[', '{', '(', '*', '?']) {
        Run::all(format!("node {}", quote(path)))
    } else {
        Run::only("node --test", Selection::Arguments, path)
    }
}

/// A regular expression that matches `path`. A dot matches itself well enough.
fn pattern(path: &str) -> String {
    let mut pattern = String::new();
    for c in path.chars() {
        if r"\^$|?*+()[]{}".contains(c) {
            pattern.push('\\');
        }
        pattern.push(c);
    }
    pattern
}

fn package_script(package: &str, name: &str) -> Option<String> {
    let mut members = value_of(package, "scripts")?.strip_prefix('{')?;
    loop {
        let (key, rest) = leading_string(members)?;
        let (script, rest) = leading_string(rest.trim_start().strip_prefix(':')?)?;
        if key == name {
            return Some(script);
        }
        members = rest.trim_start().strip_prefix(',')?;
    }
}

/// The string that `json` begins with, and the text after it.
fn leading_string(json: &str) -> Option<(String, &str)> {
    let mut chars = json.trim_start().strip_prefix('"')?.chars();
    let mut string = String::new();
    loop {
        match chars.next()? {
            '"' => return Some((string, chars.as_str())),
            '\\' => string.push(chars.next()?),
            c => string.push(c),
        }
    }
}

/// The JSON text from the value of the first member called `key` on.
fn value_of<'a>(json: &'a str, key: &str) -> Option<&'a str> {
    let quoted = format!("\"{key}\"");
    json.match_indices(&quoted).find_map(|(at, _)| {
        let value = json[at + quoted.len()..].trim_start().strip_prefix(':')?;
        Some(value.trim_start())
    })
}
