//! The parts of Codex's records that the reader looks at.

use crate::json::shapes;

shapes! {
    pub Line { timestamp, kind as "type", record_type, id, payload: Option<Payload<'a>> }
    /// The fields of every kind of payload and item.
    pub Payload {
        kind as "type", id, cwd, source, session_id, parent_thread_id, forked_from_id,
        turn_id, model, role, content, message, item, info: Option<Info<'a>>,
        name, namespace, call_id, arguments, input, action, output,
        command, exit_code, status, success, changes, aggregated_output, stderr, duration, result,
    }
    pub Source { subagent }
    pub SubAgent { thread_spawn }
    pub Info { total_token_usage: Option<Usage<'a>>, last_token_usage: Option<Usage<'a>> }
    pub Usage { input_tokens, cached_input_tokens, cache_write_input_tokens, output_tokens }
    pub Arguments { cmd, command, workdir, input, session_id, cell_id }
    pub Duration { secs, nanos }
    /// An MCP server's answer, bare or as Rust's `Result`.
    pub McpResult { is_error as "isError", ok as "Ok", error as "Err" }
    /// A command's result as JSON: what a script prints, and what early versions wrapped output in.
    pub CommandResult { exit_code, session_id, output, metadata: Option<Metadata<'a>> }
    pub Metadata { exit_code }
}
