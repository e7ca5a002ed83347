// `pcl mcp` as the official TypeScript client sees it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { PCL, Project } from "./projects.js";

/** @typedef {import("node:test").TestContext} Context */

async function connect(/** @type {Context} */ context, args = ["mcp"]) {
  const project = new Project("billing");
  const transport = new StdioClientTransport({
    command: PCL,
    args,
    cwd: project.root,
    env: project.env,
  });
  const client = new Client({ name: "checks", version: "1" });
  await client.connect(transport);
  context.after(() => client.close());
  /** The text of a result, which is all that a model is given. */
  const call = async (/** @type {string} */ name, input = {}, isError = false) => {
    const result = await client.callTool({ name, arguments: input });
    const { text } = Object(result.content)[0];
    assert.deepEqual(result, { content: [{ type: "text", text }], isError });
    return String(text);
  };
  return { project, transport, client, call };
}

test("a task is handed off, changed, proved and found closed", async (context) => {
  const { project, call } = await connect(context);
  const pack = await call("handoff", { new: "Make round_cents round halves up" });
  assert.match(pack, /^# Context Pack: T-0001\n/);
  assert.match(pack, /return round\(amount, 2\)/);

  project.write("billing/money.py", "def round_cents(amount):\n    return half_up(amount)\n");
  assert.match(await call("search", { query: "half_up" }), /^billing\/money\.py/);
  assert.match(await call("impact", { task: "t-1" }), /tests\/test_money\.py/);

  project.write("test.log", "2 passed\n");
  const input = { files: ["test.log"], summary: "Tests pass", task: "T-0001", copy: true };
  const id = /^Recorded (E-\d+)/.exec(await call("add_evidence", input))?.[1];
  assert.match(await call("evidence", { id }), /Health +ok/);

  project.pcl("finish", "--task", "T-0001", "--emit-packet");
  assert.match(
    await call("resume", { target: "T-0001" }),
    /T-0001 is done, and its proof is current/,
  );
});

test("an error is the command line's, and the server goes on", async (context) => {
  const { project, client, call } = await connect(context);
  const { code, message, hint } = project.attempt("handoff", "T-9").error;
  const expected = `${code}: ${message}\nhint: ${hint}\n`;
  assert.equal(await call("handoff", { target: "T-9" }, true), expected);
  assert.match(await call("search", { query: 7 }, true), /^invalid_input: /);
  assert.match(await call("tasks", { worktree: ".." }, true), /^unknown_worktree: /);
  await assert.rejects(client.callTool({ name: "finish" }), { code: -32602 });
  assert.equal(await call("tasks", { worktree: project.root }), "No tasks.\n");
});

test("a malformed message is refused, and the server goes on", async (context) => {
  const { transport, client, call } = await connect(context);
  const refused = new Promise((resolve) => {
    client.onerror = resolve;
  });
  await transport.send(Object({ jsonrpc: "2.0", id: 1.5, method: ["tools/list"] }));
  assert.match(String(await refused), /-32600|Invalid request/);
  assert.equal(await call("tasks"), "No tasks.\n");
});

test("the definitions and the instruction block stay small", async (context) => {
  const { project, client } = await connect(context);
  const { tools } = await client.listTools();
  const definitions = countTokens(JSON.stringify(tools) + client.getInstructions());
  const block = countTokens(readFileSync(join(project.root, "AGENTS.md"), "utf8"));
  context.diagnostic(`${tools.length} tools: ${definitions} tokens; AGENTS.md: ${block} tokens`);
  assert.ok(tools.length <= 9 && definitions < 1500 && block < 300);
});

test("--read-only offers exactly the tools hinted as read-only", async (context) => {
  const listed = async (/** @type {string[]} */ args) =>
    (await (await connect(context, args)).client.listTools()).tools;
  const readers = (await listed(["mcp"])).filter((tool) => tool.annotations?.readOnlyHint);
  assert.equal(readers.length, 5);
  assert.deepEqual(await listed(["mcp", "--read-only"]), readers);
});
