//! Reads the event logs of Copilot CLI. A sub-agent's events are in the same file, with its id.

use std::collections::BTreeMap;

use pcl_component::wit::sessions::{Action, Cause, Tool};
use rustc_hash::FxHashMap;

use crate::commands::patched_files;
use crate::json::{self, Unusable, between, shapes};
use crate::log::{Attempt, End, Identity, Log, Place, Used};
use crate::model::Models;
use crate::reader::{self, Needed};
use crate::words::Names;
use crate::{Head, cause, lines};

/// The families of event, as in `session.info`. Those that matter are matched by their whole names.
static FAMILIES: Names = Names::new(
    "assistant auto_mode_recovery auto_mode_recovery_consent auto_mode_switch capabilities command \
     commands elicitation exit_plan_mode external_tool hook human_response ide instruction mcp \
     mcp_app model pending_messages permission sampling session session_limits_exhausted skill \
     subagent system tool tool_search ui user_input workflow",
);

shapes! {
    Event { kind as "type", id, timestamp, agent_id as "agentId", data: Option<Data<'a>> }
    Data {
        session_id as "sessionId", context, cwd, content, source, delivery, model, usage,
        is_automatic as "isAutopilotContinuation", output_tokens as "outputTokens",
        tool_requests as "toolRequests", model_metrics as "modelMetrics",
        tool_call_id as "toolCallId", tool_name as "toolName", mcp_server as "mcpServerName",
        arguments, success, result, error, shell as "shellExecution",
    }
    Context { cwd }
    Metrics { usage: Usage<'a> }
    Usage {
        model, call as "apiCallId", input as "inputTokens", output as "outputTokens",
        cache_read as "cacheReadTokens", cache_write as "cacheWriteTokens",
    }
    Arguments { command, path, view_range, input, patch }
    Answer { content, kind, message, code, exit_code as "exitCode" }
}

pub fn read_head(line: &[u8], head: &mut Head) {
    let line = lines::text(line, &mut 0);
    let event: Event = json::parse(&line);
    let data = event.data.unwrap_or_default();
    head.started = head.started.or(event.timestamp.time());
    if event.kind.word() == "session.start" {
        head.thread = data.session_id.owned_word().unwrap_or(head.thread.clone());
    }
    let folder = data.context.parse::<Context>().cwd.or(data.cwd);
    if folder.is_present() {
        head.folder = Some(folder.text().into_owned().into());
    }
}

#[derive(Default)]
pub struct Reader {
    models: Models,
    /// Whether each response has a record of its tokens, as in newer versions.
    has_usage_records: bool,
    /// Responses of which only the output is known, until the totals at the end replace them.
    partial_responses: Vec<Place>,
    /// The totals at the last shutdown, by model. They go on growing after a resume.
    totals: FxHashMap<String, Used>,
    /// The calls whose command is still running, by the id of its shell.
    running: FxHashMap<Identity, Identity>,
}

impl reader::Reader for Reader {
    /// The system prompt is repeated at each request, and is most of a short session.
    fn skim(&self, _log: &Log, line: &[u8]) -> Needed {
        if line.starts_with(br#"{"type":"system.message","#) {
            Needed::Nothing
        } else {
            Needed::Whole
        }
    }

    fn read_line(&mut self, log: &mut Log, line: &str) -> Result<(), Unusable> {
        let event: Event = json::record(line)?;
        let last_activity = log.now();
        if !log.advance(event.timestamp.time()) {
            return Ok(());
        }
        let identity = Identity::of(if event.id.is_present() { event.id.word() } else { line });
        let data = event.data.unwrap_or_default();
        log.is_inside_sub_agent = event.agent_id.is_present();
        match event.kind.word() {
            "user.message" => {
                let is_typed =
                    matches!(data.source.word(), "" | "user") && !data.is_automatic.is_true();
                if is_typed && !log.is_inside_sub_agent {
                    log.request(identity, &data.content.text(), data.delivery.word() == "steering");
                }
            }
            "assistant.message" => self.message(log, &data, identity),
            "tool.execution_start" => {
                let attempt = attempt(log, &data);
                log.call(Identity::of(data.tool_call_id.word()), identity, attempt);
            }
            "tool.execution_complete" => self.result(log, &data),
            "permission.completed" => permission(log, &data),
            "session.usage_record" => {
                self.has_usage_records = true;
                let usage: Usage = data.usage.parse();
                let response = if usage.call.is_present() {
                    Identity::of(usage.call.word())
                } else {
                    identity
                };
                log.response(response, self.models.named(usage.model.word()), used(&usage));
            }
            "session.shutdown" => {
                // A terminal may stay open for days after the work that these tokens paid for.
                log.advance(Some(last_activity));
                self.shut_down(log, &data, identity);
            }
            "session.context_changed" => log.move_to(data.cwd),
            "session.compaction_complete" => {
                log.push(identity, Action::Compaction);
            }
            "abort" => {
                log.push(identity, Action::Interruption);
            }
            kind if kind.split_once('.').is_some_and(|(family, _)| FAMILIES.has(family)) => {}
            _ => return Err(Unusable::Unknown),
        }
        Ok(())
    }
}

impl Reader {
    fn message(&mut self, log: &mut Log, data: &Data, identity: Identity) {
        if !self.has_usage_records {
            let used = Used { output: data.output_tokens.count(), ..Used::default() };
            let place =
                log.response(identity.and("response"), self.models.named(data.model.word()), used);
            self.partial_responses.extend(place);
        }
        if !log.is_inside_sub_agent && matches!(data.tool_requests.source(), "" | "[]") {
            log.push(identity, Action::Completion);
        }
    }

    fn shut_down(&mut self, log: &mut Log, data: &Data, identity: Identity) {
        let by_model: BTreeMap<String, Metrics> = data.model_metrics.parse();
        if self.has_usage_records || by_model.is_empty() {
            return;
        }
        for place in self.partial_responses.drain(..) {
            log.retract(place);
        }
        for (name, metrics) in by_model {
            let total = used(&metrics.usage);
            let before = self.totals.insert(name.clone(), total).unwrap_or_default();
            log.response(identity.and(&name), self.models.named(&name), growth(before, total));
        }
    }

    fn result(&mut self, log: &mut Log, data: &Data) {
        let call = Identity::of(data.tool_call_id.word());
        if !data.success.is_true() {
            let error: Answer = data.error.parse();
            let text = error.message.text();
            let end = match error.code.word() {
                "rejected" => End::Refused(Cause::RefusedByPerson),
                "denied" => End::Refused(Cause::RefusedByRule),
                _ => cause::refusal(&text).unwrap_or(End::Broke),
            };
            return log.add_result(call, end, Some(&text));
        }
        if log.tool_of(call) != Some(Tool::Shell) {
            return log.add_result(call, End::Succeeded, None);
        }

        // The last line reads `<shellId: 0 completed with exit code 1>`, or says that it still runs.
        let text = data.result.parse::<Answer>().content.text();
        let (output, status) = text.trim_end().rsplit_once('\n').unwrap_or(("", &text));
        let shell =
            status.split_once("shellId: ").and_then(|(_, rest)| rest.split([' ', '>']).next());
        let stated = between(status, "exit code ", ">").and_then(|code| code.parse().ok());
        let code = data.shell.parse::<Answer>().exit_code.integer().or(stated);
        let output = if status.starts_with('<') { output } else { &text };
        let shell = shell.map(Identity::of);
        match (code, shell.and_then(|shell| self.running.get(&shell).copied())) {
            (Some(code), Some(start)) if !log.needs_output(call) => {
                self.running.retain(|_, running| *running != start);
                log.add_result(start, End::of_exit_code(code), Some(output));
                log.add_result(call, End::Succeeded, None);
            }
            (Some(code), _) => log.add_result(call, End::of_exit_code(code), Some(output)),
            (None, Some(_)) => log.add_result(call, End::Succeeded, None),
            (None, None) => {
                if let Some(shell) = shell {
                    self.running.insert(shell, call);
                }
                log.add_result(call, End::Running, None);
            }
        }
    }
}

fn permission(log: &mut Log, data: &Data) {
    let cause = match data.result.parse::<Answer>().kind.word() {
        "denied-interactively-by-user" => Cause::RefusedByPerson,
        kind if kind.starts_with("denied") => Cause::RefusedByRule,
        _ => return,
    };
    log.add_result(Identity::of(data.tool_call_id.word()), End::Refused(cause), None);
}

fn attempt(log: &mut Log, data: &Data) -> Attempt {
    let arguments = || data.arguments.parse::<Arguments>();
    let tool = match data.tool_name.word() {
        _ if data.mcp_server.is_present() => Tool::Mcp,
        "bash" | "powershell" => return log.command(&arguments().command.text(), ""),
        "edit" | "create" | "str_replace" | "insert" => {
            return log.edit(&arguments().path.text_if_present());
        }
        "apply_patch" => {
            let patch = arguments().input.or(arguments().patch).or(data.arguments).text();
            return log.edit(&patched_files(&patch));
        }
        "view" => {
            let Arguments { path, view_range, .. } = arguments();
            return log.read(&path.text(), &[view_range.source()]);
        }
        "grep" | "glob" | "rg" => Tool::Search,
        "web_fetch" | "web_search" => Tool::Web,
        "task" | "read_agent" | "write_agent" | "list_agents" => Tool::Agent,
        "update_todo" | "report_intent" | "ask_user" | "exit_plan_mode" | "task_complete" => {
            Tool::Plan
        }
        "skill" => Tool::Skill,
        name if name.ends_with("_bash") || name.ends_with("_powershell") => Tool::Shell,
        _ => Tool::Other,
    };
    Attempt::of(tool)
}

fn used(usage: &Usage) -> Used {
    let with_cached = Used {
        input: usage.input.count(),
        output: usage.output.count(),
        cache_read: usage.cache_read.count(),
        cache_write: usage.cache_write.count(),
    };
    with_cached.without_cached_input()
}

/// Totals that have not grown in every part have started again from nothing.
fn growth(before: Used, total: Used) -> Used {
    let difference = || {
        Some(Used {
            input: total.input.checked_sub(before.input)?,
            output: total.output.checked_sub(before.output)?,
            cache_read: total.cache_read.checked_sub(before.cache_read)?,
            cache_write: total.cache_write.checked_sub(before.cache_write)?,
        })
    };
    difference().unwrap_or(total)
}
