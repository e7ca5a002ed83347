//! Which files a change or a task is likely to touch. It knows files only by path and by the
//! names found in them; it never sees their text.

use crate::wit::impact::*;

mod explain;
mod paths;
mod rank;
mod search;
mod test_runs;

pub use paths::is_test;

impl Guest for crate::Component {
    fn rank(request: RankRequest) -> Ranking {
        rank::rank(&request)
    }

    fn explain(request: ExplainRequest) -> Explained {
        let (test_runs, tests_status) = test_runs::choose(&request);
        Explained {
            leads: request.leads.iter().map(explain::explain).collect(),
            changed_is_test: request
                .changed
                .iter()
                .map(|file| paths::is_test(&file.path))
                .collect(),
            test_runs,
            tests_status,
        }
    }

    fn order_matches(request: SearchRequest) -> Vec<u32> {
        search::order(&request)
    }

    fn mask_lines(request: MaskRequest) -> Vec<String> {
        request.lines.iter().map(|line| crate::secrets::mask(line)).collect()
    }

    fn classify(request: ClassifyRequest) -> Vec<PathClass> {
        paths::classify(&request.paths)
    }

    fn study(request: StudyRequest) -> StudyResult {
        rank::study(&request.request)
    }
}
