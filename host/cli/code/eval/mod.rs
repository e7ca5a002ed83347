//! `pcl eval history`: replays past commits in a scratch clone and scores the ranking on each.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use clap::Args;
use pcl_base::error::{Error, IoContext, Result};
use pcl_base::project::Project;
use pcl_base::threads::beside;
use pcl_base::{files, git, json};
use pcl_code::diff::{Diff, Mode};
use pcl_code::history;
use pcl_code::index::{Index, Scope};
use pcl_code::progress::Progress;
use pcl_component::wit::impact::{StudyRequest, StudyResult};
use schemars::JsonSchema;
use serde::Serialize;

use super::impact::{TaskText, facts};
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

mod cases;

use cases::Case;

#[derive(Args)]
#[command(
    after_help = "Each case is a commit that modified 2 to 10 files of code. The ranking sees its parent, \
    and one file's change or the commit's message; the answer is the rest.\n\n\
    Example:\n  pcl eval history --cases 100"
)]
pub struct History {
    /// Start from the commit's message in place of one file's change
    #[arg(long)]
    pub from_task: bool,
    /// How many commits to draw from the newest 1,000
    #[arg(long, value_name = "N", default_value_t = 50)]
    pub cases: usize,
    /// Another seed draws other commits
    #[arg(long, value_name = "S", default_value_t = 1)]
    pub seed: u64,
    /// Also write each case's features and answers, as `just refit` reads them
    #[arg(long, value_name = "FILE")]
    pub features: Option<PathBuf>,
}

#[derive(Serialize, JsonSchema)]
pub struct EvalReport {
    pub eval: Evaluation,
}

#[derive(Serialize, JsonSchema)]
pub struct Evaluation {
    pub contract_version: &'static str,
    /// `diff` or `task`.
    pub ranked_from: &'static str,
    pub seed: u64,
    pub case_count: usize,
    pub pcl: Scores,
    /// `co-change` or `bm25`.
    pub baseline_name: &'static str,
    pub baseline: Scores,
}

/// Means over the cases. Only files of code count, in the answer and in the ranking.
#[derive(Default, Serialize, JsonSchema)]
pub struct Scores {
    pub recall_at_5: f64,
    pub recall_at_10: f64,
    pub recall_at_20: f64,
    /// The mean of one over the place of the first right answer.
    pub mrr: f64,
}

#[derive(Serialize)]
struct FittingCase<'a> {
    commit: &'a str,
    answer_count: usize,
    paths: Vec<&'a str>,
    is_code: Vec<bool>,
    is_answer: Vec<bool>,
    feature_names: &'a [String],
    features: &'a [Vec<f32>],
}

impl Run for History {
    type Report = EvalReport;

    fn run(self, invocation: &Invocation) -> Result<EvalReport> {
        let project = Project::find_or_place(&invocation.folder);
        let scope = Scope::new(project.config()?);
        let has_commits = git::resolve(&project.tree, "HEAD").is_some();
        let cases = if has_commits {
            cases::draw(&project.tree, &invocation.guest, self.cases, self.seed)?
        } else {
            vec![]
        };
        if cases.is_empty() {
            return Err(Error::invalid_input("there is no case to score: no recent commit modified 2 to 10 files of code")
                .hint("run this in a repository with history; `git fetch --unshallow` completes a shallow clone"));
        }

        let scratch = tempfile::tempdir().writing(&std::env::temp_dir())?;
        let stage = Stage::new(&project, scratch.path())?;
        let (mut pcl, mut baseline, mut fitting) =
            (Scores::default(), Scores::default(), String::new());
        let progress = Progress::new("replaying", cases.len());
        for case in &cases {
            let (paths, study) = stage.replay(case, self.from_task, &scope, invocation)?;
            let paths: Vec<_> = paths.split('\0').collect();
            let named =
                |files: &[u32]| Vec::from_iter(files.iter().map(|&file| paths[file as usize]));
            let answers: Vec<_> =
                case.code.iter().filter(|path| self.from_task || **path != case.shown).collect();
            pcl.add(&named(&study.ranked), &answers, cases.len());
            baseline.add(&named(&study.baseline), &answers, cases.len());
            if self.features.is_some() {
                let paths = named(&study.shortlist);
                let modified = || case.code.iter().chain(&case.other);
                fitting += &json::line(&FittingCase {
                    commit: &case.commit,
                    answer_count: answers.len(),
                    is_code: paths.iter().map(|path| cases::is_code(path)).collect(),
                    is_answer: paths.iter().map(|path| modified().any(|it| it == path)).collect(),
                    paths,
                    feature_names: &study.feature_names,
                    features: &study.features,
                })?;
                fitting.push('\n');
            }
            progress.advance();
        }
        if let Some(file) = &self.features {
            files::write_atomic(&invocation.folder.join(file), fitting.as_bytes())?;
        }
        let (ranked_from, baseline_name) =
            if self.from_task { ("task", "bm25") } else { ("diff", "co-change") };
        let (contract_version, seed, case_count) = ("history-eval/v0", self.seed, cases.len());
        Ok(EvalReport {
            eval: Evaluation {
                contract_version,
                ranked_from,
                seed,
                case_count,
                pcl,
                baseline_name,
                baseline,
            },
        })
    }
}

/// A clone that borrows the repository's objects. History is read from its `HEAD` down, so a case
/// sees no later commit.
struct Stage {
    clone: PathBuf,
    project: Project,
}

impl Stage {
    fn new(source: &Project, scratch: &Path) -> Result<Self> {
        let ask = |flag| {
            git::output(&source.tree, ["rev-parse", flag])
                .map(|it| it.trim_ascii_end().to_path_lossy().into_owned())
        };
        let (top, below, clone) =
            (ask("--show-toplevel")?, ask("--show-prefix")?, scratch.join("clone"));
        let flags = [
            "clone",
            "--quiet",
            "--shared",
            "--no-checkout",
            "--template=",
            "--config=core.hooksPath=none",
            "--",
        ];
        git::output(
            scratch,
            flags.map(OsStr::new).into_iter().chain([top.as_os_str(), clone.as_os_str()]),
        )?;
        Ok(Self { project: Project { root: scratch.into(), tree: clone.join(below) }, clone })
    }

    /// The NUL-terminated paths that the study's file numbers refer to, and the study.
    fn replay(
        &self,
        case: &Case,
        from_task: bool,
        scope: &Scope,
        invocation: &Invocation,
    ) -> Result<(String, StudyResult)> {
        let Self { clone, project } = self;
        git::output(
            clone,
            ["checkout", "--quiet", "--force", "--detach", &format!("{}^", case.commit)],
        )?;
        let (mut changed, mut task) = (vec![], None);
        if from_task {
            task = Some(TaskText::from_message(&case.message));
        } else {
            git::output(
                &project.tree,
                ["--literal-pathspecs", "restore", "--source", &case.commit, "--", &case.shown],
            )?;
            changed = Diff::from_git(project, &Mode::default())?.files;
            changed.retain(|file| file.path == case.shown);
        }
        let (index, history) = beside(
            || Index::refresh(project, scope, invocation.now),
            || history::History::read(project),
        );
        let facts =
            facts::gather(&invocation.guest, &index?, &history, &mut changed, task.as_ref())?;
        let request = StudyRequest { request: facts.request };
        let study = invocation.guest.call(&request)?;
        Ok((request.request.files.paths, study))
    }
}

impl Scores {
    fn add(&mut self, ranked: &[&str], answers: &[&String], case_count: usize) {
        let code = ranked.iter().filter(|path| cases::is_code(path));
        let hits: Vec<_> = (1..)
            .zip(code)
            .filter(|(_, path)| answers.iter().any(|it| it == path))
            .map(|(place, _)| place)
            .collect();
        let recall = |depth| {
            hits.iter().filter(|place| **place <= depth).count() as f64 / answers.len() as f64
        };
        let share = 1.0 / case_count as f64;
        self.recall_at_5 += share * recall(5);
        self.recall_at_10 += share * recall(10);
        self.recall_at_20 += share * recall(20);
        self.mrr += hits.first().map_or(0.0, |&place| share / f64::from(place));
    }
}

impl Report for EvalReport {
    fn render(&self, page: &mut Page) {
        let eval = &self.eval;
        page.line(format!(
            "{} cases, ranked from the {}, seed {}",
            eval.case_count, eval.ranked_from, eval.seed
        ));
        let row = |(name, scores): (&str, &Scores)| {
            let [a, b, c, d] =
                [scores.recall_at_5, scores.recall_at_10, scores.recall_at_20, scores.mrr]
                    .map(|it| format!("{it:.3}"));
            [name.into(), a, b, c, d]
        };
        page.table(
            ["RANKING", "RECALL@5", "RECALL@10", "RECALL@20", "MRR"],
            [("pcl", &eval.pcl), (eval.baseline_name, &eval.baseline)].map(row),
        );
    }
}
