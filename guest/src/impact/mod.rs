//! Which files a change or a task is likely to touch. It knows files only by path and by the
//! names found in them. It sees their text only to keep secrets out of its reasons.

use crate::secrets::{self, KnownSecrets};
use crate::wit::impact::*;

mod borrowed;
pub(crate) mod comments;
mod explain;
pub(crate) mod paths;
mod rank;
mod report;
mod required;
mod screen;
mod search;
mod test_runs;

pub use paths::is_test;

impl Guest for crate::Component {
    fn screen(request: ScreenRequest) -> Vec<SetAsideFile> {
        screen::set_aside(&request)
    }

    fn suspects(request: SuspectsRequest) -> Vec<u32> {
        rank::suspects(&request.request)
    }

    fn rank(request: RankRequest) -> Ranking {
        let mut ranking = rank::rank(&request);
        required::add(&request, &mut ranking);
        ranking
    }

    fn explain(request: ExplainRequest) -> Explained {
        let known =
            KnownSecrets::in_environment(request.environment.as_deref().unwrap_or_default());
        let (mut test_runs, tests_status) = test_runs::choose(&request);
        secrets::mask_together(test_runs.iter_mut().map(|run| &mut run.command).collect(), &known);
        Explained {
            leads: request.leads.iter().map(|lead| explain::explain(lead, &known)).collect(),
            changed_is_test: request.changed.iter().map(|file| is_test(&file.path)).collect(),
            test_runs,
            tests_status,
        }
    }

    fn order_matches(request: SearchRequest) -> Vec<u32> {
        search::order(&request)
    }

    fn mask_lines(request: MaskRequest) -> Vec<String> {
        request.lines.iter().map(|line| secrets::mask(line)).collect()
    }

    fn classify(request: ClassifyRequest) -> Vec<PathClass> {
        paths::classify(&request.paths)
    }

    fn study(request: StudyRequest) -> StudyResult {
        let mut study = rank::study(&request.request);
        study.ranked = Self::rank(request.request).leads.iter().map(|lead| lead.file).collect();
        study
    }
}
