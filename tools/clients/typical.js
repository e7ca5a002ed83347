// An invented billing service in the middle of a week's work, with real tests and real runs.

import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Project } from "./projects.js";

const testFile = (/** @type {string} */ name, /** @type {string} */ imported, body = "") =>
  `import assert from "node:assert/strict";\nimport { test } from "node:test";\nimport { ${imported} } from "../billing/${name}.js";\n${body}`;
const testCase = (/** @type {string} */ title, /** @type {string} */ actual, expected = "") =>
  `\ntest("${title}", () => {\n  assert.equal(${actual}, ${expected});\n});\n`;

const SOURCES = {
  "pcl.yaml": 'commands:\n  test: "node --test"\n',
  "package.json": '{ "name": "billing", "type": "module" }\n',
  ".gitignore": "*.log\n",
  "billing/money.js":
    "export function roundCents(amount) {\n  return Math.floor(amount * 100) / 100;\n}\n",
  "billing/tax.js":
    'import { roundCents } from "./money.js";\n\nexport function lineTax(line, rate) {\n  return line * rate;\n}\n',
  "billing/invoice.js":
    'import { lineTax } from "./tax.js";\n\nexport function invoiceTotal(lines, rate) {\n  return lines.reduce((sum, line) => sum + line + lineTax(line, rate), 0);\n}\n',
  "billing/refunds.js":
    'import { invoiceTotal } from "./invoice.js";\n\nexport function partialRefund(lines, rate) {\n  return -invoiceTotal(lines, rate);\n}\n',
  "billing/webhooks.js":
    "export function deliverWebhook(event) {\n  return { event, retries: 0 };\n}\n",
  "test/money.test.js": testFile(
    "money",
    "roundCents",
    testCase("whole cents stay", "roundCents(1.5)", "1.5"),
  ),
  "test/tax.test.js": testFile(
    "tax",
    "lineTax",
    testCase("tax on a line", "lineTax(10, 0.1)", "1") +
      testCase("tax on half a cent", "lineTax(0.25, 0.5)", "0.125"),
  ),
  "test/webhooks.test.js": testFile(
    "webhooks",
    "deliverWebhook",
    testCase("a first delivery", 'deliverWebhook("paid").retries', "0"),
  ),
};

/** Stands in for an agent. It signs payloads at its second try, and never gets retries right. */
const AGENT = `#!/bin/sh
cat > /dev/null
if [ "$PCL_TASK" = T-0004 ]; then sed -i 's/retries: 0/retries: 1/' billing/webhooks.js
elif grep -q sign test/webhooks.test.js; then sed -i 's/{ event,/{ event, signature: "v1",/' billing/webhooks.js
else printf '%s' '${testCase("a payload is signed", 'deliverWebhook("paid").signature', '"v1"')}' >> test/webhooks.test.js
fi
echo '{"type":"result","modelUsage":{"m":{"inputTokens":4210,"cacheReadInputTokens":182400,"outputTokens":3150}}}'
`;

export function typical() {
  const project = new Project("billing", SOURCES);
  const edit = (/** @type {string} */ path, /** @type {string | RegExp} */ old, now = "") =>
    project.write(path, readFileSync(join(project.root, path), "utf8").replace(old, now));
  project.script(`
    goal create --title 'Invoices add up to the cent'
    goal create --title 'Webhooks survive an outage'
    goal create --title 'Self-serve refunds'
    goal create --title 'Month-end close in an hour'
    task create --title 'Round half cents up' --goal G-0001 --owner claude
    task create --title 'Sum invoice lines in whole cents' --goal G-0001 --owner codex
    task create --title 'Compute tax per line, not per invoice' --goal G-0001 --owner claude --priority 10 --risk high --description 'lineTax must round each line before invoiceTotal adds them.'
    task create --title 'Retry webhooks with backoff' --goal G-0002 --priority 20
    task create --title 'Show the tax split on invoices' --goal G-0001
    task create --title 'Sign webhook payloads' --goal G-0002
    task create --title 'Allow a partial refund' --goal G-0003 --priority 30
    task create --title 'Email a credit note' --goal G-0003
    task create --title 'Export the ledger as CSV' --goal G-0004
    task create --title 'Lock closed periods' --goal G-0004
    task depend T-0005 --on T-0003
    task depend T-0008 --on T-0007
    handoff T-0001`);
  edit("billing/money.js", "floor", "round");
  edit("test/money.test.js", /$/, testCase("half a cent goes up", "roundCents(0.125)", "0.13"));
  project.pcl("finish", "T-0001");
  project.commit("Round half cents up");

  project.pcl("handoff", "T-0002");
  edit("billing/invoice.js", /return (.*);/, "return Math.round(100 * $1) / 100;");
  const total = testCase("lines add up", "invoiceTotal([0.1, 0.2], 0)", "0.3");
  project.write("test/invoice.test.js", testFile("invoice", "invoiceTotal", total));
  project.pcl("finish", "T-0002");
  project.commit("Sum invoice lines in whole cents");

  project.write("../bin/claude", AGENT);
  chmodSync(join(project.home, "bin/claude"), 0o755);
  project.pcl("run", "T-0006", "--agent", "claude", "--owner", "claude");
  project.attempt("run", "T-0004", "--agent", "claude", "--owner", "claude", "--attempts", "2");

  project.write("tax.log", "12 passed\n");
  project.script(`
    start --task T-0003
    handoff T-0003
    task note T-0003 'The tax office wants each line rounded before the sum.'
    evidence add --file tax.log --copy --task T-0003 --summary 'Tax tests pass'`);
  edit("billing/tax.js", "line * rate", "roundCents(line * rate)");
  edit("test/tax.test.js", "0.125", "0.13");
  edit("test/tax.test.js", 'test("tax on a line"', 'test.skip("tax on a line"');
  edit("test/tax.test.js", /$/, testCase("a line is rounded", "lineTax(0.33, 0.19)", "0.06"));
  project.attempt("finish", "T-0003");
  project.write("tax.log", "11 passed, 1 skipped\n");
  project.script(`
    decision open --question 'Should a refund return the payment fee?' --recommendation 'No; say so on the credit note' --blocks-json '[{"type":"task","id":"T-0007"}]'`);
  recordSessions(project);
  return project;
}

/** Claude Code transcripts over some days up to 19 July, in the project's scratch home. */
export function recordSessions(/** @type {Project} */ project, days = 19) {
  for (let session = 0; session < 36; session++) {
    const start = Date.parse("2026-07-19T09:00:00Z") - ((session * session) % days) * 86_400_000;
    const lines = /** @type {string[]} */ ([]);
    const say = (/** @type {string} */ type, /** @type {object} */ message) => {
      const timestamp = new Date(start + session * 600_000 + lines.length * 20_000).toISOString();
      const [sessionId, uuid] = [`session-${session}`, `record-${session}-${lines.length}`];
      lines.push(JSON.stringify({ type, uuid, sessionId, cwd: project.root, timestamp, message }));
    };
    const call = (/** @type {string} */ name, /** @type {object} */ input, error = "") => {
      const id = `call-${session}-${lines.length}`;
      const usage = {
        input_tokens: 900 + session * 70,
        output_tokens: 2000 + (session % 7) * 900,
        cache_creation_input_tokens: 7000 + (session % 5) * 1500,
        cache_read_input_tokens: 80_000,
      };
      const content = [{ type: "tool_use", id, name, input }];
      say("assistant", { id, model: "claude-opus-4-1", content, usage });
      const result = { type: "tool_result", tool_use_id: id, is_error: !!error, content: error };
      say("user", { content: [result] });
    };
    const file = { file_path: join(project.root, "billing/tax.js") };
    say("user", { role: "user", content: `Fix invoice rounding case ${session % 27}` });
    if (session % 3 === 0) call("Edit", file, "File has not been read yet.");
    if (session % 9 !== 8) call("Edit", file);
    const failure = session % 11 === 2 ? "Exit code 1" : "";
    if (session % 9 !== 8 && session % 4) call("Bash", { command: "npm test" }, failure);
    project.write(`../.claude/projects/billing/session-${session}.jsonl`, `${lines.join("\n")}\n`);
  }
  project.pcl("sessions", "bundle", "--record", "--provider", "claude", "--since", `${days + 2}d`);
}
