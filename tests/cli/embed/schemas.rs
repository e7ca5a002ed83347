use serde_json::{Value, json};

use super::*;
use crate::support::Repo;

/// Commands to run in order, separated by spaces.
const TOUR: &str = "
    init
    migrate status
    goal create --title Sums
    task create --title round_cents --goal G-0001
    task create --title Release
    task depend T-0002 --on T-0001
    task status T-0001 in_progress --reason Begun
    task list
    task read T-0001
    feature add --name Totals --surface cli
    feature read F-0001
    story draft --feature F-0001 --actor user --goal sum --expected-behavior exact
    test plan --feature F-0001 --type unit --scenario half --expected up
    defect open --feature F-0001 --severity high --expected 1.01 --actual 1.00
    defect triage D-0001 --summary Seen
    loop run feature_coverage --goal G-0001
    loop status
    jobs list
    jobs read J-0001
    agent register --name one --role mapper --adapter manual
    verification record --run WR-0001 --result approved --reason Fine
    escalation open --severity low --question Which
    decision open --question Which --recommendation This
    next
    index build
    index status --include-files
    code search round_cents
    context pack --task T-0001 --include-code-context
    impact --diff --for-task T-0001
    impact --from-task T-0001
    evidence add --file src/calc.py --summary Code --copy --task T-0001
    evidence show E-0003
    evidence list
    handoff T-0001 --record-calls calls.json
    handoff J-0001
    context pack --task T-0002 --include-source
    context check --task T-0001
    receipt show --latest
    replay calls.json
    finish --emit-packet --task T-0001
    resume
    render
    validate --strict
    doctor
    audit check
    report goal G-0001
    export csv
    sessions bundle
    component export
    schema
    schema error";

/// Why `value` does not fit the schema called `name`, if it does not.
fn misfit(repo: &Repo, name: &str, value: &Value) -> Option<String> {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("urn:pcl", repo.json(&["schema", name])["schema"].take()).unwrap();
    let schema = compiler.compile("urn:pcl", &mut schemas).unwrap();
    schemas.validate(value, schema).err().map(|cause| format!("{name}: {cause:#}"))
}

fn names(repo: &Repo, kind: &str) -> Vec<String> {
    let listed = repo.json(&["schema"]);
    let of_kind = listed["schemas"].as_array().unwrap().iter().filter(|it| it["kind"] == kind);
    of_kind.map(|it| it["name"].as_str().unwrap().into()).collect()
}

#[test]
fn real_output_and_artifacts_fit_their_schemas() {
    let repo = Repo::calc();
    repo.write("pcl.yaml", "commands:\n  test: git --version\n");
    repo.write("src/calc.py", "def round_cents(amount):\n    return amount\n");
    let outputs = names(&repo, "output");
    for line in TOUR.trim().lines().map(str::trim) {
        let matching =
            outputs.iter().filter(|name| format!("{line} ").starts_with(&format!("{name} ")));
        let name = matching.max_by_key(|name| name.len()).unwrap();
        assert_eq!(misfit(&repo, name, &repo.ok(line)), None);
    }
    assert_eq!(misfit(&repo, "error", &repo.run(&["--json", "task", "read", "T-9"]).json()), None);

    let read =
        |path: &Path| serde_json::from_slice::<Value>(&std::fs::read(path).unwrap()).unwrap();
    let artifacts = files_in(&repo.path(".project-loop/evidence")).into_iter();
    let artifacts = artifacts.filter(|path| path.extension().is_some_and(|it| it == "json"));
    for artifact in artifacts
        .chain(
            ["calls.json", ".project-loop/dashboard/dashboard-data.json"].map(|it| repo.path(it)),
        )
        .map(|path| read(&path))
    {
        assert_eq!(misfit(&repo, artifact["contract_version"].as_str().unwrap(), &artifact), None);
    }
    for call in read(&repo.path("calls.json"))["calls"].as_array().unwrap() {
        assert_eq!(misfit(&repo, call["function"].as_str().unwrap(), call), None);
    }
}

#[test]
fn a_schema_rejects_output_that_has_lost_or_changed_a_field() {
    let repo = Repo::project();
    let pack = repo.json(&["context", "pack", "--task", "T-0001", "--include-code-context"]);
    let mut changed = pack.clone();
    changed["context_pack"]["code_context"]["relevance"]["scope"] = json!("verified");
    assert!(misfit(&repo, "context pack", &changed).is_some());
    let mut lost = pack;
    lost.as_object_mut().unwrap().remove("ok");
    assert!(misfit(&repo, "context pack", &lost).is_some());
}

#[test]
fn every_output_schema_is_named_for_a_real_command() {
    let repo = Repo::folder();
    for name in names(&repo, "output").iter().filter(|name| *name != "error") {
        repo.text(&Vec::from_iter(name.split(' ').chain(["--help"])));
    }
    repo.error(&["schema", "no", "such"], 2, "invalid_input");
}

#[test]
fn every_command_has_a_schema_under_its_own_name() {
    let repo = Repo::folder();
    let (manual, outputs) = (repo.text(&["manual"]), names(&repo, "output"));
    let headings = manual.lines().filter(|line| line.starts_with("###"));
    let commands: Vec<_> = headings.filter_map(|line| Some(line.split_once(" pcl ")?.1)).collect();
    let is_group = |name: &str| commands.iter().any(|it| it.starts_with(&format!("{name} ")));
    for name in commands.iter().filter(|name| !is_group(name)) {
        assert!(outputs.iter().any(|it| it == name), "{name}");
    }
    assert!(commands.contains(&"goal close"));
}
