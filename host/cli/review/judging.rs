//! Gathers both versions of what changed, and has the guest judge them.

use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use pcl_base::error::{IoContext, Result};
use pcl_base::files::{self, Limit};
use pcl_base::project::{CONFIG_FILE, Config, Patterns, Project};
use pcl_code::{blobs, settings, syntax};
use pcl_component::Guest;
use pcl_component::wit::review::{
    ChangeRequest, ChangedFile, Contents, FileStatus, FileVersions, Judgement, NamedCheck,
    PlanRequest, ProjectRules, Reading,
};
use rayon::prelude::*;

/// A larger file is reported as unread. People write none of that size.
const LARGEST_FILE: usize = 2 << 20;
/// All that is parsed for one change, which bounds the guest's memory.
const MOST_BYTES: usize = 64 << 20;

/// One version of a file, before it is parsed.
#[derive(Clone)]
enum Version {
    Absent,
    Unreadable,
    Bytes(Vec<u8>),
}

/// Judges these files against the commit `base`. `commands` are the checks beside `pcl.yaml`'s.
pub fn judge_files(
    guest: &Guest,
    project: &Project,
    base: &str,
    mut files: Vec<ChangedFile>,
    commands: &[String],
) -> Result<Judgement> {
    files.sort_by(|a, b| a.path.cmp(&b.path));
    let (before, after) = Rules::before_and_after(project, base, &files)?;
    let none = Config::default();
    let in_force = before.as_ref().or(after.as_ref());
    let config = in_force.map_or(&none, |rules| &rules.config);
    let mut commands = commands.to_vec();
    commands
        .extend(in_force.iter().flat_map(|rules| &rules.checks).map(|check| check.command.clone()));
    let protected =
        Patterns::new(config.permissions.agent_may_not_modify.iter().map(String::as_str))?;
    let sensitive = config.sensitive_code()?;

    let plan = PlanRequest { files, commands };
    let mut readings = guest.call(&plan)?;
    let PlanRequest { files, commands } = plan;
    // A finding quotes what it is about, and a sensitive file is never quoted.
    let mut is_withheld = Vec::new();
    for (file, reading) in files.iter().zip(&mut readings) {
        let withholds = !matches!(reading, Reading::Unread)
            && sensitive.covering(Path::new(&file.path)).is_some();
        is_withheld.push(withholds && !matches!(reading, Reading::SyntaxIfTested(_)));
        if withholds {
            *reading = Reading::Unread;
        }
    }
    let contents = read_contents(project, base, &files, &readings)?;
    let mut versions = Vec::new();
    for ((file, (before, mut after)), is_withheld) in
        files.into_iter().zip(contents).zip(is_withheld)
    {
        let protected_by = protected.covering(Path::new(&file.path)).map(String::from);
        if is_withheld && protected_by.is_none() {
            after = Contents::Unreadable;
        }
        versions.push(FileVersions {
            path: file.path,
            status: file.status,
            protected_by,
            before,
            after,
        });
    }
    let (rules_before, rules_after) = (before.map(Rules::into_facts), after.map(Rules::into_facts));
    guest.call(&ChangeRequest { files: versions, commands, rules_before, rules_after })
}

/// Each file before and after, read as the plan says.
fn read_contents(
    project: &Project,
    base: &str,
    files: &[ChangedFile],
    readings: &[Reading],
) -> Result<Vec<(Contents, Contents)>> {
    let wanted = |position: &usize| !matches!(readings[*position], Reading::Unread);
    let in_base: Vec<usize> = (0..files.len())
        .filter(wanted)
        .filter(|it| files[*it].status != FileStatus::Added)
        .collect();
    let paths: Vec<&str> = in_base.iter().map(|position| files[*position].path.as_str()).collect();
    let mut versions = vec![[Version::Absent, Version::Absent]; files.len()];
    for (position, version) in in_base.iter().zip(read_base(project, base, &paths)?) {
        versions[*position][0] = version;
    }
    let mut total = 0;
    for position in (0..files.len()).filter(wanted) {
        let (file, both) = (&files[position], &mut versions[position]);
        if file.status != FileStatus::Deleted {
            both[1] = read_disk(&project.tree.join(&file.path));
        }
        let may_hold_tests = both.iter().any(|version| match version {
            Version::Bytes(bytes) => bytes.contains_str("test"),
            _ => false,
        });
        if matches!(readings[position], Reading::SyntaxIfTested(_)) && !may_hold_tests {
            *both = [Version::Absent, Version::Absent];
        }
        total += both.iter().map(Version::size).sum::<usize>();
        if total > MOST_BYTES {
            *both = [Version::Unreadable, Version::Unreadable];
        }
    }
    let parse_both = |(position, [before, after]): (usize, [Version; 2])| {
        let parse = |version: Version| version.parse(&files[position].path, &readings[position]);
        rayon::join(|| parse(before), || parse(after))
    };
    Ok(versions.into_par_iter().enumerate().map(parse_both).collect())
}

impl Version {
    fn size(&self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            _ => 0,
        }
    }

    fn parse(self, path: &str, reading: &Reading) -> Contents {
        let text = match self {
            Self::Absent => return Contents::Absent,
            Self::Unreadable => return Contents::Unreadable,
            Self::Bytes(bytes) => files::decode(&bytes).replace("\r\n", "\n"),
        };
        let contents = match *reading {
            Reading::Unread => Some(Contents::Absent),
            Reading::Syntax(language) | Reading::SyntaxIfTested(language) => {
                let has_jsx = ![".ts", ".mts", ".cts"].iter().any(|end| path.ends_with(end));
                syntax::read(language, has_jsx, text).map(Contents::Syntax)
            }
            Reading::Settings(format) => settings::read(format, &text).map(Contents::Settings),
        };
        contents.unwrap_or(Contents::Unreadable)
    }
}

fn read_base(project: &Project, base: &str, paths: &[&str]) -> Result<Vec<Version>> {
    let names: Vec<String> = paths.iter().map(|path| format!("{base}:./{path}")).collect();
    let mut versions = vec![Version::Unreadable; names.len()];
    let mut total = 0;
    let keep = |position: usize, bytes: &[u8]| {
        if bytes.len() <= LARGEST_FILE && total <= MOST_BYTES {
            total += bytes.len();
            versions[position] = Version::Bytes(bytes.into());
        }
    };
    blobs::read(&project.tree, &names, keep).reading(&project.tree)?;
    Ok(versions)
}

/// A link is not followed, as it may lead out of the project.
fn read_disk(path: &Path) -> Version {
    let is_small_file =
        path.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_FILE as u64);
    if !is_small_file {
        return Version::Unreadable;
    }
    fs::read(path).map_or(Version::Unreadable, Version::Bytes)
}

/// One version of `pcl.yaml`.
struct Rules {
    config: Config,
    checks: Vec<NamedCheck>,
}

impl Rules {
    /// The first is absent unless the change touched the file. A file that the change broke is
    /// absent too, which is a finding, while one that was broken before is an error.
    fn before_and_after(
        project: &Project,
        base: &str,
        files: &[ChangedFile],
    ) -> Result<(Option<Self>, Option<Self>)> {
        let read = |path: PathBuf| Self::parse(&files::read_text(&path, Limit::SETTINGS)?);
        let after = project.locate(CONFIG_FILE).map(read).transpose();
        if !files.iter().any(|file| file.path == CONFIG_FILE && file.status != FileStatus::Added) {
            return Ok((None, after?));
        }
        let before = match &read_base(project, base, &[CONFIG_FILE])?[0] {
            Version::Bytes(bytes) => Self::parse(&files::decode(bytes)).ok(),
            _ => None,
        };
        Ok((before, after.unwrap_or(None)))
    }

    fn parse(text: &str) -> Result<Self> {
        let config = Config::parse(text)?;
        let mut checks = Vec::new();
        for (name, command) in config.checks().unwrap_or_default() {
            let line =
                text.lines().position(|line| line.trim_start().starts_with(&format!("{name}:")));
            checks.push(NamedCheck {
                name: name.into(),
                command: command.into(),
                line: line.unwrap_or(0) as u32 + 1,
            });
        }
        Ok(Self { config, checks })
    }

    fn into_facts(self) -> ProjectRules {
        ProjectRules {
            checks: self.checks,
            protected: self.config.permissions.agent_may_not_modify,
        }
    }
}
