// Projects in the states that a dashboard most easily gets wrong.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { Project } from "./projects.js";
import { recordSessions } from "./typical.js";

/** Everything that can fail has, and the least of it was raised last. */
export function troubled() {
  const project = new Project("troubled");
  const change = (/** @type {string} */ id) => {
    project.pcl("handoff", id);
    project.write("billing/version.py", `LAST = "${id}"\n`);
  };
  project.script(`
    goal create --title Dropped
    task create --title 'Passed, and failed later'
    task create --title 'Forced done'
    task create --title 'Failed, then blocked'
    task create --title 'Proved, then edited'
    task create --title 'Proved with a risk'
    task create --title 'Held by a decision'
    task create --title 'Of a cancelled goal' --goal G-0001
    task create --title 'Free to take'
    goal cancel G-0001 --summary 'Not needed'
    decision open --question Which? --recommendation This --blocks-json '[{"type":"task","id":"T-0006"}]'
    loop run regression_loop
    loop fail WR-0001 --summary 'The staging database is gone'`);
  change("T-0001");
  project.pcl("finish", "T-0001");
  project.write("failing", "");
  project.attempt("finish", "T-0001");
  for (const [id, status] of [
    ["T-0002", "done"],
    ["T-0003", "blocked"],
  ]) {
    change(id);
    project.attempt("finish", id);
    project.pcl("task", "status", id, status, "--reason", "No time");
  }
  rmSync(join(project.root, "failing"));
  change("T-0004");
  project.pcl("finish", "T-0004");

  project.write("kept.log", "passed\n");
  project.write("named.log", "passed\n");
  const copied = project.pcl(
    "evidence",
    "add",
    "--file",
    "kept.log",
    "--copy",
    "--summary",
    "Kept",
  );
  project.write(copied.evidence.members[0].stored_path, "forged\n");
  project.script(`
    evidence add --file named.log --task T-0005 --summary 'Only named'
    escalation open --severity low --question 'Rename the module?'`);
  rmSync(join(project.root, "named.log"));
  change("T-0005");
  project.pcl("finish", "T-0005");
  return project;
}

/** Figures that rounding down would get wrong, and sessions over more days than a chart has room for. */
export function thirds() {
  const project = new Project("thirds");
  project.script(`
    task create --title One
    task create --title Two
    start Three
    handoff T-0001
    handoff T-0002
    task status T-0001 done --reason Said
    task status T-0002 done --reason Said`);
  recordSessions(project, 101);
  return project;
}

/** A clone that has only heard of its tasks and their proof. */
export function teammate() {
  const [author, project] = [new Project("author"), new Project("teammate")];
  author.script("start 'Done there'");
  author.write("billing/version.py", "LAST = 1\n");
  author.script("finish T-0001\nstart Checked --check 'git --version'");
  const remote = join(author.home, "remote.git");
  author.git("init", "-q", "--bare", remote);
  for (const clone of [author, project]) {
    clone.git("remote", "add", "origin", remote);
    clone.pcl("sync");
  }
  return project;
}

const LONG_QUESTION = `Which way?\n${"Some background that takes room.\n".repeat(8)}Option Z: stop.`;
export const ARABIC = "إصلاح PDF في الفاتورة v2";

/** Long, foreign and look-alike text. */
export function wordy() {
  const sources = /** @type {Record<string, string>} */ ({ "pcl.yaml": "commands: {}\n" });
  for (let number = 10; number < 24; number++) {
    sources[`ledger/posting${number}.py`] =
      `def post_entry_${number}(ledger):\n    return ledger\n`;
  }
  sources["billing/tax.py"] = "def vat_rate():\n    return 19\n";
  sources["parser/syntax.py"] = "def tokenize():\n    return []\n";
  const project = new Project("wordy", sources);
  project.script(`
    task create --title 'Change post_entry in every ledger posting'
    task create --title 'Raise vat_rate'
    task create --title 'Speed up tokenize'
    task create --title 'Open the İstanbul office'
    task create --title 'Upload a résumé'
    task create --title '${ARABIC}'
    handoff T-0001
    handoff T-0002
    handoff T-0003`);
  const description = "A line that is there to be scrolled past.\n".repeat(80);
  project.pcl("task", "create", "--title", "A long one", "--description", description);
  project.pcl("goal", "create", "--title", "A goal that goes on. ".repeat(48));
  project.pcl("decision", "open", "--question", LONG_QUESTION, "--recommendation", "Stop");
  project.pcl("start", "Begin something");
  return project;
}
