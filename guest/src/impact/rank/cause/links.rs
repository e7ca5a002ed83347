//! Follows a symptom one step towards its cause: from the passages that fit the report, tests among
//! them, to the definitions that they use and the modules that their files import.

use super::evidence::{Evidence, Role, Suspect};
use super::vocabulary::Vocabulary;
use crate::wit::impact::LineKind;

/// A passage that fits the report less than this leads nowhere.
const LEAST_FIT: f32 = 0.1;

/// How the passages that fit the report use one name. Each measure is from 0 to about 1.
#[derive(Clone, Copy, Default)]
pub struct Links {
    /// The fit of the best user in the source, and the name of that user.
    pub from_source: f32,
    pub user: Option<u32>,
    pub from_other_file: f32,
    pub from_test: f32,
    /// The fits of all its users together.
    pub total: f32,
}

/// One passage that uses a name.
#[derive(Clone)]
struct Use {
    file: u32,
    is_test: bool,
    user: Option<u32>,
    fit: f32,
}

/// Fills in the links of every suspect and of its passages.
pub fn follow(suspects: &mut [Suspect], vocabulary: &Vocabulary) {
    let mut definers = vec![0.0_f32; vocabulary.len()];
    for suspect in suspects.iter().filter(|suspect| suspect.role != Role::Test) {
        for defined in &suspect.lines.0.defined {
            definers[defined.name as usize] += 1.0;
        }
    }
    let mut uses: Vec<Vec<Use>> = vec![Vec::new(); vocabulary.len()];
    for suspect in suspects.iter() {
        for evidence in &suspect.passages {
            let fit = evidence.fit() * suspect.trust;
            if fit < LEAST_FIT {
                continue;
            }
            let (file, is_test) = (suspect.lines.0.file, suspect.role == Role::Test);
            let user = evidence.name.map(|(name, _)| name);
            for name in used_names(suspect, evidence, &definers) {
                // A name that many define may mean any of them.
                let fit = fit / definers[name as usize].sqrt();
                uses[name as usize].push(Use { file, is_test, user, fit });
            }
        }
    }

    let imported = import_strengths(suspects, vocabulary);
    for (suspect, imported) in suspects.iter_mut().zip(imported) {
        suspect.imported = imported;
        let lines = suspect.lines;
        let links_of = |name: Option<u32>| {
            name.map(|name| sum_up(&uses[name as usize], lines.0.file)).unwrap_or_default()
        };
        for evidence in &mut suspect.passages {
            evidence.links = links_of(evidence.name.map(|(name, _)| name));
            evidence.container_links =
                links_of(evidence.passage.container.and_then(|it| lines.name_of(it)));
        }
    }
}

/// The names in a passage's code that some suspect defines, each once.
fn used_names(suspect: &Suspect, evidence: &Evidence, definers: &[f32]) -> Vec<u32> {
    let lines = suspect.lines;
    let own = evidence.name.map(|(name, _)| name);
    let mut names = Vec::new();
    for &line in &evidence.passage.lines {
        if matches!(lines.kind(line), LineKind::Code | LineKind::Literal) {
            let is_link = |name: &&u32| definers[**name as usize] > 0.0 && Some(**name) != own;
            names.extend(lines.names(line).iter().filter(is_link));
        }
    }
    names.sort_unstable();
    names.dedup();
    names
}

fn sum_up(uses: &[Use], file: u32) -> Links {
    let mut links = Links::default();
    for using in uses {
        links.total += using.fit;
        if using.is_test {
            links.from_test = links.from_test.max(using.fit);
            continue;
        }
        if using.fit > links.from_source {
            links.from_source = using.fit;
            links.user = using.user;
        }
        if using.file != file {
            links.from_other_file = links.from_other_file.max(using.fit);
        }
    }
    links.total = 0.5 * links.total.ln_1p();
    links
}

/// For each suspect, the trust in the best other one that imports its module.
fn import_strengths(suspects: &[Suspect], vocabulary: &Vocabulary) -> Vec<f32> {
    let mut strengths = vec![0.0_f32; suspects.len()];
    for (importer, importing) in suspects.iter().enumerate() {
        let lines = importing.lines;
        for line in (1..=lines.count()).filter(|&line| lines.kind(line) == LineKind::Import) {
            for name in lines.names(line).iter().map(|&name| vocabulary.text(name)) {
                for (position, suspect) in suspects.iter().enumerate() {
                    if suspect.module == name && position != importer {
                        strengths[position] = strengths[position].max(importing.trust);
                    }
                }
            }
        }
    }
    strengths
}
