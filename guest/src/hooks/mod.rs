//! What the hooks of a coding agent do.

use crate::wit::hooks::{Guest, PromptRequest, StopRequest, StopVerdict};

mod prompt;
mod stop;
#[cfg(test)]
mod tests;
mod words;

/// Begins each message of ours that an agent may hand back as if a person had typed it.
const OUR_MARK: &str = "[pcl]";

impl Guest for crate::Component {
    fn judge_prompt(request: PromptRequest) -> Option<String> {
        prompt::judge(&request.text)
    }

    fn judge_stop(request: StopRequest) -> StopVerdict {
        stop::judge(&request)
    }
}
