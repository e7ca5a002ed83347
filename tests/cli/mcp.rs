//! The server on its wire. CI also drives it with the official client.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::secrets::planted;
use crate::support::{NOW, Repo};

struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl Client {
    fn of(repo: &Repo) -> Self {
        Self::start(&mut repo.command(&["mcp"]))
    }

    fn start(command: &mut Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut client = Self { replies: BufReader::new(server.stdout.take().unwrap()), server };
        let hello = json!({
            "protocolVersion": "2025-06-18", "capabilities": {},
            "clientInfo": {"name": "test", "version": "1"},
        });
        assert_eq!(client.request("initialize", hello)["result"]["serverInfo"]["name"], "pcl");
        client.send(br#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#);
        client
    }

    fn send(&mut self, line: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
    }

    fn receive(&mut self) -> Value {
        serde_json::from_str(&(&mut self.replies).lines().next().unwrap().unwrap()).unwrap()
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        self.send(request.to_string().as_bytes());
        self.receive()
    }

    fn reply_to(&mut self, tool: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    /// The text of a result, which is all that it may hold.
    #[track_caller]
    fn text(&mut self, tool: &str, arguments: Value, is_error: bool) -> String {
        let result = self.reply_to(tool, arguments)["result"].take();
        let text = result["content"][0]["text"].as_str().unwrap();
        assert_eq!(
            result,
            json!({"content": [{"type": "text", "text": text}], "isError": is_error})
        );
        text.into()
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.text(tool, arguments, false)
    }

    /// The code of the error that a call must give.
    #[track_caller]
    fn refusal(&mut self, tool: &str, arguments: Value) -> String {
        self.text(tool, arguments, true).split(':').next().unwrap().into()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let status = self.server.wait().unwrap();
        assert!(status.success() || std::thread::panicking());
    }
}

#[test]
fn tools_give_the_text_of_their_commands() {
    let repo = Repo::project();
    repo.json(&["evidence", "add", "--file", "src/calc.py", "--summary", "Calc"]);
    let mut client = Client::of(&repo);
    for (tool, arguments, command) in [
        ("resume", json!({"target": null}), "resume"),
        ("tasks", json!({"status": "todo"}), "task list --status todo"),
        ("tasks", json!({"id": "t-1"}), "task read T-0001"),
        ("search", json!({"query": "round_cents"}), "code search round_cents --limit 20"),
        ("evidence", json!({}), "evidence list"),
        ("evidence", json!({"id": "E-0001"}), "evidence show E-0001"),
    ] {
        let args: Vec<&str> = command.split(' ').collect();
        assert_eq!(client.call(tool, arguments), repo.text(&args));
    }
}

#[test]
fn a_hand_off_needs_no_set_up_and_sees_later_edits() {
    let repo = Repo::calc();
    let mut client = Client::of(&repo);
    assert!(client.call("resume", json!({})).starts_with("Nothing yet"));
    let mut pack = |arguments| client.call("handoff", arguments);
    assert!(pack(json!({"new": "Fix round_cents"})).contains("round(amount, 2)"));
    repo.write("src/calc.py", "def round_cents(amount):\n    return round(amount, 3)\n");
    assert!(pack(json!({"target": "T-0001"})).contains("round(amount, 3)"));
}

#[test]
fn tasks_are_created_ordered_claimed_and_moved() {
    let repo = Repo::project();
    let mut client = Client::of(&repo);
    let mut change = |arguments| client.call("change_task", arguments);
    assert_eq!(change(json!({"action": "create", "title": "First"})), "T-0002\n");
    change(json!({"action": "depend", "id": "T-1", "on": "T-2"}));
    assert_eq!(change(json!({"action": "claim", "owner": "ada"})), "T-0002\n");
    change(json!({"action": "undepend", "id": "T-1", "on": "T-2"}));
    change(json!({"action": "status", "id": "T-2", "status": "blocked", "reason": "Key"}));
    assert_eq!(
        (repo.count("tasks WHERE status = 'blocked'"), repo.count("task_dependencies")),
        (1, 0)
    );
}

#[test]
fn tasks_are_edited_noted_found_and_imported() {
    let repo = Repo::project();
    repo.write("TODO.md", "- [ ] Print receipts\n");
    std::fs::write(repo.home().join("outside.md"), "- [ ] Not ours\n").unwrap();
    let mut client = Client::of(&repo);
    let mut change = |arguments| client.call("change_task", arguments);
    change(json!({"action": "edit", "id": "T-1", "title": "Round to even"}));
    change(json!({"action": "note", "id": "T-1", "text": "The bank asked"}));
    assert!(change(json!({"action": "import", "file": "TODO.md"})).contains("1 new"));
    let found = client.call("tasks", json!({"query": "BANK"}));
    assert!(found.contains("Round to even") && !found.contains("receipts"), "{found}");
    for file in ["../outside.md", "-"] {
        let arguments = json!({"action": "import", "file": file});
        assert_eq!(client.refusal("change_task", arguments), "invalid_input");
    }
}

#[test]
fn a_long_list_keeps_the_unfinished_and_counts_the_rest() {
    let repo = Repo::project();
    let sql = "WITH RECURSIVE up(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM up WHERE n < 60)
               INSERT INTO tasks (id, title, status, priority, created_at, updated_at)
               SELECT printf('T-%04d', n), 'Old', 'done', 1, ?1, ?1 FROM up";
    repo.database().execute(sql, [NOW]).unwrap();
    let listed = Client::of(&repo).call("tasks", json!({}));
    let lines: Vec<&str> = listed.lines().collect();
    assert!(lines[1].starts_with("T-0001") && lines[51].starts_with("10 more"), "{listed}");
}

#[test]
#[cfg_attr(windows, ignore = "the texts are longer than a command line may be")]
fn a_result_stays_short_whatever_the_records_and_the_change_hold() {
    let repo = Repo::project();
    let trace = "  File /srv/app/module.py, line 1\n".repeat(2000);
    let long = "é".repeat(40_000);
    repo.json(&["task", "create", "--title", &long, "--description", &trace, "--owner", &long]);
    for number in 0..600 {
        repo.write(format!("src/a_long_name_for_module_{number}.py"), "import calc\n");
    }
    let mut client = Client::of(&repo);
    for (tool, arguments, kept) in [
        ("tasks", json!({}), "Round half cents up"),
        ("tasks", json!({"id": "T-2"}), "lines are left out"),
        ("resume", json!({"target": "T-2"}), "## Next"),
        ("impact", json!({}), "Tests"),
        ("search", json!({"query": "calc", "limit": 1000}), "a_long_name_for_module_"),
    ] {
        let text = client.call(tool, arguments);
        assert!(text.len() <= 10_000 && text.contains(kept), "{tool}: {}\n{text}", text.len());
    }
    assert!(client.call("handoff", json!({"target": "T-2"})).len() <= 29_000);
    assert!(client.text("tasks", json!({"status": long}), true).len() <= 10_000);
}

#[test]
fn no_tool_replies_with_a_planted_secret() {
    let (repo, files) = (Repo::project(), planted::files());
    let mut client = Client::of(&repo);
    let mut replies = String::new();
    for file in &files {
        repo.write(&file.path, &file.text);
    }
    for (number, file) in (2..).zip(files.iter().filter(|file| file.is_known_by_its_text())) {
        let task =
            json!({"action": "create", "title": "Fix the settings", "description": file.text});
        replies += &client.call("change_task", task);
        replies += &client.call("tasks", json!({"id": format!("T-{number}")}));
        replies += &client.text("tasks", json!({"status": file.text}), true);
    }
    replies += &client.call("resume", json!({"target": "T-2"}));
    replies += &client.call("handoff", json!({"target": "T-2"}));
    replies += &client.call("impact", json!({}));
    for query in ["password", "secret", "token", "key", "value"] {
        replies += &client.call("search", json!({"query": query}));
    }
    assert!(replies.contains("POSTGRES_PASSWORD: [REDACTED_SECRET]"), "{replies}");
    let leaks: Vec<&str> = files.iter().flat_map(|file| file.leaks_in(&replies)).collect();
    assert!(leaks.is_empty(), "{leaks:?}");
}

#[test]
fn a_result_has_its_own_warnings_and_no_secrets() {
    let repo = Repo::project();
    repo.json(&["goal", "create", "--title", "Dropped"]);
    repo.json(&["goal", "cancel", "G-1", "--summary", "Not needed"]);
    let mut client = Client::of(&repo);
    let title = "Cannot reach postgres://shop:hunter2hunter2@db/shop";
    let created =
        client.call("change_task", json!({"action": "create", "title": title, "goal": "G-1"}));
    assert!(created.starts_with("T-0002\nWARNING: G-0001 is cancelled"), "{created}");
    for text in [
        client.call("tasks", json!({})),
        client.call("resume", json!({"target": "T-2"})),
        client.text("tasks", json!({"status": title}), true),
    ] {
        assert!(text.contains("Cannot reach"), "{text}");
        assert!(!text.contains("hunter2") && !text.contains("WARNING"), "{text}");
    }
}

#[test]
fn a_call_can_name_any_worktree_of_the_repository_and_nothing_else() {
    let repo = Repo::project();
    let mut client = Client::of(&repo);
    for folder in ["../beside", ".claude/worktrees/inside"] {
        repo.git(&["worktree", "add", "-q", "--detach", folder]);
        repo.write(format!("{folder}/src/calc.py"), "def round_up(amount):\n    return amount\n");
        assert!(client.call("impact", json!({})).contains("pass `worktree`"));
        let path = dunce::canonicalize(repo.path(folder)).unwrap();
        assert!(client.call("impact", json!({"worktree": path})).contains("M src/calc.py"));
        let found = client.call("search", json!({"query": "round_up", "worktree": folder}));
        assert!(found.contains("src/calc.py"), "{found}");
        let evidence =
            json!({"files": ["calc.py"], "summary": "Calc", "worktree": path.join("src")});
        assert!(client.call("add_evidence", evidence).starts_with("Recorded"));
    }

    repo.git(&["clone", "-q", ".", "../clone"]);
    repo.git(&["clone", "-q", ".", "nested"]);
    for folder in ["../clone", "nested", "..", "../absent", "src/calc.py"] {
        let text = client.text("tasks", json!({"worktree": folder}), true);
        assert!(text.starts_with("unknown_worktree: ") && text.contains("beside"), "{text}");
    }
}

#[test]
fn a_project_below_the_top_is_found_in_the_named_worktree() {
    let mut repo = Repo::calc();
    repo.json(&["init", "--target", "src"]);
    repo.commit("Set up pcl");
    repo.git(&["worktree", "add", "-q", "--detach", "../beside"]);
    repo.write("../beside/src/calc.py", "CENTS = 100\n");
    repo.root.push("src");
    let impact = Client::of(&repo).call("impact", json!({"worktree": "../../beside"}));
    assert!(impact.contains("M calc.py"), "{impact}");
}

#[test]
fn each_call_reads_the_clock_unless_a_time_was_given() {
    let repo = Repo::project();
    let mut client = Client::start(repo.command(&["mcp"]).env_remove("PCL_NOW"));
    let mut time = || {
        let id = client.call("change_task", json!({"action": "create", "title": "Another"}));
        repo.json(&["task", "read", id.trim()])["task"]["created_at"].take()
    };
    let first = time();
    std::thread::sleep(std::time::Duration::from_secs(1));
    assert_ne!(time(), first);
}

#[test]
fn arguments_that_do_not_fit_are_typed_errors_and_change_nothing() {
    let repo = Repo::project();
    let (mut client, events) = (Client::of(&repo), repo.count("events"));
    for (tool, arguments) in [
        ("handoff", json!({})),
        ("handoff", json!({"target": "T-1", "new": "Both"})),
        ("handoff", json!({"target": "T-1", "max_tokens": "many"})),
        ("impact", json!({"diff": "../change.patch"})),
        ("impact", json!({"base": "--output=written"})),
        ("resume", json!({"output": "written"})),
        ("change_task", json!({"action": "status", "id": "T-1"})),
        ("change_task", json!({"action": "claim", "id": "T-1", "owner": "ada"})),
        ("add_evidence", json!({"files": [], "summary": "None"})),
        ("tasks", json!({"id": "T-1", "status": "done"})),
        ("evidence", json!({"id": "E-1", "task": "T-1"})),
        ("resume", json!({"worktree": 7})),
        ("handoff", json!({"new": "<what to do>"})),
        (
            "change_task",
            json!({"action": "status", "id": "T-1", "status": "done", "reason": "<why>"}),
        ),
    ] {
        assert_eq!(client.refusal(tool, arguments.clone()), "invalid_input", "{arguments}");
    }
    assert_eq!((repo.count("events"), repo.path("written").exists()), (events, false));
}

#[cfg(unix)]
#[test]
fn evidence_cannot_come_from_outside_the_project_or_from_a_secret() {
    let repo = Repo::project();
    repo.write("../private.txt", "private");
    repo.write(".env", "KEY=1");
    std::os::unix::fs::symlink("../private.txt", repo.path("link")).unwrap();
    std::os::unix::fs::symlink("../absent.txt", repo.path("dangling")).unwrap();
    let mut client = Client::of(&repo);
    let mut refusal = |file: &str| {
        let arguments = json!({"files": ["src/calc.py", file], "summary": "Log", "copy": true});
        client.refusal("add_evidence", arguments)
    };
    let absolute = repo.home().join("private.txt");
    for file in ["../private.txt", "../absent.txt", "link", "dangling", absolute.to_str().unwrap()]
    {
        assert_eq!(refusal(file), "evidence_add_outside_root", "{file}");
    }
    assert_eq!(refusal("absent.txt"), "evidence_add_missing_file");
    assert_eq!(refusal(".env"), "evidence_add_sensitive_path");
    assert_eq!(repo.count("evidence"), 0);
}

#[test]
fn a_read_only_server_refuses_the_tools_it_hides() {
    let repo = Repo::project();
    let mut client = Client::start(&mut repo.command(&["mcp", "--read-only"]));
    for tool in ["handoff", "impact", "change_task", "add_evidence"] {
        assert_eq!(client.reply_to(tool, json!({}))["error"]["code"], -32602);
    }
    assert!(client.call("tasks", json!({})).contains("T-0001"));
}

#[test]
fn lines_that_are_no_messages_do_not_end_the_session() {
    let repo = Repo::project();
    let mut client = Client::of(&repo);
    for line in [&b"not json"[..], b"", b"\xff\xfe", b"{\"cut\": "] {
        client.send(line);
    }
    client.send(br#"{"no": "method"}"#);
    assert_eq!(client.receive()["error"]["code"], -32600);
    assert!(client.call("tasks", json!({})).contains("T-0001"));
}

#[test]
fn a_client_that_leaves_at_once_ends_the_server_quietly() {
    let ran = Repo::folder().run(&["mcp"]);
    assert_eq!((ran.status, ran.stdout + &ran.stderr), (Some(0), String::new()));
}
