//! `pcl eval history`: replays past commits in a scratch clone and scores the ranking on each.

use std::path::PathBuf;

use clap::Args;
use pcl_base::error::{Error, Result};
use pcl_base::project::Project;
use pcl_base::{files, git, json};
use pcl_code::diff::{Diff, Mode};
use pcl_code::index::Scope;
use pcl_code::progress::Progress;
use pcl_component::wit::impact::StudyResult;
use schemars::JsonSchema;
use serde::Serialize;

use super::commits::{self, Case};
use super::stage::Stage;
use crate::code::impact::TaskText;
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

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
            commits::draw(&project.tree, &invocation.guest, self.cases, self.seed)?
        } else {
            vec![]
        };
        if cases.is_empty() {
            return Err(Error::invalid_input("there is no case to score: no recent commit modified 2 to 10 files of code")
                .hint("run this in a repository with history; `git fetch --unshallow` completes a shallow clone"));
        }

        let stage = Stage::new(&project.tree)?;
        let (mut pcl, mut baseline, mut fitting) =
            (Scores::default(), Scores::default(), String::new());
        let progress = Progress::new("replaying", cases.len());
        for case in &cases {
            let (paths, study) = replay(&stage, case, self.from_task, &scope, invocation)?;
            let named = |files: &[u32]| {
                Vec::from_iter(files.iter().map(|&file| paths[file as usize].as_str()))
            };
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
                    is_code: paths.iter().map(|path| commits::is_code(path)).collect(),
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

fn replay(
    stage: &Stage,
    case: &Case,
    from_task: bool,
    scope: &Scope,
    invocation: &Invocation,
) -> Result<(Vec<String>, StudyResult)> {
    stage.check_out(&format!("{}^", case.commit))?;
    if from_task {
        return stage.study(
            &mut [],
            Some(&TaskText::from_message(&case.message)),
            scope,
            invocation,
        );
    }
    git::output(
        &stage.project.tree,
        ["--literal-pathspecs", "restore", "--source", &case.commit, "--", &case.shown],
    )?;
    let mut changed = Diff::from_git(&stage.project, &Mode::default())?.files;
    changed.retain(|file| file.path == case.shown);
    stage.study(&mut changed, None, scope, invocation)
}

impl Scores {
    fn add(&mut self, ranked: &[&str], answers: &[&String], case_count: usize) {
        let code = ranked.iter().filter(|path| commits::is_code(path));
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
