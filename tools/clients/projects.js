// Invented projects, made through the real binary in scratch folders.

import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";

export const PCL = process.env.PCL_BIN ?? "pcl";

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "pcl-surface-")));
process.on("exit", () => rmSync(scratch, { recursive: true }));

export class Project {
  #time = Date.parse("2026-07-20T09:00:00Z");

  /** A committed repository after `pcl init`, with a home of its own. */
  constructor(/** @type {string} */ name) {
    this.home = mkdtempSync(join(scratch, "home-"));
    /** @type {string} */
    this.root = join(this.home, name);
    /** @type {Record<string, string>} */
    this.env = { PATH: process.env.PATH ?? "", HOME: this.home, GIT_CONFIG_NOSYSTEM: "1" };
    for (const [path, text] of Object.entries(SOURCES)) this.write(path, text);
    this.git("init", "-q", "-b", "main");
    this.pcl("init");
    this.commit("Begin");
  }

  commit(/** @type {string} */ message) {
    this.git("add", "-A");
    this.git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", message);
  }

  write(/** @type {string} */ path, /** @type {string} */ text) {
    mkdirSync(dirname(join(this.root, path)), { recursive: true });
    writeFileSync(join(this.root, path), text);
  }

  git(/** @type {string[]} */ ...args) {
    execFileSync("git", args, { cwd: this.root, env: this.env });
  }

  /** The JSON of a command, whether or not it succeeds. Each runs seven minutes after the last. */
  attempt(/** @type {string[]} */ ...args) {
    this.#time += 7 * 60_000;
    const env = { ...this.env, PCL_NOW: new Date(this.#time).toISOString() };
    const ran = spawnSync(PCL, ["--json", ...args], { cwd: this.root, env, encoding: "utf8" });
    if (!ran.stdout) throw new Error(`pcl ${args.join(" ")}: ${ran.error ?? ran.stderr}`);
    return JSON.parse(ran.stdout);
  }

  pcl(/** @type {string[]} */ ...args) {
    const report = this.attempt(...args);
    if (!report.ok) throw new Error(`pcl ${args.join(" ")}: ${JSON.stringify(report)}`);
    return report;
  }

  /** Runs a command for each line; single quotes group words. */
  script(/** @type {string} */ lines) {
    for (const line of lines.trim().split("\n")) {
      const words = line.match(/'[^']*'|\S+/g) ?? [];
      this.pcl(...words.map((word) => word.replaceAll("'", "")));
    }
  }

  /** Renders the dashboard and returns its address. */
  dashboard() {
    return pathToFileURL(this.pcl("render").path).href;
  }
}

const SOURCES = {
  "pcl.yaml": 'commands:\n  test: "test ! -e failing"\n',
  ".gitignore": "failing\n*.log\n",
  "billing/money.py": "def round_cents(amount):\n    return round(amount, 2)\n",
  "billing/tax.py":
    "from billing.money import round_cents\n\n\ndef line_tax(line, rate):\n    return round_cents(line * rate)\n",
  "billing/invoice.py":
    "from billing.tax import line_tax\n\n\ndef invoice_total(lines, rate):\n    return sum(line + line_tax(line, rate) for line in lines)\n",
  "billing/refunds.py":
    "from billing.invoice import invoice_total\n\n\ndef partial_refund(lines, rate):\n    return -invoice_total(lines, rate)\n",
  "billing/webhooks.py": "def deliver_webhook(event, retries=0):\n    return event, retries\n",
  "tests/test_money.py":
    "from billing.money import round_cents\n\n\ndef test_half_cents():\n    assert round_cents(1.5) == 1.5\n",
  "tests/test_tax.py":
    "from billing.tax import line_tax\n\n\ndef test_line_tax():\n    assert line_tax(10, 0.1) == 1\n",
};

export function typical() {
  const project = new Project("billing");
  project.script(`
    goal create --title 'Invoices add up to the cent'
    goal create --title 'Webhooks survive an outage'
    goal create --title 'Self-serve refunds'
    goal create --title 'Month-end close in an hour'
    task create --title 'Round half cents up' --goal G-0001 --owner claude
    task create --title 'Sum invoice lines as decimals' --goal G-0001 --owner codex
    task create --title 'Compute tax per line, not per invoice' --goal G-0001 --owner claude --priority 10 --risk high --description 'line_tax must round each line before invoice_total adds them.'
    task create --title 'Retry webhooks with backoff' --goal G-0002 --owner codex --priority 20
    task create --title 'Show the tax split on invoices' --goal G-0001
    task create --title 'Sign webhook payloads' --goal G-0002 --owner claude
    task create --title 'Allow a partial refund' --goal G-0003 --priority 30
    task create --title 'Email a credit note' --goal G-0003
    task create --title 'Export the ledger as CSV' --goal G-0004
    task create --title 'Lock closed periods' --goal G-0004
    task depend T-0005 --on T-0003
    task depend T-0008 --on T-0007`);
  for (const id of ["T-0001", "T-0002", "T-0006"]) {
    project.write("billing/version.py", `LAST = "${id}"\n`);
    project.pcl("handoff", id);
    project.pcl("finish", "--task", id, "--emit-packet");
    project.commit(`Finish ${id}`);
  }
  project.write("tax.log", "12 passed\n");
  project.script(`
    task status T-0003 in_progress --reason Begun
    task status T-0004 in_progress --reason Begun
    task status T-0009 in_progress --reason Begun
    handoff T-0003
    handoff T-0004
    evidence add --file tax.log --copy --task T-0003 --summary 'Tax tests pass'
    loop run feature_coverage --goal G-0001
    jobs complete J-0001 --summary Planned
    escalation open --severity critical --question 'Last quarter is off by 3 cents on 41 invoices. Reissue them?' --recommendation 'Reissue only those still unpaid'
    decision open --question 'Should a refund return the payment fee?' --recommendation 'No; say so on the credit note'`);
  project.write("tax.log", "11 passed, 1 skipped\n");
  project.write("failing", "");
  project.attempt("finish", "--task", "T-0004", "--emit-packet");
  writeSessions(project);
  project.pcl("sessions", "bundle", "--record", "--provider", "claude", "--since", "21d");
  return project;
}

/** Claude Code transcripts over three weeks, in the project's scratch home. */
function writeSessions(/** @type {Project} */ project) {
  for (let session = 0; session < 36; session++) {
    const start = Date.parse("2026-07-01T09:00:00Z") + ((session * session) % 19) * 86_400_000;
    const lines = /** @type {string[]} */ ([]);
    const say = (/** @type {string} */ type, /** @type {object} */ message) => {
      const timestamp = new Date(start + session * 600_000 + lines.length * 20_000).toISOString();
      const [sessionId, uuid] = [`session-${session}`, `record-${session}-${lines.length}`];
      lines.push(JSON.stringify({ type, uuid, sessionId, cwd: project.root, timestamp, message }));
    };
    const call = (/** @type {string} */ name, /** @type {object} */ input, is_error = false) => {
      const id = `call-${session}-${lines.length}`;
      const usage = {
        input_tokens: 9000 + session * 700,
        output_tokens: 2000 + (session % 7) * 900,
        cache_read_input_tokens: 80_000,
      };
      const content = [{ type: "tool_use", id, name, input }];
      say("assistant", { id, model: "claude-opus-4-1", content, usage });
      say("user", { content: [{ type: "tool_result", tool_use_id: id, is_error, content: "" }] });
    };
    say("user", { role: "user", content: `Fix invoice rounding case ${session % 27}` });
    if (session % 9 !== 8) call("Edit", { file_path: join(project.root, "billing/tax.py") });
    if (session % 9 !== 8 && session % 4) call("Bash", { command: "pytest" }, session % 11 === 2);
    project.write(`../.claude/projects/billing/session-${session}.jsonl`, `${lines.join("\n")}\n`);
  }
}

/** 2,000 tasks under 12 goals, waiting for each other in short chains. */
export function large() {
  const project = new Project("platform");
  const sql = `
    CREATE TEMP TABLE numbers AS
      WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 2000) SELECT n FROM up;
    INSERT INTO goals (id, title, status, created_at, updated_at)
      SELECT printf('G-%04d', n), 'Move region ' || n || ' to the new ledger', 'open', :t, :t
      FROM numbers WHERE n <= 12;
    INSERT INTO tasks (id, title, status, owner, related_goal_id, created_at, updated_at)
      SELECT printf('T-%04d', n), 'Migrate account batch ' || n,
        CASE WHEN n <= 1200 THEN 'done' WHEN n % 97 = 0 THEN 'blocked'
             WHEN n % 20 = 1 THEN 'in_progress' ELSE 'todo' END,
        'agent-' || (n % 7), printf('G-%04d', n % 12 + 1), :t, :t
      FROM numbers;
    INSERT INTO task_dependencies
      SELECT printf('T-%04d', n), printf('T-%04d', n - 1), :t FROM numbers WHERE n % 4 > 1;`;
  const run = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])";
  const database = join(project.root, ".project-loop/project.db");
  execFileSync("python3", [
    "-c",
    run,
    database,
    sql.replaceAll(":t", "'2026-07-20T09:00:00+00:00'"),
  ]);
  return project;
}

export const HOSTILE = [
  "<img src=x onerror=\"document.title='owned'\">",
  "</template></script><script>document.title='owned'</script>",
  '" onmouseover="document.title=\'owned\'" x="',
  "{{ 7 * 7 }} &amp; &#60;b&#62; <!--",
  "W".repeat(400),
];

/** Markup in every field that a person or an agent can write. */
export function hostile() {
  const project = new Project("<b>repo&");
  HOSTILE.forEach((text, index) => {
    const { id } = project.pcl(
      "task",
      "create",
      "--title",
      text,
      "--description",
      text,
      "--owner",
      text,
    );
    const file = `billing/<u>tax${index}.py`;
    project.write(file, "def line_tax():\n    pass\n");
    project.pcl("handoff", id);
    project.pcl("goal", "create", "--title", text);
    project.pcl("decision", "open", "--question", text, "--recommendation", text);
    project.pcl("evidence", "add", "--file", file, "--task", id, "--summary", text);
    project.write(file, "");
  });
  return project;
}
