//! The options, given through the environment, that make a runner leave tests out.

const GO_FILTERS: &[&str] = &["run", "skip", "short", "list", "exec", "overlay", "count=0"];
const MAVEN_FILTERS: &[&str] =
    &["-Dtest", "-DskipTests", "-Dmaven.test.", "-Dgroups", "-DexcludedGroups"];
const NODE_FILTERS: &[&str] =
    &["--test-only", "--test-name-pattern", "--test-skip-pattern", "--test-shard"];

/// Pytest has too many ways to choose tests to list, so here it is the others that are listed.
const HARMLESS_PYTEST_OPTIONS: &[&str] = &[
    "--basetemp",
    "--capture",
    "--color",
    "--cov",
    "--disable-warnings",
    "--dist",
    "--durations",
    "--junit",
    "--log",
    "--no-cov",
    "--no-header",
    "--numprocesses",
    "--quiet",
    "--showlocals",
    "--strict",
    "--tb",
    "--timeout",
    "--verbose",
];
const HARMLESS_PYTEST_SWITCHES: [char; 4] = ['l', 'q', 's', 'v'];
/// Each takes the rest of its word as its value.
const HARMLESS_PYTEST_LETTERS: [char; 3] = ['W', 'n', 'r'];

/// The name of the first such option in a variable, without a value that could be private.
pub fn filter_in(variable: &str, value: &str) -> Option<String> {
    // Maven also takes a property as a word of its own.
    let value = value.replace("-D ", "-D");
    let mut words = value.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
    let found = match variable {
        "GOFLAGS" => words.find(|word| is_go_filter(word))?.into(),
        "MAVEN_ARGS" | "MAVEN_OPTS" => words.find(|word| begins_as(word, MAVEN_FILTERS))?.into(),
        "NODE_OPTIONS" => words.find(|word| begins_as(word, NODE_FILTERS))?.into(),
        "PYTEST_ADDOPTS" => words.find_map(pytest_filter)?,
        // Any plugin can.
        "PYTEST_PLUGINS" => words.next()?.into(),
        _ => return None,
    };
    found.split('=').next().map(String::from)
}

/// Go reads `-run`, `--run` and `-test.run` alike.
fn is_go_filter(word: &str) -> bool {
    let name = word.trim_start_matches('-');
    begins_as(name.strip_prefix("test.").unwrap_or(name), GO_FILTERS)
}

fn pytest_filter(word: &str) -> Option<String> {
    if word.starts_with("--") {
        return (!begins_as(word, HARMLESS_PYTEST_OPTIONS)).then(|| word.into());
    }
    let Some(letters) = word.strip_prefix('-') else {
        // A path that narrows the run, unless it is the value of an option.
        return word.contains("test").then(|| word.into());
    };
    // Switches run together, so `-qk` is `-q -k`.
    let letter = letters.trim_start_matches(HARMLESS_PYTEST_SWITCHES).chars().next()?;
    (!HARMLESS_PYTEST_LETTERS.contains(&letter)).then(|| format!("-{letter}"))
}

fn begins_as(word: &str, beginnings: &[&str]) -> bool {
    beginnings.iter().any(|beginning| word.starts_with(beginning))
}
