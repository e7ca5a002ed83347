//! The parts of Claude Code's records that the reader looks at.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};

use crate::json::shapes;

shapes! {
    pub Opening { timestamp, ts, cwd, session_id as "sessionId", is_sidechain as "isSidechain" }
    pub Record {
        kind as "type", subtype, uuid, timestamp, cwd, origin, attachment, operation, content,
        session_id as "sessionId",
        is_sidechain as "isSidechain", is_meta as "isMeta", is_compact_summary as "isCompactSummary",
        prompt_source as "promptSource", details as "toolUseResult", worktree as "worktreeSession",
        message: Option<Message<'a>>,
    }
    /// A `progress` record that wraps one of a sub-agent's.
    pub Progress { cwd, data: Option<ProgressData<'a>> }
    pub ProgressData { message: Option<Record<'a>> }
    pub Message { id, model, stop_reason, usage: Option<Usage<'a>>, content: Content<'a> }
    pub Usage {
        input_tokens, output_tokens, cache_read_input_tokens, cache_creation_input_tokens,
        iterations, kind as "type", model,
    }
    pub Block { kind as "type", text, id, name, tool_use_id, is_error, content, input: Option<Input<'a>> }
    pub Input { command, file_path, notebook_path, offset, limit, pages, dir_path }
    pub Details {
        kind, background_task_id as "backgroundTaskId", shell_id as "shellId", task_id,
        qoder_task_id as "taskId", exit_code as "exitCode", task, output,
    }
    pub Attachment { kind as "type", prompt, origin, is_meta as "isMeta" }
    pub Origin { kind }
    pub Worktree { path as "worktreePath" }
}

/// A message's content: plain text or blocks. It is read in one pass, being most of the file.
#[derive(Default)]
pub struct Content<'a> {
    plain: String,
    blocks: Vec<Block<'a>>,
}

impl<'a> Content<'a> {
    pub fn blocks(&self, kind: &'static str) -> impl Iterator<Item = &Block<'a>> {
        self.blocks.iter().filter(move |block| block.kind.word() == kind)
    }

    pub fn text(&self) -> String {
        let mut text = self.plain.clone();
        for block in self.blocks("text") {
            text += &block.text.text();
            text.push('\n');
        }
        text
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Content<'a> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_any(Self::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Content<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("text or content blocks")
    }

    fn visit_str<E: de::Error>(self, plain: &str) -> Result<Self, E> {
        Ok(Self { plain: plain.into(), ..self })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, blocks: A) -> Result<Self, A::Error> {
        let blocks = Vec::deserialize(de::value::SeqAccessDeserializer::new(blocks))?;
        Ok(Self { blocks, ..self })
    }
}
