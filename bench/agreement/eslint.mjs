// Lints each planted text with the ESLint of the working folder, and prints the rules that report its last line.
import fs from "node:fs";
import { createRequire } from "node:module";

const { rules, plants } = JSON.parse(fs.readFileSync(0, "utf8"));
const require = createRequire(`${process.cwd()}/`);
const { ESLint } = require("eslint");
const isFlat = Number.parseInt(ESLint.version) > 8;
if (fs.existsSync("nx.json")) await require("nx/src/project-graph/project-graph").createProjectGraphAsync();

// The project's other rules, and the type checking that they need, would take most of the time.
const others = {};
const reader = new ESLint();
for (const [path] of plants) {
  const config = await reader.calculateConfigForFile(path);
  for (const name of Object.keys(config?.rules ?? {})) if (!rules.includes(name)) others[name] = "off";
}
const untyped = { parserOptions: { project: null, projectService: false } };
const eslint = new ESLint(
  isFlat
    ? { ruleFilter: ({ ruleId }) => rules.includes(ruleId), overrideConfig: { languageOptions: untyped }, allowInlineConfig: false }
    : { overrideConfig: { rules: others, ...untyped }, allowInlineConfig: false },
);

const results = [];
for (const [filePath, text] of plants) {
  const [result] = await eslint.lintText(text, { filePath, warnIgnored: false });
  const messages = result?.messages ?? [];
  const fatal = messages.find((each) => each.fatal);
  if (fatal) throw new Error(`${filePath}: ${fatal.message}`);
  results.push(messages.filter((each) => each.line === text.split("\n").length - 1).map((each) => each.ruleId));
}
fs.writeFileSync(1, JSON.stringify(results));
process.exit(0);
