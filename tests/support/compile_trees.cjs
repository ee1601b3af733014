// Type-checks many variants of one project in one process, and prints each variant's errors as JSON.
// Arguments: the typescript package, the project's folder. Standard input: {name: {path: text | null}}.
const fs = require("node:fs");
const path = require("node:path");

const ts = require(process.argv[2]);
const root = fs.realpathSync(process.argv[3]);
process.chdir(root);
const { config } = ts.readConfigFile(path.join(root, "tsconfig.json"), ts.sys.readFile);
const project = ts.parseJsonConfigFileContent(config, ts.sys, root);
const disk = ts.createCompilerHost(project.options);
const parsed = new Map();
let oldProgram;

function errorsOf(changes) {
  const edits = new Map(Object.entries(changes).map(([name, text]) => [path.join(root, name), text]));
  const host = {
    ...disk,
    fileExists: (name) => (edits.has(name) ? edits.get(name) !== null : disk.fileExists(name)),
    directoryExists: (name) =>
      disk.directoryExists(name) || [...edits.keys()].some((file) => file.startsWith(name + path.sep)),
    getSourceFile(name, options) {
      if (edits.has(name)) return ts.createSourceFile(name, edits.get(name), options);
      if (!parsed.has(name)) parsed.set(name, disk.getSourceFile(name, options));
      return parsed.get(name);
    },
  };
  const rootNames = [...new Set([...project.fileNames, ...edits.keys()])].filter(
    (name) => name.endsWith(".ts") && edits.get(name) !== null,
  );
  const program = ts.createProgram({ rootNames, options: project.options, host, oldProgram });
  oldProgram = program;
  return [...project.errors, ...ts.getPreEmitDiagnostics(program)].map((each) => ts.formatDiagnostic(each, host));
}

const variants = Object.entries(JSON.parse(fs.readFileSync(0, "utf8")));
console.log(JSON.stringify(Object.fromEntries(variants.map(([name, changes]) => [name, errorsOf(changes)]))));
