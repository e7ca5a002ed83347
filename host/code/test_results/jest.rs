//! The JSON report of Jest, which Vitest writes too.

use std::path::Path;

use pcl_base::path_text::without_folder;
use pcl_component::wit::comparison::{TestReport, TestStatus};
use serde::Deserialize;

use super::{Room, report_of};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    test_results: Vec<File>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    name: String,
    status: String,
    assertion_results: Vec<Test>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
}

/// `None` if `json` is no such report. Files below `folder` are given relative to it.
pub fn read(json: &str, folder: &Path) -> Option<TestReport> {
    let run: Run = serde_json::from_str(json).ok()?;
    let mut room = Room::default();
    let mut tests = Vec::new();
    for file in run.test_results {
        let suite = without_folder(&file.name, folder).replace('\\', "/");
        let has_failed_test = file.assertion_results.iter().any(|test| test.status == "failed");
        if file.status == "failed" && !has_failed_test {
            tests.push(room.result(&suite, "", TestStatus::Failed)?);
        }
        for Test { ancestor_titles: mut titles, title, status } in file.assertion_results {
            titles.push(title);
            titles.retain(|title| !title.is_empty());
            let status = match status.as_str() {
                "passed" => TestStatus::Passed,
                "failed" => TestStatus::Failed,
                _ => TestStatus::Skipped,
            };
            let name = without_folder(&titles.join(" > "), folder);
            tests.push(room.result(&suite, &name, status)?);
        }
    }
    Some(report_of(tests))
}
