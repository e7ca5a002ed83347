//! Finds the JUnit XML that a check wrote by its own settings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pcl_base::files::{self, Limit};
use pcl_base::terminal;
use pcl_code::index::manifest::Stamp;
use pcl_code::test_results::{self, jest, junit};
use pcl_component::wit::comparison::TestReport;
use walkdir::WalkDir;

use super::Setting;

/// Where runners put their reports, below a module. The module's own folder is searched too.
const USUAL_FOLDERS: [&str; 9] = [
    "TestResults",
    "build/test-results",
    "junit",
    "reports",
    "target/failsafe-reports",
    "target/nextest",
    "target/surefire-reports",
    "test-reports",
    "test-results",
];
const DEEPEST: usize = 3;

/// The XML files in those places at one moment.
pub struct ReportFiles(BTreeMap<PathBuf, Stamp>);

impl ReportFiles {
    pub fn list(command: &str, setting: &Setting) -> Self {
        let named = command.split([' ', '\n', '=', ':', ';', '"', '\'']);
        let named: Vec<&str> = named.filter(|word| word.ends_with(".xml")).collect();
        let mut paths = Vec::new();
        for module in &setting.modules {
            let module = setting.folder.join(module);
            paths.extend(named.iter().map(|path| module.join(path)));
            paths.extend(xml_files(&module, 1));
            for folder in USUAL_FOLDERS {
                paths.extend(xml_files(&module.join(folder), DEEPEST));
            }
        }
        let stamped = paths.into_iter().filter_map(|path| Some((Stamp::read(&path)?, path)));
        let regular = stamped.filter(|(stamp, _)| stamp.is_regular);
        Self(regular.map(|(stamp, path)| (path, stamp)).collect())
    }

    /// The reports that were written since this list was made.
    pub fn read_new(&self, command: &str, output: &str, setting: &Setting) -> Option<TestReport> {
        // Gradle does not run a task again whose inputs are unchanged, and its report still holds.
        let is_reused = |path: &Path| {
            let task = path.parent().and_then(Path::file_name).unwrap_or_default().display();
            output.contains(&format!(":{task} UP-TO-DATE"))
        };
        let mut new = Self::list(command, setting).0;
        new.retain(|path, stamp| self.0.get(path) != Some(stamp) || is_reused(path));
        test_results::merge(new.keys().filter_map(|path| read(path, &setting.folder)))
    }
}

/// JUnit XML or Jest's JSON, by the file's extension.
pub fn read(path: &Path, project: &Path) -> Option<TestReport> {
    let read = match path.extension()?.to_str()? {
        "json" => jest::read,
        "xml" => junit::read,
        _ => return None,
    };
    match files::read_text(path, Limit::BULK) {
        Ok(text) => read(&text, project),
        Err(cause) => {
            terminal::warn(&format!("a report of tests is left out: {cause}"));
            None
        }
    }
}

fn xml_files(folder: &Path, depth: usize) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(folder).max_depth(depth).into_iter().flatten();
    let paths = entries.map(walkdir::DirEntry::into_path);
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "xml"))
}
