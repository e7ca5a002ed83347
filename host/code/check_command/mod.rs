//! The simple commands in a check, found well enough to give a test runner one more option.

use std::ops::Range;

mod options;

pub use options::with_options;

/// Words that come before the program in `env CI=1 time cargo test`.
const PREFIXES: [&str; 4] = ["env", "exec", "nice", "time"];

/// One simple command.
#[derive(Default)]
pub struct Step<'a> {
    /// From the program on, as written, each with its place in the check.
    pub words: Vec<(&'a str, Range<usize>)>,
    /// Whether another program reads its output.
    pub is_piped: bool,
}

impl Step<'_> {
    pub fn has(&self, wanted: impl Fn(&str) -> bool) -> bool {
        self.words.iter().any(|(word, _)| wanted(word))
    }
}

pub fn steps(command: &str) -> Vec<Step<'_>> {
    let mut steps = vec![Step::default()];
    let mut position = 0;
    while let Some(next) = command[position..].chars().next() {
        let rest = &command[position..];
        let Some(step) = steps.last_mut() else { break };
        if next == '#' {
            position += rest.find('\n').unwrap_or(rest.len());
        } else if rest.starts_with("\\\n") {
            position += 2;
        } else if next == ' ' || next == '\t' {
            position += 1;
        } else if word_length(rest) == 0 {
            step.is_piped = next == '|' && !rest.starts_with("||");
            position += if rest.starts_with("||") { 2 } else { 1 };
            steps.push(Step::default());
        } else {
            let place = position..position + word_length(rest);
            let word = &command[place.clone()];
            position = place.end;
            if !step.words.is_empty() || !(word.contains('=') || PREFIXES.contains(&word)) {
                step.words.push((word, place));
            }
        }
    }
    steps.retain(|step| !step.words.is_empty());
    steps
}

/// Quotes, `$(…)` and the `&` of a redirection are part of a word.
fn word_length(text: &str) -> usize {
    let mut closers = Vec::new();
    let mut previous = ' ';
    let mut characters = text.char_indices();
    while let Some((position, character)) = characters.next() {
        let closer = closers.last().copied();
        match character {
            _ if Some(character) == closer => drop(closers.pop()),
            _ if closer == Some('\'') => {}
            '\\' => drop(characters.next()),
            '(' if previous == '$' => closers.push(')'),
            _ if closer == Some('"') => {}
            '\'' | '"' | '`' => closers.push(character),
            _ if closer.is_some() => {}
            '&' if previous == '>' || text[position..].starts_with("&>") => {}
            ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' => return position,
            _ => {}
        }
        previous = character;
    }
    text.len()
}

/// Whether a failure of the tests would keep a later step from running.
pub fn has_steps_after_the_tests(command: &str) -> bool {
    let steps = steps(command);
    let runs_tests = |step: &Step| step.has(|word| word.contains("test") || word.contains("jest"));
    let first = steps.iter().position(runs_tests).unwrap_or(steps.len());
    steps.iter().skip(first).filter(|step| !step.is_piped).count() > 1
}

/// Whether the check calls a runner that always reports, and leaves its output to us.
pub fn calls_known_runner(command: &str) -> bool {
    steps(command).iter().any(|step| {
        let words: Vec<&str> = step.words.iter().map(|(word, _)| *word).collect();
        let is_runner =
            |word: &str| matches!(word.rsplit('/').next(), Some("pytest" | "jest" | "vitest"));
        let calls_one = match words[..] {
            ["cargo" | "go", "test", ..] | ["cargo", "nextest", "run", ..] => true,
            ["npx", runner, ..] | [_, "-m", runner, ..] | ["uv" | "poetry", "run", runner, ..] => {
                is_runner(runner)
            }
            _ => is_runner(words[0]),
        };
        let hides_output = step.has(|word| word.contains('>') || word.contains("-format"));
        calls_one && !step.is_piped && !hides_output
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_comments_and_redirections_end_no_step() {
        let command = "(cd 'a;b' && CI=1 go test $(go list | cat) 2>&1 | tee x) # c; d\nmake";
        let found: Vec<(Vec<&str>, bool)> = steps(command)
            .iter()
            .map(|step| (step.words.iter().map(|word| word.0).collect(), step.is_piped))
            .collect();
        let expected = [
            (vec!["cd", "'a;b'"], false),
            (vec!["go", "test", "$(go list | cat)", "2>&1"], true),
            (vec!["tee", "x"], false),
            (vec!["make"], false),
        ];
        assert_eq!(found, expected);
    }

    #[test]
    fn a_runner_is_expected_to_report_only_where_it_is_the_program() {
        for command in
            ["cd api && cargo test", "python3 -m pytest -q", ".venv/bin/pytest", "npx jest"]
        {
            assert!(calls_known_runner(command), "{command}");
        }
        for command in
            ["pip install pytest", "make test", "go test ./... > log", "cargo test | tail"]
        {
            assert!(!calls_known_runner(command), "{command}");
        }
    }

    #[test]
    fn only_what_follows_the_tests_is_a_later_step() {
        assert!(!has_steps_after_the_tests("cd api && pytest | tee log"));
        assert!(has_steps_after_the_tests("pytest && ruff check"));
    }
}
