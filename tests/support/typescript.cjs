// The compiler's side of the differential tests. See typescript.py.
const fs = require("node:fs");
const path = require("node:path");
const ts = require(process.argv[2]);

function bindsRequire(file) {
  const options = { allowJs: true, noLib: true, noResolve: true, types: [], moduleDetection: 3 };
  const host = { ...ts.createCompilerHost(options), getSourceFile: () => file };
  let checker;
  return (name) => {
    checker ??= ts.createProgram([file.fileName], options, host).getTypeChecker();
    return Boolean(checker.getSymbolAtLocation(name)?.declarations?.length);
  };
}

function imports([name, text]) {
  const file = ts.createSourceFile(`/${name}`, text, ts.ScriptTarget.Latest, true);
  const isJavaScript = /\.[cm]?jsx?$/.test(name);
  const isBound = bindsRequire(file);
  const found = { valid: file.parseDiagnostics.length === 0, bce: [], language: [] };
  const seen = new Set();
  const add = (start, argument, kind, inBce, inLanguage = true) => {
    const line = file.getLineAndCharacterOfPosition(start).line + 1;
    const entry = [line, ts.isStringLiteralLike(argument) ? argument.text : null, kind];
    if (inBce) found.bce.push(entry);
    if (inLanguage) found.language.push(entry);
  };
  const dotted = (node) => {
    if (ts.isPropertyAccessExpression(node)) return `${dotted(node.expression)}.${node.name.text}`;
    if (ts.isMetaProperty(node)) return `${ts.tokenToString(node.keywordToken)}.${node.name.text}`;
    return node.kind === ts.SyntaxKind.ImportKeyword ? "import" : ts.isIdentifier(node) ? node.text : "?";
  };
  const visit = (node, inComment) => {
    for (const comment of node.jsDoc ?? []) {
      if (!seen.has(comment.pos)) visit(comment, true);
      seen.add(comment.pos);
    }
    if (ts.isImportDeclaration(node) || (ts.isExportDeclaration(node) && node.moduleSpecifier)) {
      const kind = ts.isImportDeclaration(node) ? "import" : "export";
      add(node.getStart(), node.moduleSpecifier, kind, node.parent === file);
    } else if (ts.isImportEqualsDeclaration(node) && ts.isExternalModuleReference(node.moduleReference)) {
      add(node.getStart(), node.moduleReference.expression, "import-equals", true);
    } else if (ts.isJSDocImportTag(node) && ts.isStringLiteral(node.moduleSpecifier)) {
      add(node.pos, node.moduleSpecifier, "jsdoc", true, Boolean(node.importClause));
    } else if (ts.isImportTypeNode(node)) {
      const argument = node.argument.literal ?? node.argument;
      add(node.getStart(), argument, "import-type", !inComment, !inComment || isJavaScript);
    } else if (ts.isNewExpression(node) && node.arguments?.length && dotted(node.expression) === "require") {
      add(node.getStart(), node.arguments[0], "call", false);
    } else if (ts.isCallExpression(node) && node.arguments.length) {
      const callee = dotted(node.expression);
      if (callee === "require" || callee === "require.resolve") {
        add(node.getStart(), node.arguments[0], "call", !isBound(node.expression.expression ?? node.expression));
      } else if (/^(import(\.(defer|meta\.resolve))?|module\.require(\.resolve)?)$/.test(callee)) {
        add(node.getStart(), node.arguments[0], "call", callee === "import");
      }
    }
    ts.forEachChild(node, (child) => void visit(child, inComment));
  };
  visit(file, false);
  for (const [references, prefix] of [[file.referencedFiles, "./"], [file.typeReferenceDirectives, ""]]) {
    for (const { pos, fileName } of references) {
      const specifier = /^\.{0,2}\//.test(fileName) ? fileName : prefix + fileName;
      found.language.push([file.getLineAndCharacterOfPosition(pos).line + 1, specifier, "reference"]);
    }
  }
  return found;
}

function resolutions({ root, tsconfig, options: defaults, imports }) {
  let options = ts.convertCompilerOptionsFromJson({ allowJs: true, ...defaults }, root).options;
  if (tsconfig) {
    const host = { ...ts.sys, readDirectory: () => [], onUnRecoverableConfigFileDiagnostic: console.error };
    options = { ...options, ...ts.getParsedCommandLineOfConfigFile(path.join(root, tsconfig), {}, host).options };
  }
  // Nothing above the project may answer for it.
  const host = { ...ts.sys, fileExists: (file) => file.startsWith(root) && ts.sys.fileExists(file) };
  const cache = ts.createModuleResolutionCache(root, (name) => name, options);
  return imports.map(([importer, specifier]) => {
    const found = ts.resolveModuleName(specifier, path.join(root, importer), options, host, cache).resolvedModule;
    return found ? path.relative(root, fs.realpathSync(found.resolvedFileName)) : null;
  });
}

const jobs = JSON.parse(fs.readFileSync(0, "utf8"));
process.stdout.write(JSON.stringify(jobs.map({ imports, resolutions }[process.argv[3]])));
