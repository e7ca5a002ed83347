// @ts-check
// Node loads this first while a check runs. If the program is Jest or Vitest, it asks for a JSON
// report, however the runner was reached: by npm, yarn, pnpm, make or a script.
const path = require("node:path");

const runner = /^(jest|vitest)(\.[cm]?js)?$/.exec(path.basename(process.argv[1] ?? ""))?.[1];
const folder = process.env.PCL_NODE_REPORTS;
const given = process.argv.slice(2);
const hasOwnUseOfOutput = given.some((word) =>
  /^(--json|--output-?file|--listTests|--showConfig|--version|list$|bench$)/i.test(word),
);

if (runner && folder && !hasOwnUseOfOutput) {
  // A runner that the tests themselves start is not the check's.
  delete process.env.PCL_NODE_REPORTS;
  const report = path.join(folder, `${Date.now()}-${process.pid}.json`);
  /** @type {string[]} */
  const focus = JSON.parse(process.env.PCL_NODE_FOCUS ?? "[]");
  const options = focus.length > 0 ? ["--passWithNoTests"] : [];
  if (runner === "jest") {
    const patterns = focus.map((file) => path.basename(file).replace(/[^\w]/g, "."));
    process.argv.splice(2, 0, ...patterns, ...options, "--json", `--outputFile=${report}`);
  } else {
    if (!given.some((word) => word.startsWith("--reporter"))) {
      options.push("--reporter=default");
    }
    options.push("--reporter=json", `--outputFile.json=${report}`);
    const end = given.includes("--") ? process.argv.indexOf("--") : process.argv.length;
    process.argv.splice(end, 0, ...options, ...focus.map((file) => path.basename(file)));
  }
}
