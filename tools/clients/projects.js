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
  constructor(/** @type {string} */ name, /** @type {Record<string, string>} */ sources = SOURCES) {
    this.home = mkdtempSync(join(scratch, "home-"));
    /** @type {string} */
    this.root = join(this.home, name);
    /** @type {Record<string, string>} */
    this.env = {
      PATH: `${this.home}/bin:${process.env.PATH}`,
      HOME: this.home,
      GIT_CONFIG_NOSYSTEM: "1",
    };
    for (const [path, text] of Object.entries(sources)) this.write(path, text);
    this.git("init", "-q", "-b", "main");
    this.git("config", "user.name", "Test");
    this.git("config", "user.email", "test@example.com");
    this.pcl("init");
    this.commit("Begin");
  }

  commit(/** @type {string} */ message) {
    this.git("add", "-A");
    this.git("commit", "-qm", message);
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

  /** What a command prints for a person. */
  text(/** @type {string[]} */ ...args) {
    const env = { ...this.env, PCL_NOW: new Date(this.#time).toISOString() };
    return execFileSync(PCL, args, { cwd: this.root, env, encoding: "utf8" });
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
    project.pcl("task", "note", id, text);
    project.pcl("goal", "create", "--title", text);
    project.pcl("decision", "open", "--question", text, "--recommendation", text);
    project.pcl("evidence", "add", "--file", file, "--task", id, "--summary", text);
    project.write(file, "");
  });
  return project;
}
