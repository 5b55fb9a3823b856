"""Measures `ctx plan check`, and how the time of compounding and of the catch-up grows.

    learn.py CTX MODEL reworded tune|held
    learn.py CTX MODEL whole tune|held
    learn.py CTX MODEL real PROJECTS
    learn.py CTX MODEL compound [LESSONS ...]

MODEL is the model's folder, or `none`. `reworded` uses learn_plans.json and `whole` learn_whole_plans.json, which
models wrote with no sight of the code. `real` checks every file under a folder `plans` of each checkout in PROJECTS, and judges the flags by
learn_flags.json, whose labels are a model's. The lessons for `compound` are made up, and one in ten of them is a
rewording of another.
"""

import argparse
import hashlib
import json
import os
import random
import resource
import statistics
import subprocess
import tempfile
import time
import uuid
from collections import Counter
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
WAYS = ["in its own words", "in other words"]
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

    def run(self, folder: Path, *args: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        argv = [str(self.program), *args]
        return subprocess.run(
            argv, cwd=folder, env=self.env, input=stdin, text=True, capture_output=True, check=False
        )

    def json(self, folder: Path, *args: str, stdin: str = "") -> Any:
        done = self.run(folder, *args, "--json", stdin=stdin)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def submit(self, folder: Path, plan: str) -> str:
        """What the agent is told when it submits the plan in a new conversation."""
        payload = {"session_id": str(uuid.uuid4()), "cwd": str(folder), "tool_name": "ExitPlanMode"}
        given = json.dumps(payload | {"tool_input": {"plan": plan}})
        said = subprocess.check_output(
            [self.program.with_name("ctx-pre-tool")], env=self.env, input=given, text=True
        )
        return str(json.loads(said)["hookSpecificOutput"]["additionalContext"]) if said.strip() else ""


def as_list(lines: list[str]) -> str:
    return "".join(f"- {line}\n" for line in lines)


def write_failures(repo: Path, failures: list[str]) -> None:
    (repo / "docs/handoffs").mkdir(parents=True)
    subprocess.run(["git", "init", "-q", repo], check=True)
    for number, failure in enumerate(failures):
        (repo / f"docs/handoffs/{number}.md").write_text(f"# Task\n## What Failed\n- {failure}\n")


def whole(ctx: Ctx, folder: Path, half: str) -> None:
    """Two steps of each plan repeat a failure. Each plan is also checked without them."""
    counts = Counter[str]()
    for name, project in json.loads((HERE / "learn_whole_plans.json").read_text())[half].items():
        repo, failures = folder / name, project["failures"]
        write_failures(repo, failures)
        ctx.json(repo, "index")
        for plan in project["plans"]:
            text = as_list([step["step"] for step in plan])
            repeats = {(line, failures[s["repeats"]]) for line, s in enumerate(plan, 1) if "repeats" in s}
            flags = {(f["line"], f["text"]) for f in ctx.json(repo, "plan", "check", "-", stdin=text)}
            done = ctx.run(repo, "plan", "check", "-", stdin=text)
            advice = ctx.submit(repo, text)
            sound = as_list([step["step"] for step in plan if "repeats" not in step])
            counts.update(
                {
                    "repeats": len(repeats),
                    "flags": len(flags),
                    "right flags": len(flags & repeats),
                    "repeats that the command quotes": sum(
                        f in done.stdout + done.stderr for _, f in repeats
                    ),
                    "repeats that the hook quotes": sum(failure in advice for _, failure in repeats),
                    "quotes by the hook": advice.count("\n- "),
                    "plans": 1,
                    "plans flagged without their repeats": bool(
                        ctx.json(repo, "plan", "check", "-", stdin=sound)
                    ),
                }
            )
    for label, count in counts.items():
        print(f"{count:4} {label}")


def reworded(ctx: Ctx, repo: Path, half: str) -> None:
    """A flag is right only if it quotes the step's own source."""
    cases = json.loads((HERE / "learn_plans.json").read_text())[half]
    write_failures(repo, [failure["text"] for failure in cases["failures"]])
    (repo / "AGENTS.md").write_text(as_list([rule["text"] for rule in cases["rules"]]))
    steps: list[tuple[str, str, str | None]] = [("harmless", step, None) for step in cases["harmless"]]
    for kind, bad, good in [("failures", "repeats", ["avoids", "near"]), ("rules", "breaks", ["keeps"])]:
        for case in cases[kind]:
            steps += [(f"{bad} {way}", step, case["text"]) for way, step in zip(WAYS, case[bad], strict=True)]
            steps += [(group, case[group], None) for group in good]
    found = ctx.json(repo, "plan", "check", "-", stdin=as_list([step for _, step, _ in steps]))
    quoted = {finding["line"]: finding["text"] for finding in found}
    total, flagged, right = Counter[str](), Counter[str](), Counter[str]()
    for line, (group, _, source) in enumerate(steps, 1):
        total[group] += 1
        flagged[group] += line in quoted
        right[group] += source is not None and quoted.get(line) == source
    for group, count in total.items():
        print(f"{group:24} {flagged[group]:2} of {count} flagged, {right[group]} rightly")
    print(f"{right.total()} of {flagged.total()} flags are right")
    named = 0
    for number, failure in enumerate(cases["failures"]):
        plan = as_list([failure["repeats"][1], *cases["harmless"][number : number + 4]])
        done = ctx.run(repo, "plan", "check", "-", stdin=plan)
        named += failure["text"] in done.stdout + done.stderr
    print(f"In a plan of five steps, {named} of {len(cases['failures'])} {WAYS[1]} are flagged or named")


def real(ctx: Ctx, projects: Path) -> None:
    """Prints each flag that has no label yet. A label's key is a hash of the step and of the quote."""
    labels = json.loads((HERE / "learn_flags.json").read_text())
    verdicts, plans = Counter[str](), 0
    for project in sorted(projects.iterdir()):
        for plan in sorted(project.glob("**/plans/**/*.md")):
            plans += 1
            for found in ctx.json(project, "plan", "check", str(plan.resolve())):
                key = hashlib.sha256(f"{found['step']}\n{found['text']}".encode()).hexdigest()[:10]
                verdicts[labels.get(key, {}).get("verdict", "unlabelled")] += 1
                if key not in labels:
                    print(f"{key} {found['score']:.3f} {found['step']}\n    {found['kind']}: {found['text']}")
    print(f"{plans} plans, {verdicts.total()} flags: {dict(verdicts)}")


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
    write_failures(repo, [])
    write_handoffs(repo, lessons)
    ctx.json(repo, "index")
    for command in (["learnings", "compound"], ["catch-up"]):
        walls, cpus = [], []
        for attempt in range(5):
            # With no new lesson, the last run's groups would be used.
            (repo / "docs/handoffs/new.md").write_text(f"# Task\n## What Failed\n- Try {attempt} timed out\n")
            before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
            ctx.run(repo, *command).check_returncode()
            walls.append(time.monotonic() - started)
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            cpus.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
        wall, cpu = statistics.median(walls), statistics.median(cpus)
        print(f"{lessons} lessons, {command[-1]}: {wall:.2f} s, {cpu:.2f} s of CPU", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ctx", type=Path)
    parser.add_argument("model")
    modes = parser.add_subparsers(dest="mode", required=True)
    for mode in ("reworded", "whole"):
        modes.add_parser(mode).add_argument("half", choices=["tune", "held"])
    modes.add_parser("real").add_argument("projects", type=Path)
    modes.add_parser("compound").add_argument("lessons", type=int, nargs="*", default=[2500, 5000, 10000])
    args = parser.parse_args()
    for lessons in args.lessons if args.mode == "compound" else [0]:
        with tempfile.TemporaryDirectory() as home:
            ctx = Ctx(args.ctx, args.model, Path(home))
            if args.mode == "reworded":
                reworded(ctx, Path(home) / "repo", args.half)
            elif args.mode == "whole":
                whole(ctx, Path(home), args.half)
            elif args.mode == "real":
                real(ctx, args.projects)
            else:
                compound(ctx, Path(home) / "repo", lessons)


if __name__ == "__main__":
    main()
