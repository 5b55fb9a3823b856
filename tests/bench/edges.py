"""Precision and recall of call edges, judged by each language's own tooling.

    edges.py --ctx target/release/ctx --truth flask.jsonl python ~/src/flask

The judges are jedi (importable), the TypeScript compiler (on NODE_PATH), go/types and rust-analyzer (on
PATH). Their verdicts are kept in the --truth file, and read from there when it exists.

An edge is right if it ends on the line where the judge says that the called name is defined. Edges at calls
that the judge cannot resolve are counted apart. Recall is over the calls of a function, method or class of
the repository.
"""

import argparse
import ast
import importlib
import json
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

# {"site": [path, line, byte column from 1], "targets": [[path, line, is a function or class], ...]}
Verdict = dict[str, Any]
Site = tuple[str, int, int]
HERE = Path(__file__).resolve().parent


def main() -> None:
    judges = {"python": ask_jedi, "typescript": ask_typescript, "go": ask_go, "rust": ask_rust_analyzer}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("language", choices=judges)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--ctx", type=Path, required=True)
    parser.add_argument("--truth", type=Path, required=True)
    parser.add_argument("--show", action="store_true", help="list the wrong and the missing edges")
    args = parser.parse_args()
    root = args.repository.resolve()
    if not args.truth.exists():
        args.truth.write_text("".join(json.dumps(found) + "\n" for found in judges[args.language](root)))
    verdicts = [json.loads(line) for line in args.truth.read_text().splitlines()]
    with tempfile.TemporaryDirectory() as home:
        edges = json.loads(run_ctx(args.ctx.resolve(), home, root, "edges", ".", "--json").stdout)
    score(root, verdicts, [edge for edge in edges if edge["type"] == "calls"], args.show)


def run_ctx(ctx: Path, home: str, root: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    environment = {"HOME": home, "CTX_OFFLINE": "1", "PATH": "/usr/bin:/bin"}
    return subprocess.run(
        [ctx, *arguments], cwd=root, env=environment, capture_output=True, text=True, check=False
    )


def score(root: Path, verdicts: list[Verdict], edges: list[dict[str, Any]], show: bool) -> None:
    truth: dict[Site, set[tuple[str, int]]] = {}
    wanted: set[Site] = set()
    for verdict in verdicts:
        path, line, column = verdict["site"]
        site = (str(Path(path).relative_to(root)), line, column)
        inside = [target for target in verdict["targets"] if Path(target[0]).is_relative_to(root)]
        truth[site] = {(str(Path(path).relative_to(root)), line) for path, line, _ in inside}
        if any(is_callable for _, _, is_callable in inside):
            wanted.add(site)

    judged_files = {path for path, _, _ in truth}
    counts: dict[tuple[bool, str], int] = defaultdict(int)
    found: dict[bool, set[Site]] = {False: set(), True: set()}
    for edge in (edge for edge in edges if edge["file_path"] in judged_files):
        site, target = (
            (edge["file_path"], edge["line"], edge["column"]),
            (edge["to_file_path"], edge["to_line"]),
        )
        outcome = "unjudged" if site not in truth else "right" if target in truth[site] else "wrong"
        counts[edge["guess"], outcome] += 1
        if outcome == "right":
            found[edge["guess"]].add(site)
        elif outcome == "wrong" and show:
            print(
                "wrong",
                "guess" if edge["guess"] else "sure",
                quote(root, site),
                target,
                sorted(truth[site])[:2],
            )
    if show:
        for site in sorted(wanted - found[False]):
            print("guessed" if site in found[True] else "missing", quote(root, site), sorted(truth[site])[:1])

    for label, kinds in [("unguessed", [False]), ("with guesses", [False, True])]:
        right, wrong, unjudged = (
            sum(counts[kind, key] for kind in kinds) for key in ("right", "wrong", "unjudged")
        )
        recalled = len(wanted & set().union(*(found[kind] for kind in kinds)))
        print(
            f"{root.name} {label}: precision {right / (right + wrong):.3f} of {right + wrong}, "
            f"recall {recalled / len(wanted):.3f} of {len(wanted)}, {unjudged} unjudged"
        )


def quote(root: Path, site: Site) -> str:
    path, line, column = site
    text = (root / path).read_bytes().split(b"\n")[line - 1]
    marked = text[: column - 1] + b">>" + text[column - 1 :]
    return f"{path}:{line} {marked.decode(errors='replace').strip()[:110]}"


def json_lines(command: list[str | Path], root: Path) -> Iterator[Any]:
    output = subprocess.run(command, cwd=root, stdout=subprocess.PIPE, text=True, check=True).stdout
    return (json.loads(line) for line in output.split("\n") if line)


def ask_go(root: Path) -> Iterator[Verdict]:
    return json_lines(["go", "run", HERE / "edges_go.go"], root)


def ask_typescript(root: Path) -> Iterator[Verdict]:
    return json_lines(["node", HERE / "edges_typescript.cjs"], root)


def ask_jedi(root: Path) -> Iterator[Verdict]:
    jedi = importlib.import_module("jedi")
    project = jedi.Project(root, added_sys_path=[str(root / "src")])
    for path in sorted(root.rglob("*.py")):
        source = path.read_text()
        script, lines = jedi.Script(source, path=path, project=project), source.split("\n")
        for call in (node.func for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)):
            if (
                not isinstance(call, ast.Name | ast.Attribute)
                or not call.end_lineno
                or not call.end_col_offset
            ):
                continue
            line = call.end_lineno
            offset = call.end_col_offset - len(
                (call.id if isinstance(call, ast.Name) else call.attr).encode()
            )
            names = script.goto(line, len(lines[line - 1].encode()[:offset].decode()), follow_imports=True)
            targets = [
                [str(name.module_path), name.line, name.type in ("function", "class")] for name in names
            ]
            if targets:
                yield {"site": [str(path), line, offset + 1], "targets": targets}


def ask_rust_analyzer(root: Path) -> Iterator[Verdict]:
    """Reads an LSIF dump, where a range leads through a result set to the ranges that define it."""
    vertices: dict[int, Any] = {}
    links: dict[tuple[str, int], list[int]] = defaultdict(list)
    for entry in json_lines(["rust-analyzer", "lsif", "."], root):
        if entry["type"] == "vertex":
            vertices[entry["id"]] = entry
        else:
            links[entry["label"], entry["outV"]] += entry.get("inVs") or [entry["inV"]]
    places: dict[int, tuple[Path, int, str, str]] = {}
    for key, document in vertices.items():
        path = Path(unquote(document.get("uri", "")).removeprefix("file://"))
        if document["label"] == "document" and path.is_relative_to(root):
            lines = path.read_text().split("\n")
            for span in links["contains", key]:
                line, start = vertices[span]["start"]["line"], vertices[span]["start"]["character"]
                places[span] = (path, line + 1, lines[line][:start], lines[line][start:])
    for span, (path, line, before, rest) in places.items():
        if re.match(r"\w+(\(|::<.*>\(|!)", rest) and not re.search(r"\b(fn|struct) $", before):
            results = [
                result for step in links["next", span] for result in links["textDocument/definition", step]
            ]
            definitions = [places.get(found) for result in results for found in links["item", result]]
            targets = [[str(found[0]), found[1], found[2].endswith("fn ")] for found in definitions if found]
            if results:
                yield {"site": [str(path), line, len(before.encode()) + 1], "targets": targets}


if __name__ == "__main__":
    main()
