"""Measures `ctx plan check` against labelled steps, and how the time of compounding grows.

    learn.py CTX MODEL check STEPS PROJECTS
    learn.py CTX MODEL compound [LESSONS ...]

STEPS is JSON Lines of {project, step, flag, origin, split}, and PROJECTS the folder of the checkouts that they
name. MODEL is the model's folder, or `none`. The lessons for `compound` are made up, and one in ten of them
is a rewording of another.
"""

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

SUBJECTS = "cache queue parser session token index upload invoice webhook router schema worker lock socket"
DEEDS = "Mocking Polling Retrying Batching Inlining Sharding Caching Streaming Patching Pinning Wrapping"
HARMS = "hid broke slowed corrupted crashed leaked duplicated dropped"


class Ctx:
    def __init__(self, program: Path, model: str, home: Path) -> None:
        self.program = program.resolve()
        self.env = {"PATH": os.environ["PATH"], "HOME": str(home), "CTX_OFFLINE": "1"}
        self.env["CTX_HOME"] = str(home / "store")
        if model != "none":
            self.env["CTX_MODEL_DIR"] = str(Path(model).resolve())
        (home / "store").mkdir()
        (home / "store/config.toml").write_text("catch_up = false\n")

    def json(self, folder: Path, *args: str, stdin: str = "") -> Any:
        argv = [str(self.program), *args, "--json"]
        done = subprocess.run(
            argv, cwd=folder, env=self.env, input=stdin, text=True, capture_output=True, check=False
        )
        assert done.stdout, done.stderr
        return json.loads(done.stdout)


def check(ctx: Ctx, steps: Path, projects: Path) -> None:
    rows = [json.loads(line) for line in steps.read_text().splitlines()]
    counts: dict[str, Counter[tuple[bool, bool]]] = {}
    for project in sorted({row["project"] for row in rows}):
        own = [row for row in rows if row["project"] == project]
        plan = "".join(f"- {row['step']}\n" for row in own)
        flagged = {found["line"] for found in ctx.json(projects / project, "plan", "check", "-", stdin=plan)}
        for line, row in enumerate(own, 1):
            for group in (row["split"], row["origin"]):
                counts.setdefault(group, Counter())[row["flag"], line in flagged] += 1
    for group, count in sorted(counts.items()):
        hits, false, missed = count[True, True], count[False, True], count[True, False]
        precision, recall = hits / max(hits + false, 1), hits / max(hits + missed, 1)
        print(
            f"{group:10} {count.total():4} steps: {hits} found, {missed} missed, {false} wrongly flagged;"
            f" precision {precision:.2f}, recall {recall:.2f}"
        )


def write_handoffs(repo: Path, lessons: int) -> None:
    rng = random.Random(6)
    names = ["".join(rng.choices("bcdfglmnprst", k=2)) + rng.choice("aeiou") for _ in range(200)]
    told: list[tuple[str, str, str]] = []
    for number in range(lessons // 10):
        lines = []
        for _ in range(10):
            thing = f"{rng.choice(names)}{rng.choice(names)} {rng.choice(SUBJECTS.split())}"
            fresh = (rng.choice(DEEDS.split()), thing, rng.choice(names) + rng.choice(names))
            deed, thing, place = rng.choice(told[-50:]) if told and rng.random() < 0.1 else fresh
            told.append((deed, thing, place))
            victim = " ".join(rng.sample(SUBJECTS.split(), 2))
            lines.append(f"- {deed} the {thing} in {place} {rng.choice(HARMS.split())} the {victim}\n")
        text = f"# Task {number}\n\nDate: 2026-01-01\n\n## What Failed\n\n{''.join(lines)}"
        (repo / f"docs/handoffs/{number}.md").write_text(text)


def compound(ctx: Ctx, repo: Path, lessons: int) -> None:
    (repo / "docs/handoffs").mkdir(parents=True)
    subprocess.run(["git", "init", "-q", repo], check=True)
    write_handoffs(repo, lessons)
    ctx.json(repo, "index")
    walls, cpus = [], []
    for _ in range(5):
        before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
        proposals = ctx.json(repo, "learnings", "compound")
        walls.append(time.monotonic() - started)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpus.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    wall, cpu = statistics.median(walls), statistics.median(cpus)
    print(f"{lessons} lessons: {wall:.2f} s, {cpu:.2f} s of CPU, {len(proposals)} proposals", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ctx", type=Path)
    parser.add_argument("model")
    modes = parser.add_subparsers(dest="mode", required=True)
    checking = modes.add_parser("check")
    checking.add_argument("steps", type=Path)
    checking.add_argument("projects", type=Path)
    modes.add_parser("compound").add_argument("lessons", type=int, nargs="*", default=[2500, 5000, 10000])
    args = parser.parse_args()
    for lessons in args.lessons if args.mode == "compound" else [0]:
        with tempfile.TemporaryDirectory() as home:
            ctx = Ctx(args.ctx, args.model, Path(home))
            if args.mode == "check":
                check(ctx, args.steps, args.projects)
            else:
                compound(ctx, Path(home) / "repo", lessons)


if __name__ == "__main__":
    main()
