//! The parts of Claude Code's records that the reader looks at.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};

use crate::json::shapes;

shapes! {
    pub Opening { timestamp, ts, cwd, session_id as "sessionId", is_sidechain as "isSidechain" }
    pub Record {
        kind as "type", subtype, uuid, timestamp, cwd, origin, attachment,
        is_sidechain as "isSidechain", is_meta as "isMeta", is_compact_summary as "isCompactSummary",
        prompt_source as "promptSource", details as "toolUseResult",
        message: Option<Message<'a>>,
    }
    pub Message { id, model, stop_reason, usage: Option<Usage<'a>>, content: Content<'a> }
    pub Usage { input_tokens, output_tokens, cache_read_input_tokens, cache_creation_input_tokens }
    pub Block { kind as "type", text, id, name, tool_use_id, is_error, content, input: Option<Input<'a>> }
    pub Input { command, file_path, notebook_path }
    pub Details {
        background_task_id as "backgroundTaskId", shell_id as "shellId", task_id,
        exit_code as "exitCode", task,
    }
    pub Attachment { kind as "type", prompt, origin, is_meta as "isMeta" }
    pub Origin { kind }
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
        self.blocks("text").fold(self.plain.clone(), |text, block| text + &block.text.text() + "\n")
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
