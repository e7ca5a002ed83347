//! Finds the programs that a project's checks need and this machine lacks.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fmt};

use super::build_files::{self, Step};

/// The shell's own commands and words. They need no program, and make none.
const BUILT_IN: &str = "! : [ [[ { } break case cd command continue do done echo elif else esac \
    exit export false fi for if local popd printf pushd pwd read return set shift test then time \
    trap true type ulimit umask unset until wait while";
/// After a step with one of these words, other programs may be found than can be seen from here.
const CHANGES_PROGRAMS: [&str; 4] = ["install", "ci", "sync", "venv"];

pub struct MissingProgram {
    pub check: String,
    pub name: String,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Program,
    NodePackage,
    PythonModule,
}

/// `checks` are names with their commands. A step that cannot be judged is passed over.
pub fn missing_programs(tree: &Path, checks: &[(&str, &str)]) -> Vec<MissingProgram> {
    let mut missing: Vec<MissingProgram> = Vec::new();
    for (check, command) in checks {
        let mut may_have_built = false;
        for step in build_files::steps(tree, command) {
            if changes_programs(&step) {
                break;
            }
            let Some(program) = step.words.first() else { continue };
            if BUILT_IN.split(' ').any(|word| word == program) {
                continue;
            }
            let may_be_built = may_have_built && program.contains('/');
            let is_known = !program.contains(['$', '`', '~', '*']) && step.folder.is_dir();
            if is_known
                && !step.is_optional
                && !may_be_built
                && let Some((name, kind)) = lacked_by(&step)
                && missing.iter().all(|earlier| earlier.name != name)
            {
                missing.push(MissingProgram { check: check.to_string(), name: name.into(), kind });
            }
            may_have_built = true;
        }
    }
    missing
}

fn changes_programs(step: &Step) -> bool {
    let reads_a_script = step.words.first().is_some_and(|it| it == "source" || it == ".");
    let installs =
        step.words.iter().skip(1).take(3).any(|it| CHANGES_PROGRAMS.contains(&it.as_str()));
    step.sets_path || reads_a_script || installs
}

fn lacked_by(step: &Step) -> Option<(&str, Kind)> {
    let words: Vec<&str> = step.words.iter().map(String::as_str).collect();
    match words[..] {
        [program, ..] if !is_found(program, step) => {
            let kind = if step.is_in_package_script { Kind::NodePackage } else { Kind::Program };
            Some((program, kind))
        }
        ["exec" | "env", program, ..] if !program.contains(['=', '-']) => {
            (!is_found(program, step)).then_some((program, Kind::Program))
        }
        [python @ ("python" | "python3"), "-m", module, ..] => {
            lacks_module(python, module, &step.folder).then_some((module, Kind::PythonModule))
        }
        _ => None,
    }
}

fn is_found(program: &str, step: &Step) -> bool {
    if program.contains('/') {
        return is_program(&step.folder.join(program));
    }
    let mut folders: Vec<PathBuf> =
        env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    if step.is_in_package_script {
        folders.extend(step.folder.ancestors().map(|above| above.join("node_modules/.bin")));
        // Yarn can serve packages from its cache, with no folder of programs.
        if step.folder.ancestors().any(|above| above.join(".pnp.cjs").exists()) {
            return true;
        }
    }
    #[cfg(windows)]
    folders.extend(crate::proof::runner::bash_tools(&step.folder));
    folders.iter().any(|folder| is_program(&step.folder.join(folder).join(program)))
}

pub fn is_on_path(program: &str) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).any(|folder| is_program(&folder.join(program)))
}

#[cfg(unix)]
fn is_program(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
}

#[cfg(not(unix))]
fn is_program(path: &Path) -> bool {
    path.is_file() || ["exe", "cmd", "bat"].iter().any(|it| path.with_added_extension(it).is_file())
}

/// Asks Python where a module is. Looking for a top-level one imports none of the project's code.
fn lacks_module(python: &str, module: &str, folder: &Path) -> bool {
    const NOT_FOUND: i32 = 3;
    let script = format!(
        "import sys; here = sys.path.pop(0); import importlib.util; sys.path.insert(0, here); \
         sys.exit(0 if importlib.util.find_spec(sys.argv[1]) else {NOT_FOUND})"
    );
    let top_level = module.split('.').next().unwrap_or(module);
    let mut command = Command::new(python);
    command.args(["-c", &script, top_level]).current_dir(folder).stdin(Stdio::null());
    command.output().is_ok_and(|ran| ran.status.code() == Some(NOT_FOUND))
}

impl MissingProgram {
    pub fn hint(&self) -> &'static str {
        match self.kind {
            Kind::Program => "install it or put it on PATH, or change the command in pcl.yaml",
            Kind::NodePackage => "install the project's packages, such as with `npm install`",
            Kind::PythonModule => "install it, or activate the project's virtual environment",
        }
    }
}

impl fmt::Display for MissingProgram {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the {} check needs `{}`, which was not found", self.check, self.name)
    }
}
