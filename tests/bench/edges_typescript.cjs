// Prints what the TypeScript compiler says each call under the working folder means, for edges.py.
const ts = require("typescript");

const root = process.cwd();
const settings = ts.readConfigFile(`${root}/tsconfig.json`, ts.sys.readFile).config ?? {};
const { options } = ts.parseJsonConfigFileContent(settings, ts.sys, root);
const paths = ts.sys.readDirectory(root, [".ts", ".tsx"], ["**/node_modules"]);
const program = ts.createProgram(paths, { ...options, skipLibCheck: true });
const checker = program.getTypeChecker();

function place(node) {
  const file = node.getSourceFile();
  const { line, character } = file.getLineAndCharacterOfPosition(node.getStart());
  const before = file.text.slice(node.getStart() - character, node.getStart());
  return [file.fileName, line + 1, Buffer.byteLength(before) + 1];
}

function isFunction(node) {
  const value = ts.isParameter(node) || ts.isBindingElement(node) ? undefined : node.initializer;
  return ts.isFunctionLike(node) || ts.isClassLike(node) || (value !== undefined && ts.isFunctionLike(value));
}

function visit(node) {
  if (ts.isCallExpression(node) || ts.isNewExpression(node) || ts.isJsxOpeningLikeElement(node)) {
    const callee = node.expression ?? node.tagName;
    const name = ts.isPropertyAccessExpression(callee) ? callee.name : callee;
    let symbol = ts.isMemberName(name) ? checker.getSymbolAtLocation(name) : undefined;
    if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
    const targets = (symbol?.declarations ?? []).map((found) => [...place(found.name ?? found).slice(0, 2), isFunction(found)]);
    if (targets.length > 0) console.log(JSON.stringify({ site: place(name), targets }));
  }
  ts.forEachChild(node, visit);
}

for (const path of paths) visit(program.getSourceFile(path));
