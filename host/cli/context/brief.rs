//! A small pack for a text that is no task, such as a prompt. Nothing of the text is stored.

use pcl_base::error::Result;
use pcl_base::project::Project;
use pcl_component::wit::pack::{BriefRequest, Briefing, Held};

use super::sources;
use crate::code::impact::{Analysis, DiffChoice, TaskText};
use crate::command::Invocation;

/// The code that `text` is likeliest to be about, without what the packs in `after` held.
/// `None` for a weak match, or if nothing new is worth quoting.
pub fn brief(
    invocation: &Invocation,
    project: &Project,
    text: &str,
    after: Vec<Held>,
    (max_tokens, max_bytes): (u32, u32),
) -> Result<Option<Briefing>> {
    let task = TaskText::from_message(text);
    let analysis = Analysis::run(invocation, project, DiffChoice::None, Some(&task))?;
    if !analysis.is_clear_match {
        return Ok(None);
    }
    let mut candidates = analysis.unrecorded_candidates();
    candidates.retain(|it| it.passages.as_ref().is_none_or(|passages| !passages.is_empty()));
    let (_, source) = sources::read_candidates(project, &candidates)?;
    let environment = pcl_component::environment();
    let request = BriefRequest { candidates, source, after, max_tokens, max_bytes, environment };
    invocation.guest.call(&request)
}
