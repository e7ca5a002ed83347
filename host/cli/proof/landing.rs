//! Gathers where the work that a packet proved is now: on a branch, in a worktree, or nowhere.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use bstr::ByteSlice;
use pcl_base::error::{IoContext, Result};
use pcl_base::project::Project;
use pcl_base::{files, git};
use pcl_code::blobs;
use pcl_component::Guest;
use pcl_component::wit::proof::{FileVersion, LandingRequest, TracedFile};

use super::line_sum::line_sum;
use super::packet::{ChangeType, ChangedFile, Packet, Repository};
use super::{changes, worktree};

/// A file as one commit has it.
#[derive(Clone, Default)]
struct Version {
    line_sum: u64,
    /// Absent if the commit has no such file.
    sha256: Option<String>,
}

/// Whether the default branch, here or on the remote, has each packet's change.
pub fn on_default_branch(
    guest: &Guest,
    project: &Project,
    packets: &[&Packet],
) -> Result<Vec<bool>> {
    let mut landed = vec![false; packets.len()];
    if packets.is_empty() || !project.has_git() {
        return Ok(landed);
    }
    let mut tips = existing_commits(&project.tree, git::DEFAULT_BRANCHES);
    if tips.is_empty() {
        // Whatever it is called, the main checkout usually has it.
        let branch = worktree::folder(project, worktree::MAIN).and_then(|it| worktree::branch(&it));
        tips = existing_commits(&project.tree, branch.as_deref());
    }
    for tip in tips {
        if landed.contains(&false) {
            for (all, here) in landed.iter_mut().zip(on(guest, project, &tip, packets)?) {
                *all |= here;
            }
        }
    }
    Ok(landed)
}

/// Whether the history of `tip` has each packet's change.
pub fn on(guest: &Guest, project: &Project, tip: &str, packets: &[&Packet]) -> Result<Vec<bool>> {
    let mut range = vec!["--first-parent".to_owned(), tip.to_owned()];
    range.extend(before_every_base(&project.tree, tip, packets).map(|commit| format!("^{commit}")));
    let paths = packets.iter().flat_map(|packet| traceable(packet)).map(|file| file.path.as_str());
    let history = versions(project, &range, &paths.collect())?;

    let trace = |file: &ChangedFile| {
        let describe = |version: &Version| FileVersion {
            line_sum: version.line_sum,
            is_as_checked: version.sha256.as_deref() == file.sha256(),
        };
        TracedFile {
            path: file.path.clone(),
            was_untracked: file.change_type == ChangeType::Untracked,
            line_sums: file.line_sums,
            versions: history.get(&file.path).into_iter().flatten().map(describe).collect(),
        }
    };
    let changes = packets.iter().map(|packet| traceable(packet).map(trace).collect()).collect();
    guest.call(&LandingRequest { changes })
}

/// Whether this worktree has each packet's change, committed or not.
pub fn in_worktree(guest: &Guest, project: &Project, packets: &[&Packet]) -> Result<Vec<bool>> {
    let mut found = match git::resolve(&project.tree, "HEAD") {
        Some(head) => on(guest, project, &head, packets)?,
        None => vec![false; packets.len()],
    };
    let is_on_disk = |file: &ChangedFile| {
        files::sha256_file(&project.tree.join(&file.path)).ok().as_deref() == file.sha256()
    };
    for (is_here, packet) in found.iter_mut().zip(packets) {
        *is_here = *is_here || traceable(packet).all(is_on_disk);
    }
    Ok(found)
}

/// Whether this is where the work was done, and it has not been thrown away.
pub fn is_at_home(project: &Project, packet: &Packet) -> Result<bool> {
    let Repository { worktree: home, branch, .. } = &packet.findings.repository;
    let is_same_place = home.as_ref().is_none_or(|home| {
        *home == worktree::name(project) && *branch == worktree::branch(&project.tree)
    });
    Ok(is_same_place && !packet.is_from_elsewhere() && is_kept(project, packet)?)
}

/// Whether the work may still exist, in any state. It is false only if that is sure.
pub fn is_kept(project: &Project, packet: &Packet) -> Result<bool> {
    let repository = &packet.findings.repository;
    let (Some(base), Some(home)) = (&repository.base_revision, &repository.worktree) else {
        return Ok(true);
    };
    let changed: Vec<&ChangedFile> = traceable(packet).collect();
    let sums: Option<Vec<(u64, u64)>> = changed.iter().map(|file| file.line_sums).collect();
    let Some(sums) = sums.filter(|sums| sums.iter().any(|(before, after)| before != after)) else {
        return Ok(true);
    };
    let at_base: Vec<u64> = sums.iter().map(|(before, _)| *before).collect();

    if let Some(folder) = worktree::folder(project, home) {
        let read = |file: &&ChangedFile| fs::read(folder.join(&file.path)).unwrap_or_default();
        let on_disk: Vec<u64> = changed.iter().map(|file| line_sum(&read(file))).collect();
        // On another branch, only what is not committed can be this work.
        let is_on_its_branch = worktree::branch(&folder) == repository.branch;
        if on_disk != at_base
            && (is_on_its_branch || on_disk != line_sums(&folder, "HEAD", &changed)?)
        {
            return Ok(true);
        }
    }
    for tip in existing_commits(&project.tree, repository.branch.as_deref()) {
        if line_sums(&project.tree, &tip, &changed)? != at_base {
            return Ok(true);
        }
    }
    // It may have gone to another branch or a stash. The default branch's own past does not count.
    let mut elsewhere = Vec::from(["--ignore-missing", "--all", "--not", base].map(String::from));
    elsewhere.extend(git::DEFAULT_BRANCHES.map(String::from));
    let history =
        versions(project, &elsewhere, &changed.iter().map(|it| it.path.as_str()).collect())?;
    Ok(changed.iter().any(|file| {
        let mut versions = history.get(&file.path).into_iter().flatten().skip(1);
        // With `core.autocrlf`, git stores other line ends than those that were checked.
        let checked_sum = file.line_sums.filter(|(before, after)| before != after).map(|it| it.1);
        versions.any(|it| it.sha256.as_deref() == file.sha256() || Some(it.line_sum) == checked_sum)
    }))
}

/// A sensitive file has no digest to look for.
fn traceable(packet: &Packet) -> impl Iterator<Item = &ChangedFile> {
    let changes = packet.findings.changes.iter();
    changes.filter(|file| file.digest.is_some() || file.change_type == ChangeType::Deleted)
}

fn line_sums(folder: &Path, commit: &str, files: &[&ChangedFile]) -> Result<Vec<u64>> {
    let names: Vec<String> = files.iter().map(|file| format!("{commit}:./{}", file.path)).collect();
    let mut sums = vec![0; names.len()];
    blobs::read(folder, &names, |position, contents| sums[position] = line_sum(contents))
        .reading(folder)?;
    Ok(sums)
}

fn existing_commits<'a>(folder: &Path, names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut arguments = vec!["rev-list", "--no-walk", "--ignore-missing", "--end-of-options"];
    arguments.extend(names);
    arguments.push("--");
    let printed = git::output(folder, arguments).unwrap_or_default();
    printed.lines().map(|id| id.to_str_lossy().into()).collect()
}

/// Nothing that this commit or its past has can be the work of these packets.
fn before_every_base(folder: &Path, tip: &str, packets: &[&Packet]) -> Option<String> {
    let bases = packets.iter().map(|packet| packet.findings.repository.base_revision.as_deref());
    let bases = existing_commits(folder, bases.collect::<Option<BTreeSet<&str>>>()?);
    let mut arguments = vec!["merge-base", "--octopus", tip, bases.first()?];
    arguments.extend(bases.iter().skip(1).map(String::as_str));
    git::answer(folder, &arguments)
}

/// What each path was before the commits of `range`, and then after each one that changed it.
fn versions(
    project: &Project,
    range: &[String],
    paths: &BTreeSet<&str>,
) -> Result<BTreeMap<String, Vec<Version>>> {
    let flags = [
        "log",
        "--reverse",
        "--format=",
        "--raw",
        "-z",
        "--no-abbrev",
        "--no-renames",
        "--root",
        "-m",
    ];
    let mut arguments = Vec::from(flags.map(String::from));
    arguments.extend_from_slice(range);
    arguments.push("--".into());
    if paths.len() <= git::PATHS_AT_ONCE {
        arguments.extend(paths.iter().map(|path| format!(":(literal){path}")));
    }
    // A clone that lacks some history has no record of a landing, which is not an error.
    let printed = git::output(&project.tree, arguments).unwrap_or_default();

    // Each change is `:<mode> <mode> <old id> <new id> <status>` and then its path.
    let mut ids_by_path = BTreeMap::<String, Vec<String>>::new();
    let mut fields = printed.split_str("\0");
    let prefix = worktree::prefix(project);
    while let Some(field) = fields.next() {
        let words: Vec<_> = field.trim_ascii().split_str(" ").map(<[u8]>::to_str_lossy).collect();
        let [_, _, old, new, _] = &words[..] else { continue };
        let path = changes::seen_from(prefix, fields.next().unwrap_or_default()).to_string();
        if paths.contains(path.as_str()) {
            ids_by_path.entry(path).or_insert_with(|| vec![old.to_string()]).push(new.to_string());
        }
    }

    let ids = Vec::from_iter(ids_by_path.values().flatten().cloned().collect::<BTreeSet<_>>());
    let mut by_id = BTreeMap::new();
    blobs::read(&project.tree, &ids, |position, contents| {
        let sha256 = Some(files::sha256(contents));
        by_id.insert(&ids[position], Version { line_sum: line_sum(contents), sha256 });
    })
    .reading(&project.tree)?;
    let read =
        |ids: &[String]| ids.iter().map(|id| by_id.get(id).cloned().unwrap_or_default()).collect();
    Ok(ids_by_path.iter().map(|(path, ids)| (path.clone(), read(ids))).collect())
}
