//! `pcl eval reports`: hands off real bug reports, and scores each pack against the report's fix.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use pcl_base::error::{Error, Result};
use pcl_base::{files, json};
use pcl_code::index::Scope;
use pcl_code::progress::Progress;
use pcl_component::wit::impact::{SourceStudy, StudyResult};
use pcl_component::wit::pack::QuotedFile;
use schemars::JsonSchema;
use serde::Serialize;

use super::report_cases::{self, Case, Edits};
use super::stage::Stage;
use crate::code::impact::TaskText;
use crate::command::{Invocation, Run};
use crate::context::{DEFAULT_MAX_TOKENS, Pack, PackReport};
use crate::handoff::Handoff;
use crate::output::{Page, Report};

#[derive(Args)]
#[command(
    after_help = "A case is a line such as\n  {\"id\": \"7\", \"repo\": \"shop\", \"base_commit\": \"1f2e\", \
    \"text\": \"…\", \"gold\": {\"tax.py\": [[12, 14]]}}\n\nExample:\n  pcl eval reports cases.jsonl --repos ~/clones"
)]
pub struct Reports {
    /// JSON lines: each a report, the commit that it was filed against, and the lines that its fix changed
    pub cases: PathBuf,
    /// The folder that each case's `repo` is in; without it, all are of this repository
    #[arg(long, value_name = "DIR")]
    pub repos: Option<PathBuf>,
    /// The budgets to score packs at
    #[arg(long, value_name = "N,…", value_delimiter = ',', default_value = "11000,3000")]
    pub max_tokens: Vec<u32>,
    /// Write each case's features and answers, as `just refit-reports` reads them, and make no packs
    #[arg(long, value_name = "FILE")]
    pub features: Option<PathBuf>,
}

#[derive(Serialize, JsonSchema)]
pub struct ReportsReport {
    pub eval: Evaluation,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ReportEvaluation")]
pub struct Evaluation {
    pub contract_version: &'static str,
    pub case_count: usize,
    /// The cases that could not be replayed. They count as misses.
    pub failed: Vec<Failure>,
    pub pcl: Accuracy,
    /// BM25 over the files of code, tests included.
    pub baseline: Accuracy,
    pub packs: Vec<PackScore>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "FailedCase")]
pub struct Failure {
    pub id: String,
    pub cause: String,
}

/// The share of the cases whose every source file is among the first one, and the first five.
#[derive(Default, Serialize, JsonSchema)]
pub struct Accuracy {
    pub at_1: f64,
    pub at_5: f64,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct PackScore {
    pub max_tokens: u32,
    /// The mean share of a fix's edits whose old lines the pack quotes.
    pub edits_quoted: f64,
    pub mean_characters: f64,
}

#[derive(Serialize)]
struct FittingCase<'a> {
    repo: &'a str,
    /// By each file's number in the study.
    edits: BTreeMap<u32, &'a [Vec<u32>]>,
    /// Only the files of the fix keep their passages.
    #[serde(flatten)]
    study: SourceStudy,
}

impl Run for Reports {
    type Report = ReportsReport;

    fn run(self, invocation: &Invocation) -> Result<ReportsReport> {
        let cases = report_cases::read(&invocation.folder.join(&self.cases))?;
        let mut eval = Evaluation {
            contract_version: "report-eval/v0",
            case_count: cases.len(),
            failed: Vec::new(),
            pcl: Accuracy::default(),
            baseline: Accuracy::default(),
            packs: Vec::new(),
        };
        for &max_tokens in self.max_tokens.iter().filter(|_| self.features.is_none()) {
            eval.packs.push(PackScore { max_tokens, ..PackScore::default() });
        }
        let mut fitting = self.features.as_ref().map(|_| String::new());
        let progress = Progress::new("replaying", cases.len());
        for same_repository in cases.chunk_by(|a, b| a.repo == b.repo) {
            let mut repository = invocation.folder.clone();
            if let Some(folder) = &self.repos {
                repository.extend([folder, &PathBuf::from(&same_repository[0].repo)]);
            }
            let stage = Stage::new(&repository);
            for case in same_repository {
                let outcome = match &stage {
                    Ok(stage) => eval.add(case, stage, invocation, &mut fitting),
                    Err(cause) => Err(Error::invalid_input(cause.to_string())),
                };
                if let Err(cause) = outcome {
                    eval.failed.push(Failure { id: case.id.clone(), cause: cause.to_string() });
                }
                progress.advance();
            }
        }
        if let Some((file, text)) = self.features.zip(fitting) {
            files::write_atomic(&invocation.folder.join(file), text.as_bytes())?;
        }
        Ok(ReportsReport { eval })
    }
}

impl Evaluation {
    fn add(
        &mut self,
        case: &Case,
        stage: &Stage,
        invocation: &Invocation,
        fitting: &mut Option<String>,
    ) -> Result<()> {
        stage.check_out(&case.base_commit)?;
        let edits = case.edits(&stage.project.tree, &invocation.guest)?;
        let task = TaskText::from_message(&case.text);
        let scope = Scope::new(stage.project.config()?);
        let (paths, study) = stage.study(&mut [], Some(&task), &scope, invocation)?;
        let share = 1.0 / self.case_count as f64;
        self.pcl.add(&study.ranked, &paths, &edits, share);
        self.baseline.add(&study.baseline, &paths, &edits, share);
        if let Some(fitting) = fitting {
            *fitting += &fitting_line(case, &edits, &paths, study)?;
            return Ok(());
        }

        let on_stage = Invocation {
            folder: stage.project.tree.clone(),
            now: invocation.now,
            guest: invocation.guest.clone(),
        };
        let new = Some(case.text.clone());
        let handoff = Handoff { new, max_tokens: DEFAULT_MAX_TOKENS, ..Handoff::default() };
        let task = Some(handoff.run(&on_stage)?.context_pack.pack.target.id);
        for score in &mut self.packs {
            let (task, max_tokens) = (task.clone(), score.max_tokens.into());
            let pack = Pack { task, max_tokens, include_source: true, ..Pack::default() };
            let PackReport { context_pack, .. } = pack.run(&on_stage)?;
            let quoted = context_pack.pack.source.map(|source| source.quoted).unwrap_or_default();
            score.edits_quoted += share * share_quoted(&edits, &quoted);
            score.mean_characters += share * f64::from(context_pack.pack.approx_char_count);
        }
        Ok(())
    }
}

fn fitting_line(
    case: &Case,
    edits: &Edits,
    paths: &[String],
    study: StudyResult,
) -> Result<String> {
    let Some(mut study) = study.sources else { return Ok(String::new()) };
    let mut by_number = BTreeMap::new();
    for (file, path) in (0..).zip(paths) {
        by_number.extend(edits.get(path).map(|edits| (file, edits.as_slice())));
    }
    for suspect in study.suspects.iter_mut().filter(|it| !by_number.contains_key(&it.file)) {
        suspect.passages.clear();
    }
    Ok(json::line(&FittingCase { repo: &case.repo, edits: by_number, study })? + "\n")
}

fn share_quoted(edits: &Edits, quoted: &[QuotedFile]) -> f64 {
    let (mut shown, mut all) = (0, 0);
    for (path, edits) in edits {
        let ranges = quoted.iter().filter(|file| file.path == *path).flat_map(|file| &file.lines);
        let is_quoted = |line: &u32| ranges.clone().any(|it| (it.start..=it.end).contains(line));
        shown += edits.iter().filter(|lines| lines.iter().all(is_quoted)).count();
        all += edits.len();
    }
    shown as f64 / all.max(1) as f64
}

impl Accuracy {
    fn add(&mut self, ranked: &[u32], paths: &[String], edits: &Edits, share: f64) {
        for (count, score) in [(1, &mut self.at_1), (5, &mut self.at_5)] {
            let first = || ranked.iter().take(count).map(|&file| &paths[file as usize]);
            if edits.keys().all(|path| first().any(|it| it == path)) {
                *score += share;
            }
        }
    }
}

impl Report for ReportsReport {
    fn render(&self, page: &mut Page) {
        let Evaluation { case_count, failed, pcl, baseline, packs, .. } = &self.eval;
        let percent = |share: f64| format!("{:.1}%", 100.0 * share);
        page.line(format!("{case_count} cases, of which {} failed", failed.len()));
        let row = |(name, it): (&str, &Accuracy)| [name.into(), percent(it.at_1), percent(it.at_5)];
        page.table(["RANKING", "ACC@1", "ACC@5"], [("pcl", pcl), ("bm25", baseline)].map(row));
        for PackScore { max_tokens, edits_quoted, mean_characters } in packs {
            let quoted = percent(*edits_quoted);
            page.line(format!(
                "At {max_tokens} tokens, {quoted} of the edits are quoted in {mean_characters:.0} characters."
            ));
        }
        for Failure { id, cause } in failed {
            page.line(format!("Failed: {id}: {cause}"));
        }
    }
}
