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
  /** @returns {Promise<Record<string, ReturnType<typeof JSON.parse>>>} */
  const call = async (/** @type {string} */ name, input = {}) => {
    const result = await client.callTool({ name, arguments: input });
    const data = Object(result.structuredContent);
    assert.equal(result.isError, !data.ok);
    return data;
  };
  return { project, transport, client, call };
}

test("a task is handed off, changed, proved and found closed", async (context) => {
  const { project, call } = await connect(context);
  const { context_pack: pack } = await call("handoff", { new: "Make round_cents round halves up" });
  assert.equal(pack.target.id, "T-0001");
  assert.match(pack.markdown, /return round\(amount, 2\)/);
  assert.equal((await call("change_task", { action: "claim", owner: "agent" })).id, "T-0001");

  project.write("billing/money.py", "def round_cents(amount):\n    return half_up(amount)\n");
  const { search } = await call("search", { query: "half_up" });
  assert.equal(search.results[0].path, "billing/money.py");
  const { impact } = await call("impact", { task: "t-1" });
  assert.match(JSON.stringify(impact.likely_impacted), /tests\/test_money\.py/);

  project.write("test.log", "2 passed\n");
  const input = { files: ["test.log"], summary: "Tests pass", task: "T-0001", copy: true };
  const { evidence } = await call("add_evidence", input);
  assert.equal((await call("evidence", { id: evidence.id })).evidence.health, "ok");

  project.pcl("finish", "--task", "T-0001", "--emit-packet");
  const { handoff_packet: standing } = await call("resume", { target: "T-0001" });
  assert.deepEqual([standing.current_state, standing.tasks[0].proof.state], ["DONE", "current"]);
});

test("an error is the command line's, and the server goes on", async (context) => {
  const { project, client, call } = await connect(context);
  assert.deepEqual(await call("handoff", { target: "T-9" }), project.attempt("handoff", "T-9"));
  assert.equal((await call("search", { query: 7 })).error.code, "invalid_input");
  await assert.rejects(client.callTool({ name: "finish" }), { code: -32602 });
  assert.deepEqual((await call("tasks")).tasks, []);
});

test("a malformed message is refused, and the server goes on", async (context) => {
  const { transport, client, call } = await connect(context);
  const refused = new Promise((resolve) => {
    client.onerror = resolve;
  });
  await transport.send(Object({ jsonrpc: "2.0", id: 1.5, method: ["tools/list"] }));
  assert.match(String(await refused), /-32600|Invalid request/);
  assert.deepEqual((await call("tasks")).tasks, []);
});

test("the definitions and the instruction block stay small", async (context) => {
  const { project, client } = await connect(context);
  const { tools } = await client.listTools();
  const definitions = countTokens(JSON.stringify(tools) + client.getInstructions());
  const block = countTokens(readFileSync(join(project.root, "AGENTS.md"), "utf8"));
  context.diagnostic(`${tools.length} tools: ${definitions} tokens; AGENTS.md: ${block} tokens`);
  assert.ok(tools.length <= 8 && definitions < 1500 && block < 300);
});

test("--read-only offers exactly the tools hinted as read-only", async (context) => {
  const listed = async (/** @type {string[]} */ args) =>
    (await (await connect(context, args)).client.listTools()).tools;
  const readers = (await listed(["mcp"])).filter((tool) => tool.annotations?.readOnlyHint);
  assert.equal(readers.length, 4);
  assert.deepEqual(await listed(["mcp", "--read-only"]), readers);
});
