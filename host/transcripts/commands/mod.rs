//! Reads a shell command for what it sets out to do: the checks that it runs, the files that it
//! writes, and how their exit statuses combine. `judge` then says how each part went.

use std::path::{Path, PathBuf};

use pcl_component::wit::sessions::{CheckKind, Lookup};

use crate::places::{FileKind, Places};
use crate::shell::{self, Joint, Step};
use crate::words::{Names, Words};
use crate::workspace::{comparable, native_spelling};

mod flow;
mod judge;
mod printed;
mod programs;
mod tasks;
#[cfg(test)]
mod tests;
mod wrappers;
mod writes;

use flow::Flow;
pub use judge::Effect;
use programs::{Class, HARMLESS, READERS, SEARCHERS};
pub use tasks::Tasks;
use wrappers::{Invocation, Runs};
pub use writes::patched_files;

/// `sh -c` inside `sh -c`, and no deeper.
const DEEPEST_SHELL: u8 = 3;
/// Options that name the subfolder or package to work in.
static PART_OPTIONS: Names = Names::new(
    "-C -F --filter --prefix --dir --cwd --workspace workspace --directory --manifest-path",
);

pub struct Command {
    parts: Vec<Part>,
}

/// One simple command.
struct Part {
    role: Role,
    flow: Flow,
}

enum Role {
    Check(PlannedCheck),
    Write(FileKind),
    /// It may be a check. It runs in this part of the project.
    Unclassified(Option<PathBuf>),
    Lookup(Lookup),
    /// It prints this text, which shows how far the command got.
    Echo(String),
    Harmless,
    Other,
}

struct PlannedCheck {
    kind: CheckKind,
    /// `None` for the whole project.
    part: Option<PathBuf>,
    class: Class,
}

impl Command {
    /// Reads `script`, which starts in `folder`.
    pub fn read(script: &str, folder: &Path, places: &mut Places) -> Self {
        let steps = inline_shells(shell::steps(script), DEEPEST_SHELL);
        let mut reader = Reader { places, folders: vec![Some(folder.into())] };
        let mut parts = Vec::new();
        for (step, flow) in steps.iter().zip(flow::of(&steps)) {
            let role = reader.role(step);
            if !step.words.is_empty() {
                parts.push(Part { role, flow });
            }
        }
        Self { parts }
    }

    /// What it looks at, if that is all it does.
    pub fn lookup(&self) -> Option<Lookup> {
        let mut first = None;
        for part in &self.parts {
            match part.role {
                Role::Lookup(lookup) => first = first.or(Some(lookup)),
                Role::Echo(_) | Role::Harmless => {}
                _ => return None,
            }
        }
        first
    }

    /// Whether files may differ after it, so that reading them again is no waste.
    pub fn may_change_files(&self) -> bool {
        let may_write =
            |role: &Role| matches!(role, Role::Write(_) | Role::Unclassified(_) | Role::Other);
        self.parts.iter().any(|part| may_write(&part.role))
    }

    /// The most effects that judging it can give.
    pub fn most_effects(&self) -> usize {
        let has_effect =
            |role: &Role| matches!(role, Role::Check(_) | Role::Write(_) | Role::Unclassified(_));
        self.parts.iter().filter(|part| has_effect(&part.role)).count()
    }
}

/// Replaces each `sh -c SCRIPT` and `x=$(SCRIPT)` with the script's own steps, as a group.
fn inline_shells(steps: Vec<Step>, depth: u8) -> Vec<Step> {
    let mut inlined = Vec::new();
    for step in steps {
        let Some(mut inner) = inner_steps(&step).filter(|_| depth > 0) else {
            inlined.push(step);
            continue;
        };
        inner = inline_shells(inner, depth - 1);
        inlined.push(Step { depth: step.depth, ..Step::default() });
        for inner_step in inner {
            inlined.push(Step { depth: step.depth + 1 + inner_step.depth, ..inner_step });
        }
        inlined.push(Step { words: Vec::new(), ..step });
    }
    inlined
}

fn inner_steps(step: &Step) -> Option<Vec<Step>> {
    if let [assignment] = &step.words[..] {
        let script = assignment.split_once("=$(")?.1.strip_suffix(')')?;
        let mut steps = shell::steps(script);
        for step in &mut steps {
            step.outputs.push("$variable".into());
        }
        return Some(steps);
    }
    let words: Vec<&str> = step.words.iter().map(String::as_str).collect();
    let Runs::Script(script, is_in_container) = wrappers::unwrap(&words) else { return None };
    let mut steps = shell::steps(script);
    if is_in_container {
        // A container has the project in a folder of its own.
        steps.retain(|step| step.words.first().is_none_or(|program| program != "cd"));
    }
    Some(steps)
}

struct Reader<'r, 'a> {
    places: &'r mut Places<'a>,
    /// The working folder at each depth of brackets. `None` once a variable has named it.
    folders: Vec<Option<PathBuf>>,
}

impl Reader<'_, '_> {
    fn role(&mut self, step: &Step) -> Role {
        let outer = self.folder().map(PathBuf::from);
        self.folders.resize(step.depth + 1, outer);
        let words: Vec<&str> = step.words.iter().map(String::as_str).collect();
        let invocation = match wrappers::unwrap(&words) {
            Runs::Nothing => return Role::Harmless,
            Runs::Script(..) => return Role::Unclassified(None),
            Runs::Program(invocation) => invocation,
        };
        if let Some(kind) = self.write(invocation, step) {
            return Role::Write(kind);
        }
        let class = self.places.workspace.tasks.classify(invocation);
        if class == Class::NoCheck {
            return self.everyday_role(invocation, step);
        }
        if self.folder().is_some_and(|folder| !self.places.holds(folder)) {
            return Role::Other;
        }
        let part = self.part(invocation);
        match class {
            Class::Check(kind) => Role::Check(PlannedCheck { kind, part, class }),
            Class::Finish { .. } => {
                Role::Check(PlannedCheck { kind: CheckKind::Test, part: None, class })
            }
            _ => Role::Unclassified(part),
        }
    }

    fn everyday_role(&mut self, invocation: Invocation, step: &Step) -> Role {
        let Invocation { program, arguments, .. } = invocation;
        match (program, wrappers::operands(arguments)) {
            ("cd" | "pushd" | "Set-Location" | "Push-Location", target) => {
                let folder = match target {
                    [target] if target.contains("--show-toplevel") => {
                        Some(self.places.first_folder.clone())
                    }
                    [target] => self.resolve(target),
                    _ => None,
                };
                self.folders[step.depth] = folder;
                Role::Harmless
            }
            ("git", ["worktree", "add", rest @ ..]) => {
                let path = wrappers::after_options(rest, Words("-b -B")).first();
                let is_our_repository = self.folder().is_some_and(|it| self.places.holds(it));
                if is_our_repository && let Some(folder) = path.and_then(|it| self.resolve(it)) {
                    self.places.add_worktree(&folder);
                }
                Role::Other
            }
            ("git", ["grep" | "ls-files", ..]) => Role::Lookup(Lookup::Search),
            ("echo", words) if step.then != Joint::Pipe && step.outputs.is_empty() => {
                Role::Echo(words.join(" "))
            }
            _ if step.outputs.iter().any(|output| !shell::is_null_device(output)) => Role::Other,
            // With no file to read, they only shorten what another program prints.
            ("head" | "tail", [] | [_]) if !arguments.iter().any(|it| it.contains(['.', '/'])) => {
                Role::Harmless
            }
            _ if SEARCHERS.has(program) => Role::Lookup(Lookup::Search),
            _ if READERS.has(program) => Role::Lookup(Lookup::Read),
            _ if HARMLESS.has(program) => Role::Harmless,
            _ => Role::Other,
        }
    }

    fn write(&mut self, invocation: Invocation, step: &Step) -> Option<FileKind> {
        if invocation.is_in_container {
            return None;
        }
        let writes = writes::of(invocation, step);
        let mut kind = None;
        for file in writes.written {
            if let Some(file) = self.resolve(file) {
                kind = kind.max(self.places.write(&file));
            }
        }
        let mut removed = writes.removed.iter().filter_map(|file| self.resolve(file));
        let patches_ours =
            writes.has_unseen_patch && self.folder().is_none_or(|it| self.places.holds(it));
        if patches_ours || removed.any(|file| self.places.removes_code(&file)) {
            return Some(FileKind::Code);
        }
        kind
    }

    /// The subfolder or package that a program works in.
    fn part(&self, invocation: Invocation) -> Option<PathBuf> {
        let mut folder = self.folder()?.to_path_buf();
        for pair in invocation.arguments.windows(2) {
            if PART_OPTIONS.has(pair[0]) || (invocation.program == "npm" && pair[0] == "-w") {
                folder.push(pair[1]);
            }
        }
        Some(comparable(&folder)).filter(|folder| !self.places.first_folder.starts_with(folder))
    }

    fn folder(&self) -> Option<&Path> {
        self.folders.last()?.as_deref()
    }

    /// What a variable or `~` stands for is not known, so such a path is not claimed.
    fn resolve(&self, path: &str) -> Option<PathBuf> {
        if path.split(['/', '\\']).any(|part| part.starts_with(['$', '~', '`'])) {
            return None;
        }
        let path = PathBuf::from(&*native_spelling(path));
        if path.has_root() { Some(path) } else { Some(self.folder()?.join(path)) }
    }
}
