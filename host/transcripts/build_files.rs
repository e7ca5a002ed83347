//! Follows a check's command into the package scripts and Make targets that it runs.
//! Nothing is run, and only plain cases are understood.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use pcl_base::files::{self, Limit};
use serde::Deserialize;

use crate::shell::{self, Joint};

/// Scripts, targets and variables are followed this deep.
const DEEPEST: usize = 16;
/// These bound the work on a line whose variables name each other.
const MOST_EXPANSIONS: usize = 256;
const LONGEST_EXPANSION: usize = 64 * 1024;
const PACKAGE_MANAGERS: [&str; 4] = ["npm", "pnpm", "yarn", "bun"];

/// A simple command that a check would run.
pub struct Step {
    /// The program and its arguments, without the variables that are set before them.
    pub words: Vec<String>,
    pub folder: PathBuf,
    /// A package script also finds programs in `node_modules/.bin`.
    pub is_in_package_script: bool,
    /// Whether its script has a fallback or a condition, so that the step may fail or not run.
    pub is_optional: bool,
    pub sets_path: bool,
}

/// The steps of `command` in order, each followed by those of the script or target that it names.
pub fn steps(tree: &Path, command: &str) -> Vec<Step> {
    let mut walk = Walk::default();
    walk.script(command, tree, false, 0);
    walk.steps
}

#[derive(Default)]
struct Walk {
    steps: Vec<Step>,
    /// The scripts and targets already followed, by folder, tool and name.
    seen: BTreeSet<(PathBuf, &'static str, String)>,
}

impl Walk {
    fn script(&mut self, script: &str, folder: &Path, is_in_package_script: bool, depth: usize) {
        let parsed = shell::steps(script);
        let is_optional = parsed.iter().any(|step| {
            let first = step.words.first().map(String::as_str);
            step.then == Joint::Or || matches!(first, Some("if" | "case"))
        });
        let mut folder = folder.to_path_buf();
        for step in parsed {
            let start = step.words.iter().take_while(|word| word.contains('=')).count();
            let sets_path = step.words.iter().any(|word| word.starts_with("PATH="));
            let words = step.words[start..].to_vec();
            self.steps.push(Step {
                words: words.clone(),
                folder: folder.clone(),
                is_in_package_script,
                is_optional,
                sets_path,
            });
            let words: Vec<&str> = words.iter().map(String::as_str).collect();
            match words[..] {
                ["cd", target] => folder.push(target),
                _ if depth < DEEPEST => self.follow(&words, &folder, depth + 1),
                _ => {}
            }
        }
    }

    fn follow(&mut self, words: &[&str], folder: &Path, depth: usize) {
        match words {
            ["make", "-C", inner, targets @ ..] => {
                self.targets(targets, &folder.join(inner), depth)
            }
            ["make", targets @ ..] => self.targets(targets, folder, depth),
            ["run-s" | "run-p" | "npm-run-all" | "concurrently", patterns @ ..] => {
                for pattern in patterns {
                    self.package_script(pattern.trim_start_matches("npm:"), folder, depth);
                }
            }
            [manager, "run", name, ..] | [manager, name, ..]
                if PACKAGE_MANAGERS.contains(manager) =>
            {
                for stage in ["pre", "", "post"] {
                    self.package_script(&format!("{stage}{name}"), folder, depth);
                }
            }
            _ => {}
        }
    }

    /// A `pattern` that ends in `*` names every script that starts that way.
    fn package_script(&mut self, pattern: &str, folder: &Path, depth: usize) {
        let prefix = pattern.trim_end_matches('*');
        for (name, script) in package_scripts(folder) {
            let is_named =
                if prefix == pattern { name == pattern } else { name.starts_with(prefix) };
            if is_named && self.seen.insert((folder.into(), "npm", name)) {
                self.script(&script, folder, true, depth);
            }
        }
    }

    fn targets(&mut self, targets: &[&str], folder: &Path, depth: usize) {
        let makefile = Makefile::read(folder);
        for target in targets {
            self.target(&makefile, target, folder, depth);
        }
    }

    fn target(&mut self, makefile: &Makefile, name: &str, folder: &Path, depth: usize) {
        let Some(rule) = makefile.rules.get(name) else { return };
        if depth > DEEPEST || !self.seen.insert((folder.into(), "make", name.into())) {
            return;
        }
        for prerequisite in makefile.expand(&rule.prerequisites).split_whitespace() {
            self.target(makefile, prerequisite, folder, depth + 1);
        }
        for line in &rule.recipe {
            let line = makefile.expand(line);
            self.script(line.trim_start_matches(['@', '-', '+', ' ']), folder, false, depth);
        }
    }
}

pub fn read(folder: &Path, name: &str) -> Option<String> {
    files::read_text(&folder.join(name), Limit::DOCUMENT).ok()
}

pub fn package_scripts(folder: &Path) -> BTreeMap<String, String> {
    #[derive(Default, Deserialize)]
    struct Package {
        scripts: BTreeMap<String, String>,
    }
    let text = read(folder, "package.json").unwrap_or_default();
    serde_json::from_str::<Package>(&text).unwrap_or_default().scripts
}

#[derive(Default)]
pub struct Makefile {
    rules: BTreeMap<String, Rule>,
    variables: BTreeMap<String, String>,
}

#[derive(Default)]
struct Rule {
    prerequisites: String,
    recipe: Vec<String>,
}

impl Makefile {
    /// A folder without one gives an empty one.
    pub fn read(folder: &Path) -> Self {
        let text = ["GNUmakefile", "makefile", "Makefile"].iter().find_map(|it| read(folder, it));
        let text = text.unwrap_or_default().replace("\r\n", "\n").replace("\\\n", " ");
        let mut makefile = Self::default();
        makefile.variables.insert("MAKE".into(), "make".into());
        let mut targets: Vec<String> = Vec::new();
        for line in text.lines() {
            if let Some(command) = line.strip_prefix('\t') {
                for target in &targets {
                    makefile.rule(target).recipe.push(command.into());
                }
                continue;
            }
            let line = line.split('#').next().unwrap_or(line);
            if let Some((name, value)) = assignment(line) {
                *makefile.variables.entry(name.into()).or_default() += &format!(" {value}");
            } else if let Some((names, rest)) = line.split_once(':') {
                targets = names.split_whitespace().map(String::from).collect();
                let (prerequisites, command) = rest.split_once(';').unwrap_or((rest, ""));
                for target in &targets {
                    let rule = makefile.rule(target);
                    rule.prerequisites += &format!(" {prerequisites}");
                    rule.recipe.push(command.into());
                }
            }
        }
        makefile
    }

    pub fn has_target(&self, name: &str) -> bool {
        self.rules.contains_key(name)
    }

    fn rule(&mut self, target: &str) -> &mut Rule {
        self.rules.entry(target.into()).or_default()
    }

    /// Fills in `$(NAME)` and `${NAME}`. Anything else becomes the one word `$UNKNOWN`.
    fn expand(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for _ in 0..MOST_EXPANSIONS {
            if text.len() > LONGEST_EXPANSION {
                break;
            }
            let Some(start) = text.rfind("$(").max(text.rfind("${")) else { break };
            let Some(length) = text[start..].find([')', '}']) else { break };
            let value = self.variables.get(&text[start + 2..start + length]);
            text.replace_range(start..=start + length, value.map_or("$UNKNOWN", |it| it.trim()));
        }
        text
    }
}

/// The name and value in `NAME = value`, with any of Make's operators.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let (left, value) = line.split_once('=')?;
    let name = left.trim_end_matches([':', '?', '+', '!']).trim();
    (!name.contains(':')).then(|| (name.trim_start_matches("export "), value.trim()))
}
