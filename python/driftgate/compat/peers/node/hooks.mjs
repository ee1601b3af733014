// Resolves `import` in a clone where nothing is installed: to the repository's own package, or else to an unknown.
import fs from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { ALWAYS_REPLACED } from "./missing.mjs";

let workspaces = {};

export const isMissing = (error) => ["ERR_MODULE_NOT_FOUND", "MODULE_NOT_FOUND"].includes(error.code);
export const isPackage = (specifier) => /^[@\w][^:]*$/.test(specifier) && !isBuiltin(specifier);

export function workspaceOf(specifier, folders) {
  const name = specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
  if (!Object.hasOwn(folders, name)) return undefined;
  const folder = folders[name];
  return { folder, manifest: path.join(folder, "package.json"), rest: specifier.slice(name.length) };
}

export function initialize(folders) {
  workspaces = folders;
}

export async function resolve(specifier, context, next) {
  if (!isPackage(specifier)) return next(specifier, context);
  const importer = context.parentURL;
  const workspace = workspaceOf(specifier, workspaces);
  const attempts = ALWAYS_REPLACED.includes(specifier) ? [] : [() => next(specifier, context)];
  if (workspace) {
    const { folder, manifest, rest } = workspace;
    attempts.push(
      () => next(specifier, { ...context, parentURL: pathToFileURL(manifest).href }),
      () => next(pathToFileURL(createRequire(manifest).resolve(path.join(folder, rest))).href, context),
    );
  }
  for (const attempt of attempts) {
    try {
      return await attempt();
    } catch (error) {
      if (!isMissing(error)) throw error;
    }
  }
  return { url: `data:text/javascript,${encodeURIComponent(unknownModule(specifier, importer))}`, shortCircuit: true };
}

// A module must declare its exports, so this one exports every word of the file that imports it.
function unknownModule(specifier, importer) {
  const words = new Set(fs.readFileSync(fileURLToPath(importer), "utf8").match(/[A-Za-z_$][\w$]*/g));
  const names = [...words].filter((word) => word !== "default" && word !== "then");
  return [
    `import { missingPackage } from ${JSON.stringify(new URL("missing.mjs", import.meta.url))};`,
    `const unknown = missingPackage(${JSON.stringify(specifier)});`,
    "export default unknown;",
    ...names.map((name, index) => `const _${index} = unknown.${name}; export { _${index} as ${name} };`),
  ].join("\n");
}
