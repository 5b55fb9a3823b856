#!/usr/bin/env python3
"""Measure code packs.

    packs.py quality --ctx BIN --tasks DIR --trees DIR [--out DIR]
    packs.py speed   --ctx BIN --roust BIN --tree DIR --edit FILE QUERY...

A task is one JSON line, {id, repo, query, truth: {path: [[first, last], ...]}}, where the truth is the lines
that a real commit changed. The trees folder holds a checkout for each task's `tree`, or else its `repo`, at a
commit before the task's own. `speed` appends to the file that it edits and restores it afterwards.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

BUDGETS = (2000, 10000)
EXCERPT = re.compile(r'^<file path="([^"]+)" lines="(\d+)-(\d+)">$', re.MULTILINE)


@dataclass
class Task:
    id: str
    repo: str
    tree: Path
    query: str
    truth: dict[str, set[int]]


def load_tasks(folder: Path, trees: Path) -> list[Task]:
    rows = [json.loads(line) for file in sorted(folder.glob("*.jsonl")) for line in file.open()]
    return [
        Task(
            row["id"],
            row["repo"],
            trees / row.get("tree", row["repo"]),
            row["query"],
            {path: {n for a, b in ranges for n in range(a, b + 1)} for path, ranges in row["truth"].items()},
        )
        for row in rows
    ]


def environment(home: Path) -> dict[str, str]:
    return {"PATH": os.environ["PATH"], "HOME": str(home), "CTX_HOME": str(home / "ctx"), "CTX_OFFLINE": "1"}


def pack(args: argparse.Namespace, task: Task, *flags: str) -> str:
    command = [str(args.ctx.resolve()), "pack", *flags, "-"]
    query, variables = task.query.encode(), environment(args.home)
    done = subprocess.run(command, input=query, cwd=task.tree, env=variables, capture_output=True, check=True)
    return done.stdout.decode()


def quality(args: argparse.Namespace) -> None:
    scores: dict[str, list[list[float]]] = defaultdict(list)
    rows: dict[int, list[str]] = defaultdict(list)
    for task in load_tasks(args.tasks, args.trees):
        wanted = {(path, line) for path, lines in task.truth.items() for line in lines}
        shares = []
        for budget in BUDGETS:
            output = pack(args, task, "--budget", str(budget))
            rows[budget].append(json.dumps({"id": task.id, "format": "ctx", "output": output}) + "\n")
            excerpts = EXCERPT.findall(output)
            shown = {(path, line) for path, a, b in excerpts for line in range(int(a), int(b) + 1)}
            shares.append(len(wanted & shown) / len(wanted))
        first_files = list(dict.fromkeys(path for path, _, _ in excerpts))[:5]
        for group in ("all", task.repo):
            scores[group].append([len(task.truth.keys() & first_files) / len(task.truth), *shares])
    print("| repository | tasks | file recall@5 | lines in 2,000 | lines in 10,000 |\n|---|---|---|---|---|")
    for group, results in scores.items():
        print(f"| {group} | {len(results)} | {' | '.join(f'{mean(c):.3f}' for c in zip(*results))} |")
    for budget, lines in rows.items() if args.out else ():
        (args.out / str(budget)).mkdir(parents=True, exist_ok=True)
        (args.out / str(budget) / "packs.jsonl").write_text("".join(lines))


def timed(command: list[str], tree: Path, home: Path) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes."""
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    child = subprocess.Popen(command, cwd=tree, env=environment(home), stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    if status:
        raise SystemExit(f"{command[0]} failed")
    unit = 2**20 if os.uname().sysname == "Darwin" else 2**10
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit


def speed(args: argparse.Namespace) -> None:
    commands = {"ctx": [str(args.ctx.resolve()), "pack"], "roust": [str(args.roust.resolve())]}
    caches = {"ctx": args.home / "ctx" / "cache", "roust": args.tree / ".roust"}
    edited = args.tree / args.edit
    original = edited.read_bytes()
    print("| case | tool | wall s | CPU s | peak MB |\n|---|---|---|---|---|")
    try:
        for case, rounds in (("cold", 3), ("query", 15), ("after an edit", 9)):
            results = defaultdict(list)
            for number in range(rounds):
                if case == "after an edit":
                    edited.write_bytes(original + b"\n" * (number + 1))
                for tool, command in commands.items():
                    if case == "cold":
                        shutil.rmtree(caches[tool], ignore_errors=True)
                    query = args.queries[number % len(args.queries)]
                    results[tool].append(timed([*command, query], args.tree, args.home))
            for tool, runs in results.items():
                wall, cpu, memory = map(median, zip(*runs))
                print(f"| {case} | {tool} | {wall:.3f} | {cpu:.3f} | {memory:.0f} |")
    finally:
        edited.write_bytes(original)


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = cli.add_subparsers(required=True)
    for run, paths in ((quality, "tasks trees"), (speed, "roust tree edit")):
        command = commands.add_parser(run.__name__)
        command.set_defaults(run=run)
        command.add_argument("--home", type=Path, help="keeps indexes between runs")
        for name in ["ctx", *paths.split()]:
            command.add_argument(f"--{name}", type=Path, required=True)
    commands.choices["quality"].add_argument("--out", type=Path, help="keeps the packs")
    commands.choices["speed"].add_argument("queries", nargs="+")
    args = cli.parse_args()
    with tempfile.TemporaryDirectory() as home:
        args.home = (args.home or Path(home)).resolve()
        args.run(args)


if __name__ == "__main__":
    main()
