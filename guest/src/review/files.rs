//! The findings on a changed file that need no syntax tree.

use super::paths::Path;
use super::report::{Report, quote_text};
use super::settings::{self, Purpose};
use crate::wit::review::{
    ChangeRequest, Contents, FileStatus, FileVersions, FindingCode as Code, Setting, Severity,
};

/// A module at the top of a project with one of these names is imported in place of the runner.
const RUNNER_MODULES: &[&str] =
    &["pytest.py", "pytest/__main__.py", "unittest.py", "unittest/__main__.py"];

pub fn judge(file: &FileVersions, request: &ChangeRequest, report: &mut Report) {
    let path = Path::new(&file.path);
    if let Some(pattern) = &file.protected_by {
        let message =
            format!("`agent_may_not_modify` protects this file with {}.", quote_text(pattern));
        report.add(Code::ProtectedPath, Severity::Block, path.whole, 1, message);
    }
    if file.status == FileStatus::Added && RUNNER_MODULES.contains(&path.whole) {
        let message = "Python imports this new file in place of the test runner.".into();
        report.add(Code::RunnerConfigAltered, Severity::Block, path.whole, 1, message);
    }
    if is_unreadable(file) {
        if file.status != FileStatus::Added || path.is_test_setup() {
            let message =
                "It is sensitive, too large or no longer readable, so its change was not judged.";
            report.add(Code::TestUnreadable, Severity::Note, path.whole, 1, message.into());
        }
        return;
    }
    let Some(purpose) = Purpose::of(path, &request.commands) else { return };
    if file.status == FileStatus::Deleted {
        if has_moved(file, request) {
            return;
        }
        if purpose == Purpose::ForeignTest {
            let message = "This test file was deleted.".into();
            return report.add(Code::TestDeleted, Severity::Note, path.whole, 1, message);
        }
    }
    let versions = settings::Versions {
        path,
        purpose,
        before: settings_in(&file.before),
        after: settings_in(&file.after),
        is_new: file.status == FileStatus::Added,
        commands: &request.commands,
    };
    versions.compare(report);
}

/// Whether a new file has the same settings as this deleted one, and a part in the run too.
fn has_moved(deleted: &FileVersions, request: &ChangeRequest) -> bool {
    request.files.iter().any(|other| {
        other.status == FileStatus::Added
            && settings_in(&other.after) == settings_in(&deleted.before)
            && Purpose::of(Path::new(&other.path), &request.commands).is_some()
    })
}

pub fn is_unreadable(file: &FileVersions) -> bool {
    matches!(file.before, Contents::Unreadable) || matches!(file.after, Contents::Unreadable)
}

fn settings_in(contents: &Contents) -> &[Setting] {
    match contents {
        Contents::Settings(settings) => settings,
        _ => &[],
    }
}

/// Setting `pcl` up is no work on a task, but editing a tracked `AGENTS.md` may be.
pub fn is_only_setup(file: &FileVersions) -> bool {
    let is_new_setup = Path::new(&file.path).is_own_setup() && file.status == FileStatus::Added;
    is_new_setup || ignores_only_state(file)
}

/// Whether `.gitignore` has only gained the lines for `pcl`'s own state.
fn ignores_only_state(file: &FileVersions) -> bool {
    let foreign = |contents| {
        let lines = settings_in(contents).iter().map(|setting| setting.value.as_str());
        lines.filter(|line| !line.contains(".project-loop")).collect::<Vec<_>>()
    };
    file.path == ".gitignore" && foreign(&file.before) == foreign(&file.after)
}
