//! Has the runners that we know name every test, and collects what they write.
//!
//! Requests go through the environment where a runner reads one, since that reaches it behind any
//! script. None of them changes which tests exist, or whether one passes.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, thread};

use pcl_base::files::{self, Limit};
use pcl_code::check_command::{has_steps_after_the_tests, with_options};
use pcl_code::test_results::{self, junit, summaries};
use pcl_component::wit::comparison::TestReport;
use tempfile::TempDir;

use super::report_files::{self, ReportFiles};
use super::script::MOST_OUTPUT_BYTES;
use super::{Setting, platform};

const NODE_HOOK: &str = include_str!("report.cjs");
const OPTION_VARIABLES: [&str; 6] =
    ["GOFLAGS", "MAVEN_ARGS", "MAVEN_OPTS", "NODE_OPTIONS", "PYTEST_ADDOPTS", "PYTEST_PLUGINS"];

/// The options that the user's environment gives to test runners.
pub fn runner_options() -> Vec<(String, String)> {
    let set = |name: &&str| Some((name.to_string(), env::var(name).ok()?));
    OPTION_VARIABLES.iter().filter_map(set).collect()
}

pub struct Reporting {
    /// The check, with any options added.
    pub command: String,
    pub variables: Vec<(&'static str, OsString)>,
    pub asked_for_go_events: bool,
    folder: TempDir,
    pytest: PytestReports,
    files_before: ReportFiles,
}

impl Reporting {
    pub fn arrange(check: &str, setting: &Setting) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("pcl-reports-").tempdir()?;
        let hook = folder.path().join("report.cjs");
        fs::write(&hook, NODE_HOOK)?;
        let pytest = PytestReports::open(folder.path().join("pytest"))?;
        // A step that finds none of the focused tests would keep the next one from running.
        let focus = if has_steps_after_the_tests(check) { &[] } else { &setting.focus[..] };

        let command = with_options(check);
        let asked_for_go_events = command.contains(" -json") && !check.contains(" -json");
        let require_hook = format!("--require {}", serde_json::to_string(&hook)?);
        let mut variables = vec![
            extended("PYTEST_ADDOPTS", &pytest_options(check, &pytest.path, focus)),
            extended("NODE_OPTIONS", &require_hook),
            ("PCL_NODE_REPORTS", folder.path().into()),
            ("PCL_NODE_FOCUS", serde_json::to_string(focus)?.into()),
            ("PCL_REPORTS", folder.path().into()),
            ("NEXTEST_STATUS_LEVEL", "skip".into()),
        ];
        if !asked_for_go_events {
            variables.extend(verbose_go(setting));
        }
        let files_before = ReportFiles::list(check, setting);
        Ok(Self { command, variables, asked_for_go_events, folder, pytest, files_before })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The fullest account of the tests. `output` is absent if there was too much to keep.
    pub fn collect(self, output: Option<&str>, setting: &Setting) -> Option<TestReport> {
        let (output, project) = (output.unwrap_or_default(), &setting.folder);
        let of_pytest = self.pytest.read(output, project);
        let mut written: Vec<PathBuf> =
            fs::read_dir(&self.folder).ok()?.flatten().map(|entry| entry.path()).collect();
        written.sort();
        let of_files = written.iter().filter_map(|path| report_files::read(path, project));
        let of_output = test_results::read_named_tests(output, project);
        // A runner that told us directly may have written the same tests to a file as well.
        test_results::merge(of_pytest.into_iter().chain(of_files).chain(of_output))
            .or_else(|| self.files_before.read_new(&self.command, output, setting))
            .or_else(|| summaries::read(output))
    }
}

/// The user's value of a variable, and then ours.
fn extended(name: &'static str, options: &str) -> (&'static str, OsString) {
    let mut value = env::var_os(name).unwrap_or_default();
    value.push(if value.is_empty() { "" } else { " " });
    value.push(options);
    (name, value)
}

fn pytest_options(check: &str, report: &Path, focus: &[String]) -> String {
    let mut options = vec!["--continue-on-collection-errors".to_owned(), "--maxfail=0".to_owned()];
    if !check.contains("junit") {
        // Only this family of the format names each test's file.
        options.push("--override-ini=junit_family=xunit1".into());
        options.push(format!("--junitxml={}", report.display()));
    }
    let names: Vec<&str> = focus.iter().filter_map(|file| file.rsplit('/').next()).collect();
    let is_plain = |name: &&str| {
        name.ends_with(".py")
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
    };
    let has_own_filter = env::var("PYTEST_ADDOPTS").is_ok_and(|own| own.contains("-k"));
    if !names.is_empty() && names.iter().all(is_plain) && !has_own_filter {
        options.extend(["-k".into(), names.join(" or ")]);
    }
    shlex::try_join(options.iter().map(String::as_str)).unwrap_or_default()
}

/// For a `go test` inside a script. `-json` would not do: it makes `go vet` exit with 0.
fn verbose_go(setting: &Setting) -> Option<(&'static str, OsString)> {
    let has_go = |module: &PathBuf| setting.folder.join(module).join("go.mod").is_file();
    if !setting.modules.iter().any(has_go) {
        return None;
    }
    // The variable replaces what `go env -w` stored, so that is read first.
    let own = Command::new("go").args(["env", "GOFLAGS"]).output().ok()?;
    Some(("GOFLAGS", format!("{} -v", files::decode(&own.stdout).trim()).trim().into()))
}

/// Pytest takes one path, and each run overwrites it. A named pipe keeps the report of every run.
struct PytestReports {
    path: PathBuf,
    pipe: Option<(File, thread::JoinHandle<Vec<u8>>)>,
}

impl PytestReports {
    fn open(path: PathBuf) -> io::Result<Self> {
        if !platform::make_named_pipe(&path) {
            return Ok(Self { path, pipe: None });
        }
        // Open for writing too, so that it does not end between two runs. A NUL ends it instead.
        let pipe = File::options().read(true).write(true).open(&path)?;
        let mut reader = BufReader::new(pipe.try_clone()?);
        let reading = thread::spawn(move || {
            let mut xml = Vec::new();
            let _ = reader.by_ref().take(MOST_OUTPUT_BYTES as u64).read_until(0, &mut xml);
            if xml.pop() != Some(0) {
                let _ = reader.skip_until(0);
            }
            xml
        });
        Ok(Self { path, pipe: Some((pipe, reading)) })
    }

    fn read(self, output: &str, project: &Path) -> Option<TestReport> {
        let bytes = match self.pipe {
            Some((mut pipe, reading)) => {
                pipe.write_all(&[0]).ok()?;
                reading.join().ok()?
            }
            None => Limit::BULK.read_file(File::open(&self.path).ok()?).ok()?,
        };
        let xml = files::decode(&bytes);
        let mut documents: Vec<&str> = xml.split_inclusive("</testsuites>").collect();
        documents.retain(|document| !document.trim().is_empty());
        // A pytest that a test started reports here too, before the run that started it.
        let runs = summaries::pytest_runs(output);
        let nested = if runs == 0 { 0 } else { documents.len().saturating_sub(runs) };
        let report = junit::read(&documents[nested..].concat(), project)?;
        Some(TestReport { stopped_early: summaries::pytest_stopped_early(output), ..report })
    }
}
