//! What each kind of reader gives up last when a pack does not fit.

use crate::wit::pack::{RoleProfile, SectionName, Subject};

/// The reader's role, and the profile that goes with it.
pub fn for_reader(subject: &Subject, role: Option<&str>) -> (String, RoleProfile) {
    let role = role.map(str::trim).filter(|role| !role.is_empty());
    let Subject::Job(facts) = subject else {
        return (role.unwrap_or("default").into(), RoleProfile::Default);
    };
    let role = role.unwrap_or(&facts.job.title);
    let profile = match role.to_ascii_lowercase().as_str() {
        "verifier" => RoleProfile::Verifier,
        "pm" => RoleProfile::Pm,
        _ => RoleProfile::Implementer,
    };
    (role.into(), profile)
}

/// The highest is kept longest. The figures are the Python tool's; 0 where the section does not occur.
pub fn priority(profile: RoleProfile, section: SectionName) -> u32 {
    use SectionName::*;
    let [default, implementer, verifier, pm] = match section {
        CodeContextVerificationSuggestions => [775, 775, 925, 775],
        CodeContextDetail => [825, 825, 775, 625],
        TargetTask => [850, 0, 0, 0],
        LinkedEvidence => [830, 0, 0, 0],
        Dependencies => [800, 0, 0, 0],
        Dependents => [750, 0, 0, 0],
        RelatedFeature => [650, 0, 0, 0],
        RelatedDefect => [600, 0, 0, 0],
        SiblingTasks => [550, 0, 0, 0],
        TargetJob => [0, 850, 850, 750],
        WorkflowRun => [0, 800, 750, 850],
        Goal => [700, 750, 700, 950],
        RunJobs => [0, 700, 800, 700],
        Verifications => [0, 650, 950, 800],
        HumanQueue => [0, 600, 650, 900],
        Evidence => [0, 550, 900, 650],
        RecentEvents => [500, 500, 600, 550],
        AgentPrompt => [0, 450, 550, 600],
        // These never compete: two are always shown, and excerpts take what is left.
        MachineContextRules | CodeContextSafety | CodeContextSource => [0; 4],
    };
    match profile {
        RoleProfile::Default => default,
        RoleProfile::Implementer => implementer,
        RoleProfile::Verifier => verifier,
        RoleProfile::Pm => pm,
    }
}
