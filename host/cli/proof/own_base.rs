//! The commit to compare a task's work with: where it began, plus what came in from other branches.
//!
//! A commit is the task's own if it was made in this worktree, as the reflog of `HEAD` tells, or if
//! it is on this line of history and no other branch has it. When in doubt it counts as the task's,
//! so that nothing is hidden from the judgement.

use std::collections::BTreeSet;
use std::path::Path;

use pcl_base::git;

/// Past this many separate runs of other people's commits, the rest count as the task's.
const MOST_MERGES: usize = 50;

struct Commit {
    id: String,
    parents: Vec<String>,
    /// Its author's time and its subject, which a rebase keeps.
    identity: String,
}

/// `None` if `began` is no longer in the repository. `inherited` are the task's own in any case.
pub fn find(folder: &Path, began: &str, head: &str, inherited: &[String]) -> Option<String> {
    if began == head {
        return Some(began.into());
    }
    let commits = log(folder, &["--topo-order", "--reverse", head, &format!("^{began}")])?;
    let mut base = starting_point(folder, began, head, &commits)?;
    let mut foreign = foreign_commits(folder, began, head, &commits);
    foreign.retain(|id| !inherited.contains(id));

    // Commits that rest on none of the task's can be merged whole. The others are picked.
    let mut clean: Vec<&Commit> = Vec::new();
    let mut tainted = BTreeSet::new();
    let mut runs: Vec<(&str, &str)> = Vec::new();
    for commit in &commits {
        let is_foreign = foreign.contains(&commit.id);
        if is_foreign && commit.parents.iter().all(|parent| !tainted.contains(parent)) {
            clean.retain(|tip| !commit.parents.contains(&tip.id));
            clean.push(commit);
            continue;
        }
        tainted.insert(&commit.id);
        if let ([parent], true) = (&commit.parents[..], is_foreign) {
            match runs.iter_mut().find(|(_, end)| end == parent) {
                Some((_, end)) => *end = &commit.id,
                None => runs.push((parent, &commit.id)),
            }
        }
    }
    let whole = clean.iter().map(|tip| (None, tip.id.as_str()));
    let picked = runs.iter().map(|(start, end)| (Some(*start), *end));
    for (start, end) in whole.chain(picked).take(MOST_MERGES) {
        base = merge(folder, &base, start, end).unwrap_or(base);
    }
    Some(base)
}

/// The commits since `began` that the worktree at `folder` has checked out. With `only_own`, those
/// that came in from other branches are left out.
pub fn commits_since(folder: &Path, began: &str, only_own: bool) -> Vec<String> {
    let Some(head) = git::resolve(folder, "HEAD") else { return vec![] };
    let range = ["--topo-order", "--reverse", &head, &format!("^{began}")];
    let commits = log(folder, &range).unwrap_or_default();
    let foreign =
        if only_own { foreign_commits(folder, began, &head, &commits) } else { BTreeSet::new() };
    commits.into_iter().map(|commit| commit.id).filter(|id| !foreign.contains(id)).collect()
}

/// `began` itself, unless the work has moved to a line of history that does not hold it in any form.
fn starting_point(folder: &Path, began: &str, head: &str, commits: &[Commit]) -> Option<String> {
    if commits.iter().any(|commit| commit.parents.iter().any(|parent| parent == began)) {
        return Some(began.into());
    }
    let identity = log(folder, &["-1", began])?.pop()?.identity;
    if commits.iter().any(|commit| commit.identity == identity) {
        return Some(began.into());
    }
    git::answer(folder, &["merge-base", began, head]).or_else(|| Some(began.into()))
}

fn foreign_commits(folder: &Path, began: &str, head: &str, commits: &[Commit]) -> BTreeSet<String> {
    let reflog = git::answer(folder, &["log", "--walk-reflogs", "--format=%H %gs", "HEAD", "--"]);
    let entries: Vec<_> =
        reflog.iter().flat_map(|it| it.lines()).filter_map(|it| it.split_once(' ')).collect();
    let made_here: BTreeSet<&str> =
        entries.iter().filter(|(_, action)| makes_a_commit(action)).map(|(id, _)| *id).collect();
    if commits.iter().all(|commit| made_here.contains(commit.id.as_str())) {
        return BTreeSet::new();
    }

    // Without git's own record of how we got here, as under jj, another branch may be just a
    // name for this work. Then only the default branch counts, and only from another one.
    let has_record = entries.first().is_some_and(|(id, entry)| *id == head && !is_by_jj(entry));
    let branch =
        git::answer(folder, &["symbolic-ref", "--quiet", "--short", "HEAD"]).unwrap_or_default();
    let mut arguments = vec!["rev-list".into(), head.into(), "--not".into(), began.to_owned()];
    if has_record {
        arguments.extend([format!("--exclude={branch}"), "--branches".into(), "--remotes".into()]);
    } else {
        let is_ours = |name: &&str| name.trim_start_matches("origin/") == branch;
        let defaults = git::DEFAULT_BRANCHES.into_iter().filter(|name| !is_ours(name));
        arguments.extend(defaults.filter_map(|name| git::resolve(folder, name)));
    }
    let Some(only_here) = git::answer(folder, &arguments) else { return BTreeSet::new() };
    let only_here: BTreeSet<&str> = only_here.lines().collect();

    let mut foreign = BTreeSet::new();
    let mut next_on_this_line = Some(head);
    for commit in commits.iter().rev() {
        let id = commit.id.as_str();
        let is_on_this_line = next_on_this_line == Some(id);
        if is_on_this_line {
            next_on_this_line = commit.parents.first().map(String::as_str);
        }
        let is_own = made_here.contains(id) || (is_on_this_line && only_here.contains(id));
        if !is_own {
            foreign.insert(commit.id.clone());
        }
    }
    foreign
}

/// Reads an action such as `commit (amend): …`, `pull --rebase (pick): …` or `merge main: …`.
fn makes_a_commit(entry: &str) -> bool {
    let (action, detail) = entry.split_once(':').unwrap_or((entry, ""));
    let only_moves = ["checkout", "reset", "clone", "Branch"].contains(&action)
        || ["(start)", "(finish)", "(abort)", "(reset)"].iter().any(|step| action.ends_with(step))
        || detail.trim_start().to_ascii_lowercase().starts_with("fast-forward")
        || action.is_empty()
        || is_by_jj(entry);
    !only_moves
}

/// jj writes `export from jj`. What follows a colon is a commit's subject, which may say anything.
fn is_by_jj(entry: &str) -> bool {
    let action = entry.split(':').next().unwrap_or(entry);
    action.split(' ').any(|word| word == "jj")
}

/// `base` with the commits from `start` to `end` applied, or with all of `end` merged. The result
/// is on no branch, and git's own clean-up removes it in time.
fn merge(folder: &Path, base: &str, start: Option<&str>, end: &str) -> Option<String> {
    if start.is_none() && git::answer(folder, &["merge-base", "--is-ancestor", base, end]).is_some()
    {
        return Some(end.into());
    }
    // As a child of `start`, it has that for its merge base. `--merge-base` would need git 2.40.
    let ours = match start {
        Some(start) => commit_tree(folder, &format!("{base}^{{tree}}"), &[start])?,
        None => base.to_owned(),
    };
    // A conflict still gives a tree. Its files differ from any resolution, so they count as changed.
    let merged =
        git::command(folder).args(["merge-tree", "--write-tree", &ours, end]).output().ok()?;
    let tree = String::from_utf8_lossy(&merged.stdout).lines().next()?.to_owned();
    let parents: &[&str] = if start.is_none() { &[base, end] } else { &[base] };
    commit_tree(folder, &tree, parents)
}

fn commit_tree(folder: &Path, tree: &str, parents: &[&str]) -> Option<String> {
    let mut commit = git::command(folder);
    commit.args(["commit-tree", "--no-gpg-sign", "-m", "The base of a task", tree]);
    for parent in parents {
        commit.args(["-p", parent]);
    }
    // The same history always gives the same commit.
    for who in ["AUTHOR", "COMMITTER"] {
        commit.env(format!("GIT_{who}_NAME"), "pcl").env(format!("GIT_{who}_EMAIL"), "pcl");
        commit.env(format!("GIT_{who}_DATE"), "2000-01-01T00:00:00Z");
    }
    let made = commit.output().ok().filter(|made| made.status.success())?;
    Some(String::from_utf8_lossy(&made.stdout).trim().into())
}

fn log(folder: &Path, range: &[&str]) -> Option<Vec<Commit>> {
    let format = ["log", "--no-show-signature", "--format=%H %P%x09%at %s"];
    let printed = git::answer(folder, &[&format, range, &["--"]].concat())?;
    let parse = |line: &str| {
        let (ids, identity) = line.split_once('\t')?;
        let mut ids = ids.split_whitespace().map(String::from);
        Some(Commit { id: ids.next()?, parents: ids.collect(), identity: identity.into() })
    };
    printed.lines().map(parse).collect()
}
