//! The options that a test runner needs, where no environment variable can give them.

use std::ops::Range;

use super::{Step, steps};

/// Has runners that are called directly name every test, and go on after a failure: an old failure
/// must not hide a new one.
pub fn with_options(check: &str) -> String {
    let mut command = check.to_owned();
    // The lines of a here-document are not steps.
    if check.contains("<<") {
        return command;
    }
    for step in steps(check).iter().rev() {
        for (place, text) in edits(step).into_iter().rev() {
            command.replace_range(place, text);
        }
    }
    command
}

/// In the order of their places.
fn edits(step: &Step) -> Vec<(Range<usize>, &'static str)> {
    let words: Vec<_> = step.words.iter().filter(|(word, _)| !word.starts_with('+')).collect();
    let names: Vec<&str> = words.iter().map(|(word, _)| *word).collect();
    let after = |position: usize| words[position].1.end..words[position].1.end;
    let chooses_when_to_stop = step.has(|word| word.contains("-fail") || word == "--no-run");
    let mut edits = Vec::new();
    match names[..] {
        ["cargo", "test", ..] => {
            if !chooses_when_to_stop {
                edits.push((after(1), " --no-fail-fast"));
            }
            let quiet = words.iter().filter(|(word, _)| matches!(*word, "-q" | "--quiet"));
            edits.extend(quiet.map(|(_, place)| (place.clone(), "")));
        }
        ["cargo", "nextest", "run", ..] if !chooses_when_to_stop => {
            edits.push((after(2), " --no-fail-fast"));
        }
        ["go", "test", ..] => {
            let needs_text = step.is_piped || step.has(|word| word.contains('>'));
            if !needs_text && !step.has(|word| word == "-json" || word == "-C") {
                edits.push((after(1), " -json"));
            }
        }
        _ => {
            let pytest = names.iter().position(|word| word.ends_with("pytest"));
            let options = pytest.map_or(&[][..], |position| &names[position..]);
            if options.iter().any(|word| stops_pytest_early(word)) && !options.contains(&"--") {
                edits.push((after(words.len() - 1), " --maxfail=0"));
            }
        }
    }
    edits
}

fn stops_pytest_early(option: &str) -> bool {
    let is_short = option.starts_with('-') && !option.starts_with("--");
    (is_short && option.contains('x')) || option == "--exitfirst" || option.starts_with("--maxfail")
}

#[cfg(test)]
mod tests {
    use super::with_options;

    #[test]
    fn a_runner_that_is_called_directly_names_every_test_and_goes_on() {
        for (check, expected) in [
            (
                "cargo +beta test -q && echo 'cargo test'",
                "cargo +beta test --no-fail-fast  && echo 'cargo test'",
            ),
            ("cargo test --no-fail-fast", "cargo test --no-fail-fast"),
            ("go vet ./...; go test ./...", "go vet ./...; go test -json ./..."),
            ("go test ./... | tee log", "go test ./... | tee log"),
            ("uv run pytest -xq # fast", "uv run pytest -xq --maxfail=0 # fast"),
        ] {
            assert_eq!(with_options(check), expected);
        }
    }
}
