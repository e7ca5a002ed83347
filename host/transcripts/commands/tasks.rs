//! What the project's own files say about a command: the checks in `pcl.yaml`, and what its tasks run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use pcl_base::project::{Project, yaml};
use pcl_component::wit::sessions::CheckKind;
use serde_json::Value;
use toml_edit::DocumentMut;

use super::programs::{self, Class};
use super::wrappers::{self, Invocation, Runs};
use crate::{build_files, shell};

/// Tasks that run tasks are followed this deep.
const DEEPEST_TASK: usize = 8;

pub struct Tasks {
    tree: PathBuf,
    /// The words of each command in the project's checks.
    declared: Vec<(Vec<String>, CheckKind)>,
    /// The tasks of just, mise and Task, as shell scripts, by runner and name.
    scripts: OnceLock<BTreeMap<(&'static str, String), String>>,
    /// What was found for each command so far.
    answers: Mutex<BTreeMap<String, Class>>,
}

impl Tasks {
    /// A `pcl.yaml` that cannot be read declares nothing; `pcl doctor` says what is wrong with it.
    pub fn of(project: &Project) -> Self {
        let config = project.config().unwrap_or_default();
        let mut declared = Vec::new();
        for (name, command) in config.checks().unwrap_or_default() {
            let kind = programs::check_named(name).unwrap_or(CheckKind::Test);
            declared.extend(checking_steps(command).into_iter().map(|words| (words, kind)));
        }
        let tree = project.tree.clone();
        Self { tree, declared, scripts: OnceLock::new(), answers: Mutex::default() }
    }

    pub fn classify(&self, invocation: Invocation) -> Class {
        self.classify_within(invocation, DEEPEST_TASK)
    }

    fn classify_within(&self, invocation: Invocation, depth: usize) -> Class {
        let by_name = programs::classify(invocation);
        if matches!(by_name, Class::Check(_) | Class::Finish { .. }) {
            return by_name;
        }
        for (words, kind) in &self.declared {
            let (program, arguments) = (&words[0], &words[1..]);
            let start = invocation.arguments.get(..arguments.len());
            if invocation.program == program && start.is_some_and(|start| start == arguments) {
                return Class::Check(*kind);
            }
        }
        if by_name != Class::UnknownTask || depth == 0 {
            return by_name;
        }

        let command = format!("{depth} {} {}", invocation.program, invocation.arguments.join(" "));
        let answers = || self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = answers().get(&command) {
            return *known;
        }
        let class = self.strongest(&self.steps_of(invocation), depth - 1);
        answers().insert(command, class);
        class
    }

    /// The commands that a task runs.
    fn steps_of(&self, invocation: Invocation) -> Vec<Vec<String>> {
        let Invocation { program, arguments, .. } = invocation;
        let scripts = self.scripts.get_or_init(|| read_scripts(&self.tree));
        let Some(runner) = ["just", "mise", "task"].into_iter().find(|it| *it == program) else {
            let command = format!("{program} {}", arguments.join(" "));
            let steps = build_files::steps(&self.tree, &command);
            return steps.into_iter().skip(1).map(|step| step.words).collect();
        };
        let mut steps = Vec::new();
        for name in programs::task_names(program, arguments) {
            if let Some(script) = scripts.get(&(runner, name.into())) {
                steps.extend(shell::steps(script).into_iter().map(|step| step.words));
            }
        }
        steps
    }

    fn strongest(&self, steps: &[Vec<String>], depth: usize) -> Class {
        let mut kinds = Vec::new();
        let mut is_known = !steps.is_empty();
        for words in steps {
            let words: Vec<&str> = words.iter().map(String::as_str).collect();
            match wrappers::unwrap(&words) {
                Runs::Nothing => {}
                Runs::Script(..) => is_known = false,
                Runs::Program(invocation) => match self.classify_within(invocation, depth) {
                    Class::Check(kind) => kinds.push(kind),
                    Class::Finish { .. } => kinds.push(CheckKind::Test),
                    Class::UnknownTask | Class::UnknownProgram => is_known = false,
                    Class::NoCheck => {}
                },
            }
        }
        match kinds.into_iter().max() {
            Some(kind) => Class::Check(kind),
            None if is_known => Class::NoCheck,
            None => Class::UnknownTask,
        }
    }
}

/// The commands that do a declared check's checking: those that we do not know, or its only one.
fn checking_steps(check: &str) -> Vec<Vec<String>> {
    let steps = shell::steps(check);
    let mut found = Vec::new();
    for step in &steps {
        let words: Vec<&str> = step.words.iter().map(String::as_str).collect();
        let Runs::Program(invocation) = wrappers::unwrap(&words) else { continue };
        let is_alone = steps.len() == 1 && !invocation.arguments.is_empty();
        if is_alone || programs::classify(invocation) != Class::NoCheck {
            let words = [&[invocation.program], invocation.arguments].concat();
            found.push(words.into_iter().map(String::from).collect());
        }
    }
    found
}

fn read_scripts(tree: &Path) -> BTreeMap<(&'static str, String), String> {
    let first_of = |names: &[&str]| {
        names.iter().find_map(|name| build_files::read(tree, name)).unwrap_or_default()
    };
    let by_runner = [
        ("just", just_recipes(&first_of(&["justfile", "Justfile", ".justfile"]))),
        ("mise", mise_tasks(&first_of(&["mise.toml", ".mise.toml", ".config/mise.toml"]))),
        ("task", taskfile_tasks(&first_of(&["Taskfile.yml", "Taskfile.yaml", "taskfile.yml"]))),
    ];
    let mut scripts = BTreeMap::new();
    for (runner, tasks) in by_runner {
        for (name, lines) in tasks {
            scripts.insert((runner, name), lines.join("\n"));
        }
    }
    scripts
}

/// Each task's name and commands. A task that it depends on is a command too.
type Definitions = Vec<(String, Vec<String>)>;

fn just_recipes(text: &str) -> Definitions {
    let mut recipes = Definitions::new();
    for line in text.lines() {
        if line.starts_with([' ', '\t']) {
            if let Some((_, commands)) = recipes.last_mut() {
                commands.push(line.trim_start_matches([' ', '\t', '@', '-']).into());
            }
        } else if let Some((head, dependencies)) = line.split_once(':')
            && !line.starts_with(['#', '['])
            && !dependencies.starts_with('=')
        {
            let name = head.trim_start_matches('@').split(' ').next().unwrap_or_default();
            recipes.push((name.into(), vec![format!("just {dependencies}")]));
        }
    }
    recipes
}

fn mise_tasks(text: &str) -> Definitions {
    let strings = |item: Option<&toml_edit::Item>| -> Vec<String> {
        match item.and_then(|item| item.as_array()) {
            Some(list) => list.iter().filter_map(|it| it.as_str()).map(String::from).collect(),
            None => item.and_then(|it| it.as_str()).map(String::from).into_iter().collect(),
        }
    };
    let document: DocumentMut = text.parse().unwrap_or_default();
    let Some(tasks) = document.get("tasks").and_then(|it| it.as_table_like()) else {
        return vec![];
    };
    let mut definitions = Definitions::new();
    for (name, task) in tasks.iter() {
        let mut commands = strings(task.get("run").or(Some(task)));
        for dependency in strings(task.get("depends")) {
            commands.push(format!("mise run {dependency}"));
        }
        definitions.push((name.into(), commands));
    }
    definitions
}

fn taskfile_tasks(text: &str) -> Definitions {
    let document: Value = yaml::parse(text).unwrap_or_default();
    let Some(tasks) = document["tasks"].as_object() else { return vec![] };
    let mut definitions = Definitions::new();
    for (name, task) in tasks {
        let mut commands = Vec::new();
        for dependency in task["deps"].as_array().into_iter().flatten() {
            let name = dependency.as_str().or(dependency["task"].as_str());
            commands.extend(name.map(|name| format!("task {name}")));
        }
        let listed = task.as_array().or(task["cmds"].as_array());
        for entry in listed.into_iter().flatten().chain([task]) {
            commands.extend(entry.as_str().or(entry["cmd"].as_str()).map(String::from));
            commands.extend(entry["task"].as_str().map(|name| format!("task {name}")));
        }
        definitions.push((name.clone(), commands));
    }
    definitions
}
