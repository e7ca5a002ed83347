//! The files that take no part in a ranking, and that the user should be told about.
//!
//! Untracked files are new code as often as they are exports, logs and build output. Those others
//! would outnumber the code, and may hold people's details that nobody chose to share.

use std::collections::BTreeMap;

use super::borrowed::BorrowedFolders;
use super::paths::{Area, PathParts};
use crate::wit::impact::{FileKind, ScreenRequest, SetAsideFile, SetAsideReason};

/// A change seldom adds more settings, pages or notes of one format than this. A program does.
const MOST_OF_ONE_FORMAT: usize = 20;
/// About a thousand lines, which is more than people write in a new file that is not code.
const MOST_WORDS: u32 = 8000;
const MOST_OVERSIZED: usize = 3;

const DATA_EXTENSIONS: &[&str] = &[
    "arff", "bak", "csv", "dat", "data", "diff", "dump", "eml", "fasta", "fastq", "geojson", "har",
    "ics", "json", "jsonl", "ldif", "log", "mbox", "ndjson", "orig", "out", "patch", "psv", "rej",
    "sql", "svg", "tab", "tmp", "tsv", "txt", "vcf", "xml",
];

const DATA_FOLDERS: &[&str] =
    &["backup", "backups", "data", "dataset", "datasets", "dumps", "exports", "logs", "tmp"];

/// In the order of the request's lists.
pub fn set_aside(request: &ScreenRequest) -> Vec<SetAsideFile> {
    let ScreenRequest {
        named_files: named,
        untracked_files: untracked,
        oversized_files: oversized,
        ..
    } = request;
    let paths: Vec<&str> = request.files.paths.split_terminator('\0').collect();
    let borrowed = BorrowedFolders::among(&paths);
    let parts_of = |file: u32| PathParts::given(paths[file as usize], &borrowed);
    let untracked: Vec<_> = untracked.iter().map(|&file| (file, parts_of(file))).collect();
    let mut counts_by_format = BTreeMap::<&str, usize>::new();
    for (_, parts) in &untracked {
        if parts.area != Area::Borrowed {
            *counts_by_format.entry(parts.extension).or_default() += 1;
        }
    }

    let mut set_aside = Vec::new();
    for (file, parts) in &untracked {
        let kind = request.files.kinds[*file as usize];
        let is_artifact = kind == FileKind::Generated || parts.area == Area::Borrowed;
        let is_one_of_many = counts_by_format.get(parts.extension) > Some(&MOST_OF_ONE_FORMAT);
        let is_long = request.files.word_counts[*file as usize] > MOST_WORDS;
        let is_asked_for = kind == FileKind::Code && named.contains(file);
        let reason = if is_artifact && !is_asked_for {
            SetAsideReason::UntrackedArtifact
        } else if kind != FileKind::Code && (is_one_of_many || is_long || is_named_as_data(parts)) {
            SetAsideReason::UntrackedData
        } else {
            continue;
        };
        set_aside.push(SetAsideFile { file: *file, reason });
    }

    let is_worth_telling =
        |file: &&u32| !named.contains(file) && parts_of(**file).area == Area::Source;
    for &file in oversized.iter().filter(is_worth_telling).take(MOST_OVERSIZED) {
        set_aside.push(SetAsideFile { file, reason: SetAsideReason::OversizedSource });
    }
    set_aside
}

fn is_named_as_data(file: &PathParts) -> bool {
    if is_build_file(file.name) {
        return false;
    }
    if file.folder.split('/').any(|step| DATA_FOLDERS.contains(&step)) {
        return true;
    }
    let Some(extension) = file.extension.strip_prefix('.') else {
        let is_script = file.folder.split('/').any(|step| matches!(step, "bin" | "scripts"));
        return !is_script;
    };
    let is_rotated_log = extension.bytes().all(|byte| byte.is_ascii_digit());
    is_rotated_log || DATA_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension))
}

/// The files that describe a build, though their names alone would pass for data.
fn is_build_file(name: &str) -> bool {
    const NAMES: [&str; 6] =
        ["BUILD", "CMakeLists.txt", "composer.json", "deno.json", "package.json", "pom.xml"];
    NAMES.contains(&name)
        || name.ends_with("file")
        || name.starts_with("tsconfig")
        || name.starts_with("requirements")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wit::impact::Files;

    /// Why the first of these untracked files is set aside, when all are of one kind.
    fn reason(paths: &[&str], kind: FileKind, words: u32) -> Option<SetAsideReason> {
        let files = Files {
            paths: paths.join("\0") + "\0",
            kinds: vec![kind; paths.len()],
            word_counts: vec![words; paths.len()],
            name_counts: vec![1; paths.len()],
        };
        let untracked_files = (0..paths.len() as u32).collect();
        let request =
            ScreenRequest { files, named_files: vec![], untracked_files, oversized_files: vec![] };
        set_aside(&request).iter().find(|it| it.file == 0).map(|it| it.reason)
    }

    #[test]
    fn exports_and_logs_are_data() {
        for path in ["users.CSV", "out/rows.jsonl", "app.log.3", "part-00000", "data/people.yaml"] {
            assert_eq!(
                reason(&[path], FileKind::Data, 50),
                Some(SetAsideReason::UntrackedData),
                "{path}"
            );
        }
    }

    #[test]
    fn what_people_write_beside_code_is_kept() {
        for path in
            ["ci.yaml", "web/package.json", "Dockerfile", "bin/deploy", "page.html", "a.nim"]
        {
            assert_eq!(reason(&[path], FileKind::Data, 50), None, "{path}");
        }
    }

    #[test]
    fn many_files_or_a_long_one_are_data_unless_they_are_code() {
        for (paths, words) in [(&["a.html"; 21][..], 50), (&["a.html"], 9000)] {
            assert_eq!(reason(paths, FileKind::Data, words), Some(SetAsideReason::UntrackedData));
        }
        assert_eq!(reason(&["data/load.py"; 21], FileKind::Code, 9000), None);
    }

    #[test]
    fn a_virtual_environment_is_an_artifact_whatever_it_is_called() {
        let paths = ["py312/bin/activate_this.py", "py312/pyvenv.cfg"];
        assert_eq!(reason(&paths, FileKind::Code, 50), Some(SetAsideReason::UntrackedArtifact));
    }
}
