//! The status lines of `cargo nextest run`, such as `PASS [ 0.005s] (1/4) calc tests::adds`.

use std::collections::BTreeMap;

use pcl_component::wit::comparison::{TestReport, TestStatus};

use super::{NO_TESTS, Room, add, counts_in, lines};

pub fn read(output: &str) -> Option<TestReport> {
    // A test that is retried, or listed again after the summary, has several lines. The last holds.
    let mut statuses = BTreeMap::new();
    let mut counts = None;
    let mut stopped_early = false;
    for line in lines(output) {
        let Some((label, rest)) = line.split_once(" [") else { continue };
        let Some((_, rest)) = rest.split_once("] ") else { continue };
        if label.trim() == "Summary" {
            let Some((how_many, summary)) = rest.split_once(" run: ") else { continue };
            add(counts.get_or_insert(NO_TESTS), counts_in(summary));
            stopped_early |= how_many.contains('/');
        } else if let Some(status) = status(label.trim()) {
            let after_progress = rest.strip_prefix('(').and_then(|rest| rest.split_once(") "));
            let id = after_progress.map_or(rest, |(_, id)| id);
            if let Some((binary, name)) = id.trim().split_once(' ') {
                statuses.insert((binary, name.trim()), status);
            }
        }
    }
    let mut room = Room::default();
    let mut tests = Vec::new();
    for ((binary, name), status) in statuses {
        tests.push(room.result(binary, name, status)?);
    }
    Some(TestReport { counts: counts?, tests, stopped_early })
}

fn status(label: &str) -> Option<TestStatus> {
    if label.starts_with("FLAKY ") {
        return Some(TestStatus::Passed);
    }
    // A retry is labelled `TRY 2 PASS`.
    match label.rsplit(' ').next()? {
        "PASS" | "LEAK" => Some(TestStatus::Passed),
        "SKIP" => Some(TestStatus::Skipped),
        "FAIL" | "XFAIL" | "LEAK-FAIL" | "TIMEOUT" | "ABORT" => Some(TestStatus::Failed),
        signal if signal.starts_with("SIG") => Some(TestStatus::Failed),
        _ => None,
    }
}
