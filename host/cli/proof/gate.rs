//! The checks of a base, run on the worktree with no task and no state, as in CI.

use std::time::Duration;

use pcl_base::error::Result;
use pcl_base::project::Project;
use pcl_component::Guest;
use pcl_component::wit::proof::{CheckOrigin, Verdict};

use super::checking::{self, Check, DEFAULT_OUTPUT_BYTES, Plan, Survey};
use super::packet::{ChangedFile, CheckResult};
use super::work;

pub struct Gated {
    pub checks: Vec<CheckResult>,
    /// Its findings are only those that running shows.
    pub verdict: Verdict,
}

/// The change may have weakened its own `pcl.yaml`, so the base's is used if there is one.
/// `renamed` has the old and new name of each test that was only renamed.
pub fn run_checks(
    guest: &Guest,
    project: &Project,
    base: &str,
    renamed: &[(String, String)],
) -> Result<Gated> {
    let config = work::config_at(project, base).unwrap_or_else(|| project.config())?;
    let check = |(name, command): (&str, &str)| Check {
        name: name.into(),
        command: command.into(),
        origin: CheckOrigin::Original,
    };
    let time_limit = Duration::from_secs(config.finish.timeout_seconds.get().into());
    let plan = Plan {
        checks: config.checks()?.into_iter().map(check).collect(),
        base: Some(base.into()),
        time_limit,
        base_time_limit: time_limit,
        output_bytes: DEFAULT_OUTPUT_BYTES,
        may_cache: false,
    };
    let survey = |_: &[ChangedFile]| Ok(Survey { renamed: renamed.into(), ..Survey::default() });
    let checked = plan.carry_out(guest, project, || {}, survey)?;
    let verdict = checking::judge(guest, &checked.request(&Vec::from_iter(&checked.checks)))?;
    let results = checked.checks.iter().zip(&verdict.statuses);
    let checks =
        results.map(|(check, status)| check.result(guest, *status)).collect::<Result<_>>()?;
    Ok(Gated { checks, verdict })
}
