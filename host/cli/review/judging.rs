//! Gathers both versions of what changed, and has the guest judge them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use bstr::ByteSlice;
use pcl_base::error::{IoContext, Result};
use pcl_base::files;
use pcl_base::project::{CONFIG_FILE, Config, Patterns, Project};
use pcl_base::threads::beside;
use pcl_code::index::listing::{self, Listed};
use pcl_code::{blobs, diff, settings, syntax};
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

pub struct JudgedChange {
    pub files: Vec<ChangedFile>,
    pub judgement: Judgement,
    /// Every file of the project, changed or not.
    pub listed: Vec<Listed>,
}

/// One version of a file, before it is parsed.
#[derive(Clone)]
enum Version {
    Absent,
    Unreadable,
    Bytes(Vec<u8>),
}

/// Judges everything in the work tree that differs from the commit `base`, committed or not.
pub fn judge_change(
    guest: &Guest,
    project: &Project,
    base: &str,
    commands: &[String],
) -> Result<JudgedChange> {
    let list = || {
        guest.start();
        listing::list(project)
    };
    let (tracked, listed) = beside(|| diff::since(&project.tree, Some(base)), list);
    let listed = listed?;
    let files = changed_files(tracked?, &listed);
    let changed: Vec<_> = files.iter().map(|file| (file.path.clone(), file.status)).collect();
    Ok(JudgedChange {
        judgement: judge_files(guest, project, base, &changed, commands)?,
        files,
        listed,
    })
}

fn changed_files(tracked: Vec<diff::FileChange>, listed: &[Listed]) -> Vec<ChangedFile> {
    let mut statuses = BTreeMap::new();
    for file in tracked {
        if let Some(old_path) = file.old_path.filter(|_| file.status == 'R') {
            statuses.entry(old_path).or_insert(FileStatus::Deleted);
        }
        let status = match file.status {
            'A' | 'C' | 'R' => FileStatus::Added,
            'D' => FileStatus::Deleted,
            _ => FileStatus::Modified,
        };
        statuses.insert(file.path, status);
    }
    for file in listed.iter().filter(|file| file.is_untracked) {
        // After `git rm --cached`, git calls a file both deleted and untracked.
        let status = statuses.entry(file.path.clone()).or_insert(FileStatus::Added);
        if *status == FileStatus::Deleted {
            *status = FileStatus::Modified;
        }
    }
    statuses
        .into_iter()
        .map(|(path, status)| ChangedFile { path: path.to_string(), status })
        .collect()
}

/// Judges these files against the commit `base`. `commands` are the checks beside `pcl.yaml`'s.
pub fn judge_files(
    guest: &Guest,
    project: &Project,
    base: &str,
    changed: &[(String, FileStatus)],
    commands: &[String],
) -> Result<Judgement> {
    let mut files: Vec<_> = changed
        .iter()
        .map(|(path, status)| ChangedFile { path: path.clone(), status: *status })
        .collect();
    files.sort_by(|a, b| a.path.cmp(&b.path));
    let rules_changed =
        files.iter().any(|file| file.path == CONFIG_FILE && file.status != FileStatus::Added);
    let rules_after = match project.locate(CONFIG_FILE) {
        // A file that the change broke is a finding, and one that was broken before is an error.
        Some(path) if rules_changed => rules(&read_disk(&path)),
        Some(path) => Config::read(&path).map(|_| rules(&read_disk(&path)))?,
        None => None,
    };
    let rules_before =
        if rules_changed { rules(&read_base(project, base, &[CONFIG_FILE])?[0]) } else { None };
    let in_force = rules_before.as_ref().or(rules_after.as_ref());
    let mut commands = commands.to_vec();
    commands
        .extend(in_force.iter().flat_map(|rules| &rules.checks).map(|check| check.command.clone()));
    let protected =
        Patterns::new(in_force.iter().flat_map(|rules| &rules.protected).map(String::as_str))?;

    let plan = PlanRequest { files, commands };
    let readings = guest.call(&plan)?;
    let PlanRequest { files, commands } = plan;
    let mut versions = Vec::new();
    for (file, (before, after)) in
        files.iter().zip(read_contents(project, base, &files, &readings)?)
    {
        let protected_by = protected.covering(Path::new(&file.path)).map(String::from);
        versions.push(FileVersions {
            path: file.path.clone(),
            status: file.status,
            protected_by,
            before,
            after,
        });
    }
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
                syntax::read(language, !path.ends_with("ts"), text).map(Contents::Syntax)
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

fn rules(version: &Version) -> Option<ProjectRules> {
    let Version::Bytes(bytes) = version else { return None };
    let text = files::decode(bytes);
    let config = Config::parse(&text).ok()?;
    let mut checks = Vec::new();
    for (name, command) in config.checks().ok()? {
        let line = text.lines().position(|line| line.trim_start().starts_with(&format!("{name}:")));
        checks.push(NamedCheck {
            name: name.into(),
            command: command.into(),
            line: line.unwrap_or(0) as u32 + 1,
        });
    }
    Some(ProjectRules { checks, protected: config.permissions.agent_may_not_modify.clone() })
}
