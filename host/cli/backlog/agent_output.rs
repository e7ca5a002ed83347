//! Reads the lines of JSON that agents print. Their formats do not collide, so a shell line that
//! starts one of them is understood too.

use bstr::ByteSlice;
use pcl_base::terminal::{shortened, single_spaced};
use pcl_store::records::Tokens;
use serde_json::Value;

/// The arguments that say best what a tool is used for.
const TELLING_ARGUMENTS: [&str; 5] = ["command", "file_path", "filePath", "pattern", "description"];
const LONGEST_LINE: usize = 160;

/// The sum of the usage that is reported in `output`, if any is.
pub fn tokens(output: &[u8]) -> Option<Tokens> {
    let mut sum: Option<Tokens> = None;
    // Most lines need no parsing. Claude Code spells it `Tokens`, and the others `tokens`.
    for line in output.lines().filter(|line| line.contains_str("okens")) {
        if let Some(reported) = serde_json::from_slice(line).ok().and_then(|it| usage(&it)) {
            *sum.get_or_insert_default() += reported;
        }
    }
    sum
}

fn usage(event: &Value) -> Option<Tokens> {
    let read = |usage: &Value, input: &[&str], cached: &str, output: &[&str]| {
        let sum = |pointers: &[&str]| {
            let counts = pointers.iter().filter_map(|it| usage.pointer(it)?.as_u64());
            counts.fold(0, u64::saturating_add)
        };
        Tokens { input: sum(input), cached_input: sum(&[cached]), output: sum(output) }
    };
    match event["type"].as_str()? {
        // Claude Code. Unlike its `usage`, this counts sub-agents too.
        "result" if event["modelUsage"].is_object() => {
            let mut sum = Tokens::default();
            for model in event["modelUsage"].as_object()?.values() {
                let input = ["/inputTokens", "/cacheReadInputTokens", "/cacheCreationInputTokens"];
                sum += read(model, &input, "/cacheReadInputTokens", &["/outputTokens"]);
            }
            Some(sum)
        }
        // Gemini CLI.
        "result" => {
            Some(read(event.get("stats")?, &["/input_tokens"], "/cached", &["/output_tokens"]))
        }
        // Codex.
        "turn.completed" => {
            let usage = event.get("usage")?;
            Some(read(usage, &["/input_tokens"], "/cached_input_tokens", &["/output_tokens"]))
        }
        // OpenCode.
        "step_finish" => {
            let input = ["/input", "/cache/read", "/cache/write"];
            Some(read(
                event["part"].get("tokens")?,
                &input,
                "/cache/read",
                &["/output", "/reasoning"],
            ))
        }
        _ => None,
    }
}

/// The last thing that `log` shows the agent to have done or said, in one short line.
pub fn last_activity(log: &str) -> Option<String> {
    for line in log.lines().rev() {
        let activity = match serde_json::from_str::<Value>(line) {
            Ok(event) if event.is_object() => describe(&event),
            _ => Some(line.into()),
        };
        let words = single_spaced(&activity.unwrap_or_default());
        if !words.is_empty() {
            return Some(shortened(&words, LONGEST_LINE));
        }
    }
    None
}

fn describe(event: &Value) -> Option<String> {
    let text = |value: &Value| value.as_str().map(String::from);
    let call = |tool: &Value, arguments: &Value| {
        let argument = TELLING_ARGUMENTS.iter().find_map(|name| arguments[name].as_str());
        Some(format!("{} {}", tool.as_str()?, argument.unwrap_or_default()))
    };
    match event["type"].as_str()? {
        // Claude Code.
        "assistant" => {
            let block = event["message"]["content"].as_array()?.last()?;
            call(&block["name"], &block["input"]).or_else(|| text(&block["text"]))
        }
        // Codex.
        "item.started" | "item.completed" => {
            let item = &event["item"];
            let edited = item["changes"][0]["path"].as_str().map(|path| format!("edit {path}"));
            text(&item["command"]).or_else(|| text(&item["text"])).or(edited)
        }
        // Gemini CLI, and then OpenCode.
        "tool_use" => call(&event["tool_name"], &event["parameters"])
            .or_else(|| call(&event["part"]["tool"], &event["part"]["state"]["input"])),
        "text" => text(&event["part"]["text"]),
        // The ways in which they report a failure.
        _ => ["/error/message", "/error/data/message", "/message"]
            .iter()
            .find_map(|pointer| text(event.pointer(pointer)?)),
    }
}
