//! The server on its wire. CI also drives it with the official client.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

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

    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.reply_to(tool, arguments)["result"]["structuredContent"].take()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let status = self.server.wait().unwrap();
        assert!(status.success() || std::thread::panicking());
    }
}

#[test]
fn tools_give_the_json_and_the_text_of_their_commands() {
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
        let (result, args) =
            (&client.reply_to(tool, arguments)["result"], Vec::from_iter(command.split(' ')));
        assert_eq!(result["structuredContent"], repo.json(&args));
        assert_eq!(result["content"][0]["text"], repo.text(&args));
    }
}

#[test]
fn a_hand_off_needs_no_set_up_and_sees_later_edits() {
    let repo = Repo::calc();
    let mut client = Client::of(&repo);
    assert_eq!(client.call("resume", json!({}))["ok"], true);
    let mut pack =
        |arguments| client.call("handoff", arguments)["context_pack"]["markdown"].to_string();
    assert!(pack(json!({"new": "Fix round_cents"})).contains("round(amount, 2)"));
    repo.write("src/calc.py", "def round_cents(amount):\n    return round(amount, 3)\n");
    assert!(pack(json!({"target": "T-0001"})).contains("round(amount, 3)"));
}

#[test]
fn tasks_are_created_ordered_claimed_and_moved() {
    let repo = Repo::project();
    let mut client = Client::of(&repo);
    let mut change = |arguments| client.call("change_task", arguments);
    assert_eq!(change(json!({"action": "create", "title": "First"}))["created_at"], NOW);
    change(json!({"action": "depend", "id": "T-1", "on": "T-2"}));
    assert_eq!(change(json!({"action": "claim", "owner": "ada"}))["id"], "T-0002");
    change(json!({"action": "undepend", "id": "T-1", "on": "T-2"}));
    change(json!({"action": "status", "id": "T-2", "status": "blocked", "reason": "Key"}));
    assert_eq!(
        (repo.count("tasks WHERE status = 'blocked'"), repo.count("task_dependencies")),
        (1, 0)
    );
}

#[test]
fn a_long_list_keeps_the_unfinished_and_counts_the_rest() {
    let repo = Repo::project();
    let sql = "WITH RECURSIVE up(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM up WHERE n < 60)
               INSERT INTO tasks (id, title, status, priority, created_at, updated_at)
               SELECT printf('T-%04d', n), 'Old', 'done', 1, ?1, ?1 FROM up";
    repo.database().execute(sql, [NOW]).unwrap();
    let listed = Client::of(&repo).call("tasks", json!({}));
    assert_eq!((&listed["tasks"][0]["id"], &listed["left_out"]), (&json!("T-0001"), &json!(10)));
}

#[test]
fn each_call_reads_the_clock_unless_a_time_was_given() {
    let repo = Repo::project();
    let mut client = Client::start(repo.command(&["mcp"]).env_remove("PCL_NOW"));
    let mut time = || client.call("resume", json!({}))["handoff_packet"]["generated_at"].take();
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
    ] {
        let result = &client.reply_to(tool, arguments)["result"];
        assert_eq!(result["isError"], true, "{result}");
        assert!(result["content"][0]["text"].as_str().unwrap().starts_with("invalid_input: "));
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
        client.call("add_evidence", arguments)["error"]["code"].take()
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
    assert_eq!(client.call("tasks", json!({}))["ok"], true);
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
    assert_eq!(client.call("tasks", json!({}))["ok"], true);
}

#[test]
fn a_client_that_leaves_at_once_ends_the_server_quietly() {
    let ran = Repo::folder().run(&["mcp"]);
    assert_eq!((ran.status, ran.stdout + &ran.stderr), (Some(0), String::new()));
}
