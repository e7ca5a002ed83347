//! What reading a task's change shows.

use pcl_base::error::{Error, Result};
use pcl_base::project::Project;
use pcl_base::terminal;
use pcl_code::diff::Mode;
use pcl_component::Guest;
use pcl_component::wit::review::{self, Finding, FindingCode, Judgement};

use crate::code::impact::{Analysis, DiffChoice};
use crate::command::Invocation;
use crate::proof::changes;
use crate::proof::checking::Survey;
use crate::proof::packet::{ChangedFile, Untouched};
use crate::proof::tree::Tree;
use crate::review::judging::judge_files;

pub fn survey(
    guest: &Guest,
    project: &Project,
    base: &str,
    changes: &[ChangedFile],
    commands: &[String],
) -> Result<Survey> {
    let files = changes
        .iter()
        .map(|file| review::ChangedFile { path: file.path.clone(), status: file.status() });
    let judgement = judge_files(guest, project, base, files.collect(), commands)?;
    let renamed = judgement.renamed.into_iter().map(|test| (test.old_name, test.name));
    let Judgement { findings, mut tests, mut expectations, .. } = judgement;
    // These are stored in the packet.
    let mut quoted = Vec::new();
    for test in &mut tests {
        quoted.push(&mut test.name);
        quoted.extend(&mut test.suites);
    }
    for expectation in &mut expectations {
        quoted.extend([&mut expectation.test, &mut expectation.before, &mut expectation.after]);
    }
    guest.mask_all(quoted)?;
    Ok(Survey { findings, tests, expectations, renamed: renamed.collect() })
}

pub fn has_change(guest: &Guest, project: &Project, base: Option<&str>) -> Result<bool> {
    let Some(base) = base else { return Ok(true) };
    Ok(findings_since(guest, project, base)?.iter().all(|it| it.code != FindingCode::NoChange))
}

/// A renewal judges no change, so it must not rest on one that is not even committed.
pub fn require_nothing_weakened(guest: &Guest, project: &Project, head: &str) -> Result<()> {
    let findings = findings_since(guest, project, head)?;
    match findings.iter().find(|finding| finding.code != FindingCode::NoChange) {
        None => Ok(()),
        Some(Finding { path, .. }) => {
            let message = format!("no proof is renewed beside the uncommitted change to {path}");
            Err(Error::invalid_input(message)
                .hint("run `pcl review --base HEAD`, and undo or stash it"))
        }
    }
}

fn findings_since(guest: &Guest, project: &Project, base: &str) -> Result<Vec<Finding>> {
    let tree = Tree::read(guest, project)?;
    let changes = changes::since(guest, project, &tree, Some(base), &Default::default())?;
    Ok(survey(guest, project, base, &changes, &[])?.findings)
}

/// The files that such a change is likely to touch, and that this one did not.
pub fn untouched(invocation: &Invocation, project: &Project, base: Option<&str>) -> Vec<Untouched> {
    if !project.has_git() {
        return vec![];
    }
    let mode = Mode { base: base.map(String::from), include_untracked: true, ..Mode::default() };
    let describe =
        |(path, reason): (&str, &str)| Untouched { path: path.into(), reason: reason.into() };
    match Analysis::run(invocation, project, DiffChoice::Git(&mode), None) {
        Ok(analysis) => analysis.likely_impacted().map(describe).collect(),
        Err(cause) => {
            terminal::warn(&format!("likely-impacted files are not listed: {cause}"));
            vec![]
        }
    }
}
