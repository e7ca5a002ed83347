//! One command that runs tests, to which more tests of the same runner can be added.

use crate::shell;

/// With more tests than this, a command runs them all rather than naming each.
const MOST_NAMED: usize = 30;

pub struct Run {
    /// Up to where the tests are named.
    program: String,
    selection: Selection,
    /// Quoted for the shell. None stands for all.
    tests: Vec<String>,
    /// What follows the tests.
    options: Vec<String>,
}

/// How a runner takes the names of tests.
#[derive(Clone, Copy, PartialEq)]
pub enum Selection {
    /// It takes none.
    Nothing,
    /// As plain arguments.
    Arguments,
    /// As plain arguments after one option.
    After(&'static str),
    /// With this option before each.
    Each(&'static str),
    /// As the value of this option, with commas between them.
    CommaList(&'static str),
    /// As plain arguments, where none means only the current package.
    GoPackages,
}

impl Run {
    /// A command that is run as it is.
    pub fn all(command: impl Into<String>) -> Self {
        Self::unnarrowed(command, Selection::Nothing)
    }

    /// A program that could select tests, and is to run all that it finds.
    pub fn unnarrowed(program: impl Into<String>, selection: Selection) -> Self {
        Self { program: program.into(), selection, tests: vec![], options: vec![] }
    }

    pub fn only(program: impl Into<String>, selection: Selection, test: &str) -> Self {
        Self { program: program.into(), selection, tests: vec![quote(test)], options: vec![] }
    }

    /// Adds options, already quoted, after the tests. There none can take a test as its value.
    pub fn with_options<S: Into<String>>(mut self, options: impl IntoIterator<Item = S>) -> Self {
        self.options.extend(options.into_iter().map(Into::into));
        self
    }

    pub fn in_folder(self, folder: &str) -> Self {
        if folder.is_empty() { self } else { self.after(&format!("cd {}", quote(folder))) }
    }

    /// Runs `step` first.
    pub fn after(mut self, step: &str) -> Self {
        self.program = format!("{step} && {}", self.program);
        self
    }

    pub fn has_same_program(&self, other: &Self) -> bool {
        self.program == other.program
            && self.selection == other.selection
            && self.options == other.options
    }

    pub fn add_tests_of(&mut self, other: Self) {
        if self.tests.is_empty() || other.tests.is_empty() {
            return self.tests.clear();
        }
        for test in other.tests {
            if !self.tests.contains(&test) {
                self.tests.push(test);
            }
        }
    }

    pub fn changes_folder(&self) -> bool {
        self.program.starts_with("cd ") || self.program.contains(" cd ")
    }

    pub fn command(&self) -> String {
        let mut words = vec![self.program.clone()];
        words.extend(self.selected());
        words.extend(self.options.iter().cloned());
        words.join(" ")
    }

    fn selected(&self) -> Option<String> {
        if self.tests.is_empty() || self.tests.len() > MOST_NAMED {
            return (self.selection == Selection::GoPackages).then(|| "./...".into());
        }
        Some(match self.selection {
            Selection::Nothing => return None,
            Selection::Arguments | Selection::GoPackages => self.tests.join(" "),
            Selection::After(option) => format!("{option} {}", self.tests.join(" ")),
            Selection::Each(option) => {
                format!("{option} {}", self.tests.join(&format!(" {option} ")))
            }
            Selection::CommaList(option) => format!("{option}{}", self.tests.join(",")),
        })
    }
}

/// One word for a POSIX shell that no program reads as an option, or as a file of options.
pub fn quote(word: &str) -> String {
    if word.starts_with(['-', '@']) { shell::word(&format!("./{word}")) } else { shell::word(word) }
}
