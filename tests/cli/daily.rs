//! The whole output of the commands that people and agents run every day.
//! After a deliberate change, `INSTA_UPDATE=always cargo test --test cli daily` renews it.

use insta::assert_snapshot;

use crate::support::Repo;

#[test]
fn resume_before_any_work_says_so_and_writes_nothing() {
    let origin = Repo::project();
    origin.git(&["clone", "-q", ".", "../clone"]);
    let only_set_up = Repo::calc();
    only_set_up.json(&["setup", "claude"]);

    assert_snapshot!(only_set_up.transcript(&["resume"]), @"
    $ pcl resume
    Nothing yet: no task has been started here.

    ## Next
    Open a task for the work.

        pcl start '<what to do>'
    [exit status: 0]
    ");
    assert_eq!(origin.text(&["resume", "--root", "../clone"]), only_set_up.text(&["resume"]));
    assert!(!origin.path("../clone/.project-loop/project.db").exists());
    assert!(!only_set_up.path(".project-loop").exists());
    only_set_up.error(&["resume", "--target", "T-1"], 3, "not_initialized");
}
