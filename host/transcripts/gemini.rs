//! Reads the chats of Gemini CLI: lines in which a message is written again as it grows, or one
//! document in older versions.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use pcl_base::files::{self, Limit};
use pcl_component::wit::sessions::{Action, Tool};

use crate::json::{self, Field, Unusable, between, shapes};
use crate::log::{Attempt, End, Identity, Log, Place, Used};
use crate::model::Models;
use crate::reader::{self, Needed, Reader as _};
use crate::workspace::Workspace;
use crate::{Head, Transcript, cause, lines};

/// The header, and the list of folders in the first message, come within this many bytes.
const HEAD_BYTES: u64 = 4 << 10;

shapes! {
    Document { messages: Vec<Field<'a>> }
    Message {
        kind as "type", id, timestamp, content, model, session_id as "sessionId",
        update as "$set", rewind as "$rewindTo",
        tokens: Option<Tokens<'a>>, calls as "toolCalls": Option<Vec<Call<'a>>>,
    }
    Tokens { input, output, cached, thoughts, tool }
    Call { id, name, status, timestamp, result, args: Option<Arguments<'a>> }
    Arguments { command, dir_path, directory, file_path, absolute_path, start_line, end_line, offset, limit }
    ResultPart { function_response as "functionResponse": Option<Function<'a>> }
    Function { response: Option<Response<'a>> }
    Response { output, error }
    Projects { projects }
}

pub fn head(file: &Transcript, workspace: &Workspace) -> io::Result<Head> {
    let mut start = Vec::new();
    file.open(0)?.take(HEAD_BYTES).read_to_end(&mut start)?;
    let start = files::decode(&start);
    // The header is not a line of its own in a document, so its fields are picked out.
    let field = |name: &str| between(start.split_once(&format!("\"{name}\":"))?.1, "\"", "\"");

    let chats = file.path.ancestors().find(|folder| folder.ends_with("chats"));
    let own_folder = file.path.parent().filter(|folder| Some(*folder) != chats);
    let project = chats.and_then(Path::parent);
    let listed = || between(&start, "Workspace Directories:**\\n  - ", "\\n").map(PathBuf::from);
    Ok(Head {
        thread: field("sessionId").map_or_else(|| file.path.to_string_lossy().into(), String::from),
        parent: own_folder.and_then(Path::file_name).map(|name| name.to_string_lossy().into()),
        is_sub_agent: own_folder.is_some() || field("kind") == Some("subagent"),
        forked_from: None,
        folder: project
            .and_then(|it| folder_of(it, field("projectHash"), workspace))
            .or_else(listed),
        started: field("startTime")
            .and_then(|time| time.parse().ok())
            .map(jiff::Timestamp::as_millisecond),
    })
}

/// A chat names its project only by the hash of its path. Newer versions keep the path beside it.
fn folder_of(project: &Path, hash: Option<&str>, workspace: &Workspace) -> Option<PathBuf> {
    let read = |path: &Path| files::read_text(path, Limit::SETTINGS).ok();
    if let Some(path) = read(&project.join(".project_root")) {
        return Some(path.trim().into());
    }
    let registry = read(&project.parent()?.with_file_name("projects.json")).unwrap_or_default();
    let names: BTreeMap<PathBuf, String> = json::parse::<Projects>(&registry).projects.parse();
    let named = names.iter().find(|(_, name)| project.ends_with(name)).map(|(path, _)| path);
    let has_hash =
        |path: &&PathBuf| Some(&*files::sha256(path.as_os_str().as_encoded_bytes())) == hash;
    named.or_else(|| workspace.spelled_folders.iter().chain(names.keys()).find(has_hash)).cloned()
}

pub fn read_document(file: &Transcript, log: &mut Log) -> io::Result<()> {
    let bytes = Limit::BULK.read(file.open(0)?)?;
    let text = lines::text(&bytes, &mut log.reading.lone_surrogates);
    let document: Document = json::record(&text).map_err(|_| io::ErrorKind::InvalidData)?;
    let mut reader = Reader::new(&file.head);
    let mut counted = 0;
    log.line = 1;
    for message in document.messages.iter().filter(|message| message.is_present()) {
        // Each message borrows from the text, so its address gives its place there.
        let start = message.source().as_ptr().addr() - text.as_ptr().addr();
        log.line += text[counted..start].matches('\n').count() as u32;
        counted = start;
        let result = reader.read_line(log, message.source());
        log.count(result);
    }
    Ok(())
}

pub struct Reader {
    is_sub_agent: bool,
    models: Models,
    /// The last answer with no calls, which ended its turn unless it is written again with some.
    completion: Option<(Identity, Place)>,
    last_request: Identity,
}

impl reader::Reader for Reader {
    /// An update may list the whole history again.
    fn skim(&self, _log: &Log, line: &[u8]) -> Needed {
        if line.starts_with(br#"{"$set":"#) { Needed::Nothing } else { Needed::Whole }
    }

    fn read_line(&mut self, log: &mut Log, line: &str) -> Result<(), Unusable> {
        let message: Message = json::record(line)?;
        if !log.advance(message.timestamp.time()) {
            return Ok(());
        }
        let identity = Identity::of(message.id.word()).and(message.timestamp.word());
        match message.kind.word() {
            "user" if !self.is_sub_agent && identity != self.last_request => {
                self.last_request = identity;
                log.request(identity, &message.content.text(), false);
            }
            "gemini" => self.answer(log, &message, identity),
            "info" if message.content.word().starts_with("Request cancelled") => {
                log.push(identity, Action::Interruption);
            }
            "user" | "info" | "error" | "warning" => {}
            // What a rewind takes back was still done.
            "" if message.session_id.or(message.update).or(message.rewind).is_present() => {}
            _ => return Err(Unusable::Unknown),
        }
        Ok(())
    }
}

impl Reader {
    pub fn new(head: &Head) -> Self {
        let is_sub_agent = head.is_sub_agent;
        Self {
            is_sub_agent,
            models: Models::default(),
            completion: None,
            last_request: Identity::default(),
        }
    }

    fn answer(&mut self, log: &mut Log, message: &Message, identity: Identity) {
        if let Some(tokens) = &message.tokens {
            let used = Used {
                input: tokens.input.count().saturating_add(tokens.tool.count()),
                output: tokens.output.count().saturating_add(tokens.thoughts.count()),
                cache_read: tokens.cached.count(),
                cache_write: 0,
            };
            let model = self.models.named(message.model.word());
            log.response(identity.and("response"), model, used.without_cached_input());
        }
        if let Some((_, place)) = self.completion.take_if(|(answer, _)| *answer == identity) {
            log.retract(place);
        }
        let calls = message.calls.as_deref().unwrap_or_default();
        if calls.is_empty() && !self.is_sub_agent {
            self.completion = log.push(identity, Action::Completion).map(|place| (identity, place));
        }
        for call in calls {
            let id = identity.and(call.id.word());
            if log.tool_of(id).is_none() {
                let attempt = attempt(log, call);
                log.call(id, id, attempt);
            }
            // A call's own time is that of its end, from which the next one starts.
            if log.advance(call.timestamp.time()) {
                result(log, id, call);
            }
        }
    }
}

fn attempt(log: &mut Log, call: &Call) -> Attempt {
    let tool = match (call.name.word(), &call.args) {
        ("run_shell_command", Some(it)) => {
            return log.command(&it.command.text(), &it.dir_path.or(it.directory).text());
        }
        ("replace" | "write_file", Some(it)) => return log.edit(&it.file_path.text_if_present()),
        ("read_file", Some(it)) => {
            let range = [it.start_line, it.end_line, it.offset, it.limit].map(Field::source);
            return log.read(&it.file_path.or(it.absolute_path).text(), &range);
        }
        ("read_many_files", _) => Tool::Read,
        ("glob" | "grep_search" | "search_file_content" | "list_directory", _) => Tool::Search,
        ("google_web_search" | "web_fetch", _) => Tool::Web,
        ("invoke_agent" | "delegate_to_agent" | "codebase_investigator" | "generalist", _) => {
            Tool::Agent
        }
        ("write_todos" | "update_topic" | "ask_user" | "enter_plan_mode" | "exit_plan_mode", _) => {
            Tool::Plan
        }
        ("activate_skill", _) => Tool::Skill,
        (name, _) if name.starts_with("mcp_") => Tool::Mcp,
        _ => Tool::Other,
    };
    Attempt::of(tool)
}

fn result(log: &mut Log, id: Identity, call: &Call) {
    let is_shell = call.name.word() == "run_shell_command";
    if call.status.word() == "success" && !is_shell {
        return log.add_result(id, End::Succeeded, None);
    }
    let parts: Vec<ResultPart> = call.result.parse();
    let response =
        parts.into_iter().find_map(|part| part.function_response?.response).unwrap_or_default();
    let text = response.error.or(response.output).text();
    let exit_code =
        text.rsplit_once("\nExit Code: ").and_then(|(_, rest)| rest.lines().next()?.parse().ok());
    let end = match (call.status.word(), exit_code) {
        ("cancelled", _) => cause::refusal(&text).unwrap_or(End::Cancelled),
        (_, Some(code)) => End::of_exit_code(code),
        ("error", None) => cause::refusal(&text).unwrap_or(End::Broke),
        // These say that it was stopped, or that it went into the background.
        ("success", None) if text.starts_with("Command was") => End::Failed,
        ("success", None) if text.starts_with("Command ") => End::Running,
        ("success", None) => End::Succeeded,
        _ => End::Running,
    };
    log.add_result(id, end, Some(printed(&text)).filter(|_| end != End::Running));
}

/// What a command printed, without the labelled lines around it.
fn printed(text: &str) -> &str {
    let output = text.split_once("Output: ").map_or(text, |(_, output)| output);
    let labels = ["\nError: (none)", "\nExit Code: ", "\nProcess Group PGID: "];
    let end = labels.iter().filter_map(|label| output.rfind(label)).min();
    output[..end.unwrap_or(output.len())].trim_start_matches("(empty)")
}
