//! `pcl run --sync`.

use super::*;

const RUN: &str = "run --all --sync --command 'echo a = 1 > src/new$$.py'";

fn verdicts(report: &Value) -> Vec<(&str, &str)> {
    let tasks = report["tasks"].as_array().unwrap().iter();
    tasks.map(|task| (task["title"].as_str().unwrap(), task["verdict"].as_str().unwrap())).collect()
}

#[test]
fn two_machines_prove_each_task_of_one_backlog_once() {
    let team = Team::new();
    let titles = ["A", "B", "C", "D", "E"];
    let ada = team.member("Ada");
    ada.ok("sync");
    for title in titles {
        ada.ok(&format!("task create --title {title}"));
    }
    ada.ok("sync");
    let bob = team.member("Bob");

    let reports = std::thread::scope(|threads| {
        let runs =
            [&ada, &bob].map(|it| threads.spawn(|| it.ok(&format!("{RUN} --owner {}", it.name))));
        runs.map(|run| run.join().unwrap())
    });
    let mut proved: Vec<_> = reports.iter().flat_map(verdicts).collect();
    proved.sort();
    assert_eq!(proved, titles.map(|title| (title, "proved")));
    assert_eq!(team.git(&["branch", "--list"]).trim(), "* main");
    let carol = team.member("Carol");
    carol.ok("sync");
    assert_eq!(carol.ok("task list --status done")["tasks"].as_array().unwrap().len(), 5);
}

#[test]
fn a_task_waits_for_work_that_is_only_on_another_machine() {
    let team = Team::new();
    let (ada, bob) =
        team.pair_after("task create --title A\ntask create --title B\ntask depend T-2 --on T-1");
    ada.ok(&RUN.replace("--all", "T-1"));
    assert_eq!(verdicts(&bob.run(RUN).json()), [("B", "waiting")]);

    ada.repo.git(&["push", "-q", "origin", "pcl/T-0001:main"]);
    bob.repo.git(&["pull", "-q"]);
    assert_eq!(verdicts(&bob.ok(RUN)), [("B", "proved")]);
}
