use crate::evidence::{COPY, MANIFEST, with_copy};
use crate::support::each;

#[test]
fn orphans_are_found_and_set_aside_and_other_files_are_left() {
    let repo = with_copy();
    let orphans = [
        "evidence/adhoc/.x1.tmp",
        "evidence/adhoc/e-0002-adhoc-v0.json",
        "evidence/adhoc-files/e-0001/02-stale.txt",
        "evidence/adhoc-files/e-0002/01-out.txt",
        "evidence/context-receipts/e-0001-impact-v0.json",
    ];
    for path in &orphans {
        repo.write(format!(".project-loop/{path}"), path);
    }
    repo.write(".project-loop/evidence/test-results/e-mail.txt", "mine");

    let checked = repo.run(&["--json", "audit", "check"]);
    assert_eq!(checked.status, Some(6));
    let expected = orphans.map(|path| format!(".project-loop/{path}"));
    assert_eq!(each(&checked.json()["anomalies"]["repairable"], "path"), expected);
    assert_eq!(repo.json(&["audit", "repair"])["applied"], false);
    assert!(expected.iter().all(|path| repo.path(path).exists()));

    let backup = repo.json(&["audit", "repair", "--apply"])["backup"].take();
    for path in orphans {
        assert_eq!(repo.read(format!("{}/{path}", backup.as_str().unwrap())), path);
    }
    assert_eq!(repo.json(&["audit", "check"])["status"], "clean");
    assert_eq!(repo.read(".project-loop/evidence/test-results/e-mail.txt"), "mine");
}

#[test]
fn damaged_evidence_is_left_to_a_person_with_its_copies_in_place() {
    let repo = with_copy();
    repo.write(MANIFEST, "{}");
    let repaired = repo.run(&["--json", "audit", "repair", "--apply"]);
    assert_eq!(repaired.status, Some(6));
    assert_eq!(repaired.json()["before"]["anomalies"]["human_review"][0]["evidence_id"], "E-0001");
    assert!(repo.path(COPY).exists());
}
