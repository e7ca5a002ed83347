//! The words for a bundle's enums, shared by the terminal and the dashboard.

use pcl_base::json::spelled;
use pcl_component::wit::sessions::*;

pub fn provider(provider: Provider) -> &'static str {
    match provider {
        Provider::Claude => "Claude Code",
        Provider::Codex => "Codex",
        Provider::Qoder => "Qoder",
        Provider::Opencode => "OpenCode",
        Provider::Gemini => "Gemini CLI",
        Provider::Pi => "Pi",
        Provider::Copilot => "Copilot CLI",
    }
}

/// Such as `claude-opus 4.1`.
pub fn model(model: Model) -> String {
    let family = spelled(model.family);
    match (model.major, model.minor) {
        (0, _) => family,
        (major, 0) => format!("{family} {major}"),
        (major, minor) => format!("{family} {major}.{minor}"),
    }
}

/// A bundle in one line.
pub fn headline(bundle: &Bundle) -> String {
    let sessions = bundle.population.as_ref().map_or(0, |it| it.eligible.count);
    let (episodes, changed, passed) = bundle.facts.as_ref().map_or((0, 0, 0), |facts| {
        (facts.work.episodes, facts.work.changes.episodes, facts.work.changes.passed)
    });
    let (changed, passed) = (number(changed), number(passed));
    format!(
        "{}, {}: {changed} changed code, {passed} ended with a passing check",
        counted(sessions, "session"),
        counted(episodes, "Episode")
    )
}

pub fn failure(failure: Failure) -> &'static str {
    use Failure::*;
    match failure {
        ContractUnsupported => "a version or a kind is not one that this pcl knows",
        PopulationBindingMissing => "a population binding is missing",
        LaneMissing => "a lane is missing",
        SelectionBindingMissing => "a selection binding is missing",
        AdmissionBindingMissing => "an admission binding is missing",
        InvalidSessionPopulation => "the population contradicts its scope or its policy",
        SessionPopulationBindingMismatch => "a lane used another population",
        ParentPopulationMismatch => "a selection names another parent population",
        SelectionStrategyMismatch => "a selection has the wrong strategy or size",
        SessionSelectionOutsidePopulation => "a selection is not shown to lie in the population",
        ProjectionPolicyMismatch => "a lane's bindings disagree on how Episodes were cut",
        TaskEpisodesUnreconciled => "candidates and dropped Episodes do not add up to all Episodes",
        CandidateEpisodesUnreconciled => {
            "distinct and repeated requests do not add up to the candidates"
        }
        DistinctRequestsUnreconciled => {
            "shown and unshown requests do not add up to the distinct ones"
        }
        ProjectedEpisodesUnreconciled => "the lead's admitted and discarded Episodes do not add up",
        AdmittedEpisodesUnreconciled => "the lead did not retain the Episodes that it admitted",
        DisplayedCountsMismatch => "what a lane shows differs from what it counted",
        CrossLaneEpisodesMismatch => "the lanes count different Episodes in the same sessions",
        VerdictMismatch => "the saved verdict is not the one that the bundle earns",
        ChecksumMismatch => "a field changed after the bundle was made",
        RecomputedScopeMismatch => "it was made with another key or workspace; try --workspace",
        RecomputedPopulationMismatch => "the transcripts now hold other sessions",
        RecomputedCountsMismatch => "the transcripts now give other counts",
    }
}

pub fn counted(count: u32, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

/// The counts that are not zero.
pub fn listed(counts: &[(u32, &str)]) -> String {
    let some = counts.iter().filter(|(count, _)| *count > 0);
    some.map(|(count, noun)| counted(*count, noun)).collect::<Vec<_>>().join(", ")
}

/// Rounded, but never to all or nothing unless it is.
pub fn percent(count: u32, out_of: u32) -> String {
    let share = 100.0 * f64::from(count) / f64::from(out_of.max(1));
    if count > 0 && share < 0.1 {
        "<0.1%".into()
    } else if (count > 0 && share < 1.0) || (count < out_of && share > 99.0) {
        format!("{:.1}%", share.min(99.9))
    } else {
        format!("{}%", share.round())
    }
}

/// With commas between thousands.
pub fn number(count: impl Into<u64>) -> String {
    match count.into() {
        small @ ..1000 => small.to_string(),
        large => format!("{},{:03}", number(large / 1000), large % 1000),
    }
}

pub fn duration(seconds: u64) -> String {
    match seconds {
        ..60 => format!("{seconds} s"),
        60..3600 => format!("{} min", seconds / 60),
        _ => format!("{} h {} min", number(seconds / 3600), seconds % 3600 / 60),
    }
}
