//! What an agent writes to a hook's stdin. One type reads every agent's spelling.

use std::io;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use pcl_base::error::{Error, IoContext, Result};
use pcl_base::files::{self, Limit};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::setup::Agent;

/// How much of the end of a message, and of the beginning of a prompt, the component is shown.
const LAST_WORDS_BYTES: usize = 200;
const PROMPT_BYTES: usize = 256 << 10;
/// A project is looked for in each.
const MOST_FOLDERS: usize = 32;

/// Texts are bytes, because JavaScript can write half of a surrogate pair, which no `String` holds.
#[derive(Deserialize)]
pub struct Payload {
    session_id: Option<String>,
    #[serde(rename = "sessionId")]
    copilot_session_id: Option<String>,
    conversation_id: Option<String>,
    cwd: Option<PathBuf>,
    workspace_roots: Option<Vec<PathBuf>>,
    /// Why a conversation starts.
    source: Option<String>,
    prompt: Option<BString>,
    permission_mode: Option<String>,
    background_tasks: Option<Vec<IgnoredAny>>,
    /// How Cursor's turn ended.
    status: Option<String>,
    last_assistant_message: Option<BString>,
    /// Gemini CLI's name for the same.
    prompt_response: Option<BString>,
    cursor_version: Option<IgnoredAny>,
    timestamp: Option<IgnoredAny>,
}

impl Payload {
    pub fn read() -> Result<Self> {
        let bytes = Limit::DOCUMENT.read(io::stdin().lock()).reading(Path::new("stdin"))?;
        serde_json::from_str(&files::decode(&bytes))
            .map_err(|cause| Error::invalid_input(format!("stdin is not a hook's JSON: {cause}")))
    }

    pub fn conversation_id(&self) -> Option<&str> {
        let ids = [&self.conversation_id, &self.session_id, &self.copilot_session_id];
        ids.into_iter().flatten().map(|id| id.trim()).find(|id| !id.is_empty())
    }

    pub fn folders(&self) -> Vec<PathBuf> {
        let roots = self.workspace_roots.iter().flatten().take(MOST_FOLDERS);
        self.cwd.iter().chain(roots).cloned().collect()
    }

    /// Cursor, Copilot and VS Code also run the hooks in Claude Code's settings, and drop some of
    /// their replies. They are served by their own hooks instead.
    pub fn is_from_another_agent(&self, registered_for: Agent) -> bool {
        let has_foreign_field = self.cursor_version.is_some() || self.timestamp.is_some();
        registered_for == Agent::Claude
            && has_foreign_field
            && std::env::var_os("CLAUDECODE").is_none()
    }

    pub fn is_compaction(&self) -> bool {
        self.source.as_deref() == Some("compact")
    }

    pub fn has_lost_context(&self) -> bool {
        self.is_compaction() || self.source.as_deref() == Some("clear")
    }

    pub fn is_paused(&self) -> bool {
        self.permission_mode.as_deref() == Some("plan")
            || self.background_tasks.as_ref().is_some_and(|tasks| !tasks.is_empty())
            || matches!(self.status.as_deref(), Some("aborted" | "error"))
    }

    pub fn prompt(&self) -> Option<String> {
        let prompt = self.prompt.as_ref()?;
        Some(prompt[..prompt.len().min(PROMPT_BYTES)].to_str_lossy().into())
    }

    pub fn last_words(&self) -> Option<String> {
        let message = self.last_assistant_message.as_ref().or(self.prompt_response.as_ref())?;
        Some(message[message.len().saturating_sub(LAST_WORDS_BYTES)..].to_str_lossy().into())
    }
}
