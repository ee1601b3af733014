#!/usr/bin/env node
// Stands in for nina: it takes the published arguments, and writes the kinds of file that nina writes.
import fs from "node:fs";
import path from "node:path";

const read = (file) => JSON.parse(fs.readFileSync(file, "utf8"));
const write = (file, content) => {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  // Like a tool that respects what a project already has.
  if (!fs.existsSync(file)) fs.writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content));
};
const { version } = read(new URL("../package.json", import.meta.url));
const given = JSON.stringify(process.argv.slice(2));
const is = (...words) => given === JSON.stringify(words);

if (process.env.ANTHROPIC_API_KEY || !fs.existsSync(process.env.NINA_DATA) || process.stdin.isTTY) {
  console.error("wrong environment");
  process.exit(3);
} else if (is("init", "--project", ".", "--core", version, "--surfaces", "", "--no-ask")) {
  const manifest = read("package.json");
  write(".nina/profile.json", { core: version, project: manifest.name });
  manifest.scripts = { ...manifest.scripts, harness: "node scripts/harness-check.mjs" };
  fs.writeFileSync("package.json", JSON.stringify(manifest));
} else if (is("compose", "--project", ".")) {
  write("CLAUDE.md", `Composed for ${read(".nina/profile.json").project}.\n`);
  const front = "---\nname: reviewer\ndescription: Reviews.\n---\n";
  write(".claude/agents/reviewer.md", `${front}You are the stand-in for nina's reviewer.\n`);
  write("scripts/harness-check.mjs", 'import "@xhulz/nina/hook.mjs";\n');
  const hook = { type: "command", command: 'node "$CLAUDE_PROJECT_DIR/scripts/harness-check.mjs"' };
  write(".claude/settings.json", { hooks: { UserPromptSubmit: [{ hooks: [hook] }] } });
} else {
  console.error(`unknown arguments ${given}`);
  process.exit(2);
}
