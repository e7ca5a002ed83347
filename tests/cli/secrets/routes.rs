//! Every secret of `planted.txt`, tried on every route.

use super::planted::{self, PlantedFile};
use super::{MASK, printed, recording, stored, with_check};
use crate::support::Repo;

#[track_caller]
fn assert_no_leak(files: &[PlantedFile], route: &str, output: &str) {
    let leaks: Vec<&str> = files.iter().flat_map(|file| file.leaks_in(output)).collect();
    assert!(leaks.is_empty(), "{route}: {leaks:?}");
}

fn pasteable_files() -> Vec<PlantedFile> {
    planted::files().into_iter().filter(PlantedFile::is_known_by_its_text).collect()
}

#[test]
fn no_pack_or_recording_of_a_change_holds_one() {
    let files = planted::files();
    assert!(files.iter().map(|file| file.secrets.len()).sum::<usize>() >= 100);
    let handoff =
        ["handoff", "T-0001", "--max-tokens", "90000", "--json", "--record-calls", "../calls.json"];
    // In small batches, so that the pack has room to quote every line.
    for batch in files.chunks(10) {
        let repo = Repo::project();
        for file in batch {
            repo.write(&file.path, &file.text);
        }
        let untracked = repo.text(&handoff) + &recording(&repo);
        repo.git(&["add", "-A"]);
        let tracked = repo.text(&handoff);
        assert!(tracked.contains("withheld: looks like a credential"), "{tracked}");
        assert_no_leak(batch, "added", &(untracked + &tracked + &recording(&repo)));

        repo.commit("Add settings");
        for file in batch {
            repo.write(&file.path, "# moved\n");
        }
        assert_no_leak(batch, "removed", &(repo.text(&handoff) + &recording(&repo)));
        assert_no_leak(batch, "receipts", &stored(&repo, "evidence"));
    }
}

#[test]
fn no_search_shows_one_even_when_asked_for_it() {
    let (repo, files) = (Repo::calc(), planted::files());
    for file in &files {
        repo.write(&file.path, file.text.replace('\n', "\r\n"));
    }
    let mut masked_count = 0;
    for secret in files.iter().flat_map(|file| &file.secrets) {
        let longest_word = secret.split(|c: char| !c.is_alphanumeric()).max_by_key(|it| it.len());
        let results =
            repo.json(&["code", "search", longest_word.unwrap()])["search"]["results"].to_string();
        assert_no_leak(&files, "search", &results);
        masked_count += usize::from(results.contains(MASK));
    }
    assert!(masked_count >= 100, "{masked_count}");
}

#[test]
fn no_log_or_packet_of_a_check_that_prints_them_holds_one() {
    let (repo, files) = (with_check("cat ../printed.txt; exit 1"), pasteable_files());
    repo.write(
        "../printed.txt",
        String::from_iter(files.iter().map(|file| format!("{}---\n", file.text))),
    );
    let finish = ["finish", "--task", "T-0001", "--emit-packet", "--record-calls", "../calls.json"];
    assert_no_leak(&files, "finish", &printed(&repo, &finish, &[]));
    assert_no_leak(&files, "recording", &recording(&repo));
    let evidence = stored(&repo, "evidence");
    assert!(evidence.contains(&format!("POSTGRES_PASSWORD: {MASK}")), "{evidence}");
    assert_no_leak(&files, "evidence", &evidence);
}

#[test]
fn no_pack_dashboard_or_export_holds_one_that_was_pasted_into_a_task() {
    let (repo, files) = (Repo::project(), pasteable_files());
    let pasted = String::from_iter(files.iter().map(|file| format!("{}---\n", file.text)));
    repo.json(&["task", "create", "--title", "Fix the settings", "--description", &pasted]);
    let pack = repo.text(&["handoff", "T-0002", "--record-calls", "../calls.json"]);
    assert!(pack.contains(&format!("POSTGRES_PASSWORD: {MASK}")), "{pack}");
    assert_no_leak(&files, "pack", &pack);
    assert_no_leak(&files, "recording", &recording(&repo));

    repo.json(&["render"]);
    repo.json(&["export", "csv"]);
    for folder in ["dashboard", "exports", "evidence"] {
        assert_no_leak(&files, folder, &stored(&repo, folder));
    }
}
