"""How many of the test files that really run a function `ctx impact` names.

    impact_coverage.py --ctx target/release/ctx ~/src/flask src/flask

Run it with a Python that has pytest, coverage and the project, installed from that checkout. A test file covers a
function if a line of its body runs during one of the file's tests or their fixtures. The functions are sampled
from those that some test covers. Shares are given over all pairs of function and file, and as a mean over functions.
"""

import argparse
import ast
import importlib
import json
import os
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

from edges import run_ctx


class ContextByFile:
    """A pytest plugin that tells coverage which file's test is running."""

    def __init__(self, coverage: Any) -> None:
        self.coverage = coverage
        self.files: set[str] = set()

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        file = nodeid.split("::")[0]
        self.files.add(file)
        self.coverage.switch_context(file)


def functions(node: ast.Module | ast.ClassDef) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef]:
    for child in node.body:
        if isinstance(child, ast.ClassDef):
            yield from functions(child)
        elif isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield child


def covering(root: Path, package: str) -> tuple[dict[str, set[str]], set[str]]:
    """The test files that cover each PATH:LINE of a function, and all test files."""
    os.chdir(root)
    coverage = importlib.import_module("coverage").Coverage(
        data_file=None, config_file=False, include=[f"{root / package}/*"]
    )
    plugin = ContextByFile(coverage)
    coverage.start()
    importlib.import_module("pytest").main(["-qq", "--tb=no", "-p", "no:cacheprovider"], plugins=[plugin])
    coverage.stop()
    data, found = coverage.get_data(), {}
    for path in sorted(data.measured_files()):
        contexts = data.contexts_by_lineno(path)
        for function in functions(ast.parse(Path(path).read_text())):
            lines = range(function.body[0].lineno, (function.end_lineno or 0) + 1)
            if files := {file for line in lines for file in contexts.get(line, []) if file}:
                found[f"{Path(path).relative_to(root)}:{function.lineno}"] = files
    return found, plugin.files


def report(title: str, pairs: list[tuple[set[str], set[str]]]) -> None:
    right = sum(len(truth & named) for truth, named in pairs)
    print(
        f"{title}: recall {right / sum(len(truth) for truth, _ in pairs):.3f}",
        f"(mean {mean(len(truth & named) / len(truth) for truth, named in pairs):.3f}),",
        f"precision {right / max(1, sum(len(named) for _, named in pairs)):.3f},",
        f"{mean(len(named) for _, named in pairs):.1f} files named",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("package", help="the folder of the code, from the repository")
    parser.add_argument("--ctx", type=Path, required=True)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="list the functions with missed files")
    args = parser.parse_args()
    root, ctx = args.repository.resolve(), args.ctx.resolve()
    truths, tests = covering(root, args.package)
    every, near = [], []
    with tempfile.TemporaryDirectory() as home:
        for place in random.Random(args.seed).sample(sorted(truths), min(args.count, len(truths))):
            impact = json.loads(run_ctx(ctx, home, root, "impact", place, "--json").stdout)
            truth, named = truths[place], set(impact["tests"]) & tests
            every.append((truth, named))
            near.append((truth, named - set(impact.get("distant_tests", []))))
            if args.show and truth - named:
                print(place, impact["nodes"][0]["name"], f"misses {len(truth - named)} of {len(truth)}")
    print(f"{root.name}: {len(every)} functions, {len(tests)} test files")
    report("All tests named", every)
    report("Those within three steps", near)
    report("Naming every test file", [(truth, tests) for truth, _ in every])


if __name__ == "__main__":
    main()
