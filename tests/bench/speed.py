"""Times every hook, command and MCP tool as a whole process, beside the floor.

    speed.py BIN_DIR MODEL --text DIR --transcripts DIR [--code REPO...] [--keep DIR] [CASE...]

Cases: 100, 1000 and 10000 (notes in one project), year (10,000 notes and 3,000 conversations), projects (100,000
passages over 50 projects), large (50,000 files), transcripts (1 to 600 MB, and import), code, and cold (how long a
command shows nothing when there is no index). --text is any folder of Markdown, from whose lines the notes are made;
--transcripts holds real Claude Code transcripts, whose prompts are replayed. The floor is the sqlite3 command answering
a two-word FTS5 top-5 query over 10,000 notes of 2 KB. Memory needs GNU time.
"""

import argparse
import json
import os
import random
import re
import shutil
import sqlite3
import subprocess
import tempfile
import uuid
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import impact_diff
import speed_changes
import speed_year
from briefs import Truth, rows_of
from speed_cold import ColdWatch
from stopwatch import Stopwatch

QUERIES = [
    "authentication issues",
    "flaky test",
    "why did we drop the retry logic in the sync worker",
    "config.toml",
    "database migration failed after deploy",
    "rate limit",
]
LISTINGS = [
    *["resume", "threads", "status", "review", "review --weekly", "why", "ledger show", "learnings compound"],
    *[
        f"{noun} list"
        for noun in ["ledger", "handoff", "topic", "project", "work", "learnings", "rules", "config"]
    ],
    *["index", "config get meaning", "completions bash"],
]
ROUNDS = 12
Turns = list[tuple[str, str]]


def real_lines(folder: Path) -> list[str]:
    texts = (path.read_text(errors="replace") for path in sorted(folder.rglob("*.md")) if path.is_file())
    return [line for text in texts for line in text.splitlines() if 30 < len(line) < 400 and line[0] != "#"]


def made_up_notes(folder: Path, count: int, seed: int = 1) -> dict[str, str]:
    """Notes of 2 KB in streams of 100, from runs of real lines under the usual headings."""
    lines, chance, notes = real_lines(folder), random.Random(seed), {}
    for number in range(count):
        text = (
            f"---\ndate: 2026-{number % 12 + 1:02}-{number % 28 + 1:02}\n---\n# {chance.choice(lines)[:60]}\n"
        )
        while len(text) < 1500:
            start = chance.randrange(len(lines))
            text += "\n" + "\n".join(lines[start : start + 3]) + "\n"
        for heading in ["Key Decisions", "What Failed", "Next Steps"]:
            text += f"\n## {heading}\n\n- {chance.choice(lines).lstrip('-* ')}\n"
        notes[f"docs/handoffs/stream-{number // 100}/note-{number}.md"] = text
    return notes


def real_prompts(folder: Path) -> list[Turns]:
    """The first requests of twenty conversations, each with the agent's last words after it."""
    conversations: dict[str, Turns] = {}
    for path in sorted(folder.glob("*.jsonl")):
        if len(conversations) == 20:
            break
        truth = Truth()
        for row in rows_of(path.read_text(errors="replace")):
            with suppress(ValueError, KeyError, AttributeError):
                truth.absorb(row)
        turns: Turns = []
        for line in truth.talk:
            if line.startswith("USER: "):
                turns.append((line.removeprefix("USER: "), ""))
            elif line.startswith("AGENT: ") and turns:
                turns[-1] = (turns[-1][0], line.removeprefix("AGENT: "))
        if len(turns) >= 6:
            conversations[turns[0][0]] = turns[:12]
    return list(conversations.values())


class Agent:
    """Calls the hooks as Claude Code does."""

    def __init__(self, watch: Stopwatch) -> None:
        self.watch, self.session = watch, str(uuid.uuid4())
        self.transcript = Path(watch.env["HOME"], "transcripts", f"{self.session}.jsonl")
        self.transcript.parent.mkdir(exist_ok=True)
        watch.env |= {"CLAUDE_PID": str(os.getpid()), "CLAUDE_CODE_SESSION_ID": self.session}

    def hook(self, label: str, name: str, **payload: Any) -> str:
        payload |= {
            "session_id": self.session,
            "transcript_path": str(self.transcript),
            "cwd": str(self.watch.root),
        }
        return self.watch.run(label, name.split(), payload)

    def row(self, kind: str, **message: Any) -> None:
        row = {
            "type": kind,
            "message": message,
            "uuid": str(uuid.uuid4()),
            "timestamp": datetime.now(UTC).isoformat(),
        }
        with self.transcript.open("a") as file:
            print(json.dumps(row), file=file)

    def turn(self, prompt: str, number: int, reply: str = "The tests pass.") -> None:
        self.hook("prompt hook", "ctx-prompt-submit", prompt=prompt)
        states = Path(self.watch.env["CTX_HOME"]).glob("conversations/*/state.json")
        told = json.loads(max(states, key=lambda path: path.stat().st_mtime).read_text())["told"]
        if told.get("recall", {}).get("last", {}).get("embedded"):
            self.watch.times["prompt hook, when it embeds"].append(self.watch.times["prompt hook"][-1])
        self.row("user", content=prompt)
        self.row("assistant", content=[], usage={"input_tokens": 30_000})
        source = self.watch.root / f"src/module_{number % 6}.py"
        source.parent.mkdir(exist_ok=True)
        source.write_text(text := f"VALUE = {number}\n" * 400)
        edit: dict[str, Any] = {"tool_name": "Edit", "tool_input": {"file_path": str(source)}}
        self.hook("pre-tool hook", "ctx-pre-tool", **edit)
        self.hook("write hook, an edit", "ctx-post-write", **edit, tool_response={"originalFile": text})
        run: dict[str, Any] = {"tool_name": "Bash", "tool_input": {"command": "pytest -q"}}
        self.hook(
            "write hook, a command", "ctx-post-write", **run, tool_response={"stdout": "8 passed\n" * 100}
        )
        self.hook("stop hook", "ctx-stop", last_assistant_message=reply)
        self.row("assistant", content=[{"type": "text", "text": reply}], stop_reason="end_turn")
        usage = {"current_usage": {"input_tokens": 30_000}}
        self.hook("status line", "ctx statusline", context_window=usage)


def project(args: argparse.Namespace, home: Path, name: str, count: int, seed: int = 1) -> Stopwatch:
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "CTX_HOME": str(home / "store"), "CTX_OFFLINE": "1"}
    env |= {
        "CTX_MODEL_DIR": str(args.model),
        "GIT_AUTHOR_NAME": "b",
        "GIT_COMMITTER_NAME": "b",
        "EMAIL": "b@example.com",
    }
    root = home / name
    if not root.exists():
        for path, text in made_up_notes(args.text, count, seed).items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)
        subprocess.run(
            "git init -q && git add -A && git commit -qm Start", shell=True, cwd=root, env=env, check=True
        )
    subprocess.run([args.bin_dir / "ctx", "index"], cwd=root, env=env, check=True, capture_output=True)
    return Stopwatch(args.bin_dir, root, env, home.parent / "floor.db")


def hooks(watch: Stopwatch, conversations: list[Turns]) -> None:
    for number, turns in enumerate(conversations):
        agent = Agent(watch)
        agent.hook("start hook, fresh", "ctx-session-start", source="startup")
        for index, (prompt, reply) in enumerate(turns):
            agent.turn(prompt, index, reply)
        handoff = watch.root / f"docs/handoffs/new-{number}.md"
        handoff.write_text(f"# Handoff\n\n## Next\n\n- {turns[0][0][:2000]}\n")
        agent.hook(
            "write hook, a handoff",
            "ctx-post-write",
            tool_name="Write",
            tool_input={"file_path": str(handoff)},
        )
        agent.hook("pre-compact hook", "ctx-pre-compact", trigger="manual")
        agent.hook("start hook, after compaction", "ctx-session-start", source="compact")
        agent.hook("end hook, at a clear", "ctx-session-end", reason="clear")
        agent = Agent(watch)
        agent.hook("start hook, after a clear", "ctx-session-start", source="clear")
        agent.hook("end hook, on exit", "ctx-session-end", reason="other")


def commands(watch: Stopwatch) -> None:
    subprocess.run(
        [watch.bin_dir / "ctx", "index"], cwd=watch.root, env=watch.env, check=True, capture_output=True
    )
    note = "docs/handoffs/stream-0/note-7.md"
    watch.run("ledger new", ["ctx", "ledger", "new", "Fix the login timeout"])
    for query in QUERIES * ROUNDS:
        watch.run("query", ["ctx", "query", query])
    plan = watch.root / "steps.txt"
    plan.write_text("# Plan\n\n" + "".join(f"- Look into this: {query}\n" for query in QUERIES))
    lines = {name: name.split() for name in LISTINGS}
    lines |= {name: [*name.split(), QUERIES[4]] for name in ["decisions", "plan precedent"]}
    lines |= {f"topic {verb}": ["topic", verb, "stream-0"] for verb in ["show", "recap", "switch"]}
    lines |= {"show": ["show", note], "plan check": ["plan", "check", str(plan)]}
    for label, line in lines.items():
        for _ in range(ROUNDS // 2):
            watch.run(label, ["ctx", *line])
    calls: dict[str, dict[str, Any]] = {"search": {"query": QUERIES[0]}, "show": {"id": note}, "resume": {}}
    calls |= {"record": {"next": ["Test it"]}, "topics": {}, "work": {}, "precedent": {"task": QUERIES[4]}}
    watch.mcp(calls, ROUNDS // 2)
    watch.ui(b"login", ROUNDS // 2)


def catch_up(watch: Stopwatch, conversations: list[Turns]) -> None:
    """Runs it by hand after each conversation, since the CPU of a detached process cannot be had."""
    settings = Path(watch.env["CTX_HOME"], "config.toml")
    timed, watch.times = watch.times, defaultdict(list)
    for number, turns in enumerate(conversations[:ROUNDS]):
        settings.write_text(f"catch_up = false\nmeaning = {'true' if number < ROUNDS // 2 else 'false'}\n")
        agent = Agent(watch)
        agent.hook("start", "ctx-session-start", source="startup")
        for index, (prompt, reply) in enumerate(turns[:4]):
            agent.turn(f"{uuid.uuid4()} {prompt}", index, f"{uuid.uuid4()} {reply}")
        agent.hook("end", "ctx-session-end", reason="other")
        watch.run(f"catch-up, CPU{'' if number < ROUNDS // 2 else ', words only'}", ["ctx", "catch-up"])
    settings.unlink()
    watch.times = timed | {label: times for label, times in watch.times.items() if "CPU" in label}


def large(args: argparse.Namespace, home: Path) -> None:
    if not (home / "app").exists():
        impact_diff.build(home / "app", files=50_000, changed=12_000)
    watch = project(args, home, "app", 0)
    # It refreshes git's index, which a kept repository's last run has outdated.
    subprocess.run(["git", "status"], cwd=watch.root, env=watch.env, check=True, capture_output=True)
    agent = Agent(watch)
    agent.hook("start hook, fresh", "ctx-session-start", source="startup")
    for number in range(ROUNDS):
        if number == ROUNDS // 2:
            watch.report("50,000 files, 12,000 of them changed")
            watch.times.clear()
            for path in watch.root.glob("app/*/*.py"):
                path.touch()
        agent.turn("go on", number)
        watch.run("git status", ["git", "--no-optional-locks", "status"])
        watch.run("impact --diff", ["ctx", "impact", "--diff"])
    watch.report("The same, after every file's time has changed")
    watch.times.clear()
    symbol, target = "f40000_1", "app/moved.py"
    for _ in range(ROUNDS // 3):
        watch.run("rename", ["ctx", "rename", symbol, "total_of"])
        watch.run("move", ["ctx", "move", symbol, target])
    watch.mcp({"move": {"symbol": symbol, "file": target}}, ROUNDS // 3)
    watch.report("Patches in the same files")


def transcripts(args: argparse.Namespace, home: Path) -> None:
    sample = max(args.transcripts.glob("*.jsonl"), key=lambda path: path.stat().st_size).read_text(
        errors="replace"
    )
    for megabytes in [1, 30, 600]:
        watch = project(args, home, "app", 100)
        agent = Agent(watch)
        with agent.transcript.open("w") as file:
            while (left := (megabytes << 20) - file.tell()) > 0:
                fresh = re.sub(r'("toolu_|"uuid":"|"promptId":")', rf"\g<1>{file.tell()}", sample[:left])
                print(fresh, file=file)
        agent.hook("start hook, first sight", "ctx-session-start", source="resume")
        for number in range(ROUNDS):
            agent.turn("go on", number)
            agent.hook("start hook, after compaction", "ctx-session-start", source="compact")
        agent.transcript.unlink()
        watch.report(f"A transcript of {megabytes} MB")
    for _ in range(2):
        watch.env["CTX_HOME"] = tempfile.mkdtemp(dir=home)
        Path(watch.env["CTX_HOME"], "config.toml").write_text("catch_up = false\n")
        watch.run("import", ["ctx", "import", "--here", str(args.transcripts)])
        shutil.rmtree(watch.env["CTX_HOME"])
    size = sum(path.stat().st_size for path in args.transcripts.glob("*.jsonl")) / 1e6
    speed, peak = size / watch.times["import"][0] * 1000, watch.peaks["import"] / 1024
    print(f"\nImport and word index: {size:.0f} MB at {speed:.0f} MB/s in {peak:.0f} MB")


def code(args: argparse.Namespace, home: Path) -> None:
    for repository in args.code:
        watch = project(args, home, "app", 100)
        watch.root = repository
        shutil.rmtree(home / "store/cache/projects")
        watch.run("pack, cold", ["ctx", "pack", QUERIES[0]])
        for query in QUERIES * 2:
            watch.run("pack", ["ctx", "pack", query])
            found = json.loads(
                watch.run("symbols", ["ctx", "symbols", "--json", "parse the request headers"])
            )
            watch.run("impact", ["ctx", "impact", found[0]["name"]])
            watch.run("edges", ["ctx", "edges", found[0]["name"]])
        calls = {"pack": {"task": query}, "symbols": {"query": query}, "impact": {"target": found[0]["name"]}}
        watch.mcp(calls, ROUNDS // 2)
        watch.report(repository.name)


def cold(args: argparse.Namespace, home: Path) -> None:
    warm = project(argparse.Namespace(**vars(args) | {"model": home}), home, "app", 10_000)
    Path(warm.env["CTX_HOME"], "config.toml").write_text("catch_up = false\n")
    watch = ColdWatch(warm.bin_dir, warm.root, warm.env, warm.floor_database)
    commands(watch)
    watch.run("pack", ["ctx", "pack", QUERIES[0]])
    speed_changes.measure(watch, 1)
    watch.report("10,000 notes, no index and no model")


APART = {"cold": cold, "large": large, "transcripts": transcripts, "code": code}


def measure(args: argparse.Namespace, folder: Path) -> None:
    if not (folder / "floor.db").exists():
        with sqlite3.connect(folder / "floor.db") as db:
            db.execute("CREATE VIRTUAL TABLE notes USING fts5 (text, tokenize = porter)")
            db.executemany("INSERT INTO notes VALUES (?)", zip(made_up_notes(args.text, 10_000).values()))
    conversations = real_prompts(args.transcripts)
    for case in args.cases or ["100", "1000", "10000", "year", "projects", *APART]:
        home = folder / case
        if case in APART:
            APART[case](args, home)
            continue
        # A kept store keeps its index and its year, but not the last run's conversations.
        for stale in [] if case == "year" else ["store/projects/*/*/", "store/conversations", "app/.ctx"]:
            for path in list(home.glob(stale)):
                shutil.rmtree(path)
        for stale in home.glob("app/docs/handoffs/new-*.md"):
            stale.unlink()
        for seed in range(2, 51) if case == "projects" else []:
            # No hook opens an unlinked project's vectors, so the others are indexed by words alone.
            project(argparse.Namespace(**vars(args) | {"model": home}), home, f"other-{seed}", 400, seed)
        count = {"projects": 400, "year": 10_000}.get(case) or int(case)
        watch = project(args, home, "app", count)
        if case == "year" and not any(home.glob("store/projects/*/journals")):
            speed_year.live(
                watch, [prompt for turns in conversations for prompt, _ in turns], real_lines(args.text)
            )
            watch = project(args, home, "app", count)
        hooks(watch, conversations)
        Agent(watch).turn("Fix the login timeout", 0)
        commands(watch)
        catch_up(watch, conversations)
        stored = sum(path.stat().st_size for path in home.glob("store/cache/projects/*/index.db*"))
        notes = ["*/docs/**/*.md", "store/projects/*/journals/*", "store/projects/*/ledgers/*"]
        kept = sum(path.stat().st_size for pattern in notes for path in home.glob(pattern))
        speed_changes.measure(watch, ROUNDS // 3)
        watch.report(f"{case}: {kept / 1e6:.1f} MB of notes, {stored / 1e6:.1f} MB of index")


def main() -> None:
    def whole_path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bin_dir", type=whole_path)
    parser.add_argument("model", type=whole_path)
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--text", type=whole_path, required=True)
    parser.add_argument("--transcripts", type=whole_path, required=True)
    parser.add_argument("--code", type=whole_path, nargs="*", default=[])
    parser.add_argument("--keep", type=whole_path, help="a folder that keeps notes and indexes between runs")
    args = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = args.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        measure(args, folder)


if __name__ == "__main__":
    main()
