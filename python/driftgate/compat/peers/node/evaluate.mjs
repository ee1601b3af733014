// Loads one configuration and writes what it exports as JSON. The question comes on standard input.
import fs from "node:fs";
import Module, { createRequire, register } from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { isMissing, isPackage, workspaceOf } from "./hooks.mjs";
import { ALWAYS_REPLACED, UNKNOWN, missingPackage, nameOf, swallowed } from "./missing.mjs";

const question = JSON.parse(fs.readFileSync(0, "utf8"));
const wantedRules = new RegExp(question.rules || "(?!)");
const ESLINT_KEYS = new Set(
  "files ignores basePath root extends overrides excludedFiles ignorePatterns legacy".split(" "),
);

register("./hooks.mjs", import.meta.url, { data: question.workspaces });

// Node reads ahead in a file that is exported again, unless its ending says that it is no script.
const unknownFile = (specifier) => `${UNKNOWN}${specifier}${UNKNOWN}.node`;

// The hooks do not reach require().
const { _resolveFilename: resolveFile, _load: load } = Module;
Module._resolveFilename = function (specifier, ...rest) {
  if (ALWAYS_REPLACED.includes(specifier)) return unknownFile(specifier);
  try {
    return resolveFile.call(this, specifier, ...rest);
  } catch (error) {
    if (!isMissing(error) || !isPackage(specifier)) throw error;
  }
  const workspace = workspaceOf(specifier, question.workspaces);
  for (const attempt of workspace ? [specifier, path.join(workspace.folder, workspace.rest)] : []) {
    try {
      return resolveFile.call(this, attempt, { filename: workspace.manifest, paths: [] });
    } catch (error) {
      if (!isMissing(error)) throw error;
    }
  }
  return unknownFile(specifier);
};
Module._load = function (specifier, parent, ...rest) {
  const file = isPackage(specifier) ? Module._resolveFilename(specifier, parent) : specifier;
  if (file.startsWith(UNKNOWN)) return missingPackage(file.split(UNKNOWN)[1]);
  return load.call(this, file, parent, ...rest);
};

const isObject = (value) => typeof value === "object" && value !== null;
const kept = (object, test) =>
  nameOf(object) ? { [String(object)]: 0 } : Object.fromEntries(Object.entries(object ?? {}).filter(([key]) => key.startsWith(UNKNOWN) || test(key)));

// Plugins and parsers are large and circular, and say nothing about imports.
function trimmed(config) {
  if (Array.isArray(config)) return config.flat(Infinity).map(trimmed);
  if (!isObject(config)) return config;
  const block = kept(config, (key) => ESLINT_KEYS.has(key));
  if (block.overrides) block.overrides = trimmed(block.overrides);
  if (block.legacy) block.legacy = trimmed(block.legacy);
  if (config.configs) {
    block.configs = Object.fromEntries(Object.entries(config.configs).map(([key, each]) => [key, trimmed(each)]));
  }
  block.onlyIgnores = Object.keys(config).every((key) => ["name", "ignores", "basePath"].includes(key));
  block.rules = kept(config.rules, (key) => wantedRules.test(key));
  block.settings = kept(config.settings, (key) => key.startsWith("boundaries/"));
  return block;
}

function holdsWantedRule(value, depth = 6) {
  if (!isObject(value) || !depth) return false;
  const rules = nameOf(value.rules) ? [] : Object.keys(value.rules ?? {});
  return rules.some((key) => wantedRules.test(key)) || Object.values(value).some((each) => holdsWantedRule(each, depth - 1));
}

function asData(key, value) {
  if (nameOf(value)) return String(value);
  if (typeof value === "function") return `${UNKNOWN}a function${UNKNOWN}`;
  return value instanceof RegExp ? value.source : value;
}

async function exported(file) {
  if (file.startsWith(UNKNOWN)) return file;
  if (file.endsWith(".json")) return null; // It may hold comments, so the caller reads it.
  const module = await import(pathToFileURL(file));
  const value = await (module.default ?? { ...module });
  return question.rules ? trimmed(value) : value;
}

let answer;
try {
  const file = createRequire(path.resolve(question.importer, question.importer.endsWith("/") ? "_" : "")).resolve(question.specifier);
  const value = await exported(file);
  const swallowedBy = swallowed.filter(([, given]) => holdsWantedRule(given)).map(([name]) => name);
  answer = JSON.stringify({ value, file: file.startsWith(UNKNOWN) ? "" : file, swallowedBy }, asData);
} catch (error) {
  answer = JSON.stringify({ error: String(error?.message ?? error).split("\n")[0].slice(0, 300) });
}
fs.writeFileSync(question.answer, answer);
process.exit(0);
