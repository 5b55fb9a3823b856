"""Measures `ctx query`: its recall on public sets, and its time beside the floor.

    search.py CTX MODEL recall --locomo DIR --codenn DIR
    search.py CTX MODEL speed --text DIR --notes 1000 10000

--locomo holds the conversations of snap-research/locomo (Maharana et al., 2024; CC BY-NC 4.0) as JSON files.
--codenn is data/stackoverflow of sriniiyer/codenn (Iyer et al., 2016). --text is any folder of Markdown.
The floor is the sqlite3 command answering a two-word FTS5 top-5 query over 10,000 notes of 2 KB.
"""

import argparse
import json
import os
import random
import re
import resource
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

POSTS = 1500
QUERIES = [
    "authentication issues",
    "flaky test",
    "why did we drop the retry logic in the sync worker",
    "config.toml",
    "database migration failed after deploy",
    "rate limit",
]


@dataclass
class Task:
    """Notes by name, and questions with the names of the notes that answer them."""

    name: str
    notes: dict[str, str]
    questions: list[tuple[str, set[str]]]


class Project:
    """A repository of notes with a store of its own."""

    def __init__(self, ctx: Path, model: Path, home: Path, name: str, notes: dict[str, str]) -> None:
        self.ctx, self.root, store = ctx, home / name, home / f"{name}.store"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(home), "CTX_HOME": str(store)}
        self.env |= {"CTX_MODEL_DIR": str(model), "CTX_OFFLINE": "1"}
        if not self.root.exists():
            for note, text in notes.items():
                path = self.root / "docs/handoffs" / f"{note}.md"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text)
            subprocess.run(["git", "init", "-q"], cwd=self.root, env=self.env, check=True)
        store.mkdir(exist_ok=True)
        (store / "config.toml").write_text("catch_up = false\n")
        self.run("index")

    def run(self, *args: str) -> str:
        command = [str(self.ctx), *args]
        return subprocess.run(
            command, cwd=self.root, env=self.env, check=True, capture_output=True
        ).stdout.decode()

    def top_five(self, question: str) -> set[str]:
        hits = json.loads(self.run("query", "--json", "--limit", "5", "--", question))
        return {Path(hit["path"]).stem for hit in hits}


def locomo(folder: Path, by_turn: bool) -> Iterator[Task]:
    """One task a conversation, without the adversarial questions of category 5."""
    for path in sorted(folder.rglob("*.json")):
        data: dict[str, Any] = json.loads(path.read_text())
        notes: dict[str, str] = {}
        note_of: dict[str, str] = {}
        for key in filter(re.compile(r"session_\d+").fullmatch, data):
            for turn in data[key]:
                note = note_of[turn["dia_id"]] = turn["dia_id"].replace(":", "-") if by_turn else key
                notes[note] = notes.get(note, "") + f"{turn['speaker']}: {turn['text']}\n"
        questions = []
        for qa in data["qa"]:
            evidence = {
                note_of[turn] for turn in re.findall(r"D\d+:\d+", str(qa["evidence"])) if turn in note_of
            }
            if qa["category"] != 5 and evidence:
                questions.append((qa["question"], evidence))
        yield Task(f"{'turns' if by_turn else 'sessions'}-{path.stem}", notes, questions)


def paraphrases(folder: Path) -> Iterator[Task]:
    """People's descriptions of a post's code, each sought among 1,500 posts."""
    for language in ["csharp", "sql"]:

        def rows(*names: str, base: Path = folder / language) -> list[list[str]]:
            lines = (line for name in names for line in (base / name).read_text().split("\n"))
            return [line.split("\t") for line in lines if "\t" in line]

        titles: dict[str, str] = {}
        notes: dict[str, str] = {}
        posts = (row for row in rows("dev/dev.txt", "eval/eval.txt", "valid.txt") if len(row) >= 4)
        for _, post, title, code, *_ in posts:
            if len(notes) < POSTS and post not in notes:
                titles[post] = title.strip().lower()
                notes[post] = f"# {title}\n\n" + code.replace("\\n", "\n")[:400] + "\n"
        references = [(post, text) for post, text, *_ in rows("dev/ref.txt", "eval/ref.txt") if post in notes]
        questions = [(text, {post}) for post, text in references if text.strip().lower() != titles[post]]
        yield Task(language, notes, questions)


def recall(args: argparse.Namespace, home: Path) -> None:
    sets = {
        "paraphrases": paraphrases(args.codenn),
        "LoCoMo turns": locomo(args.locomo, by_turn=True),
        "LoCoMo sessions": locomo(args.locomo, by_turn=False),
    }
    for name, tasks in sets.items():
        shares = []
        for task in tasks:
            project = Project(args.ctx, args.model, home, task.name, task.notes)
            for question, evidence in task.questions[:: args.every]:
                shares.append(len(project.top_five(question) & evidence) / len(evidence))
        print(f"{name}: recall@5 {statistics.mean(shares):.1%} over {len(shares)} questions", flush=True)


def made_up_notes(folder: Path, count: int) -> dict[str, str]:
    """Notes of 2 KB in streams of 100, from runs of real lines."""
    texts = (path.read_text(errors="replace") for path in sorted(folder.rglob("*.md")) if path.is_file())
    lines = [line for text in texts for line in text.splitlines() if 30 < len(line) < 400 and line[0] != "#"]
    chance = random.Random(1)
    notes = {}
    for number in range(count):
        text = (
            f"---\ndate: 2026-{number % 12 + 1:02}-{number % 28 + 1:02}\n---\n# {chance.choice(lines)[:60]}\n"
        )
        while len(text) < 1800:
            start = chance.randrange(len(lines))
            text += "\n" + "\n".join(lines[start : start + 3]) + "\n"
        notes[f"stream-{number // 100}/note-{number}"] = text
    return notes


def timed(command: list[str], project: Project) -> tuple[float, float]:
    """Milliseconds of wall time and of CPU."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, cwd=project.root, env=project.env, check=True, stdout=subprocess.DEVNULL)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall * 1000, (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000


def speed(args: argparse.Namespace, home: Path) -> None:
    database = home / "floor.db"
    if not database.exists():
        with sqlite3.connect(database) as db:
            db.execute("CREATE VIRTUAL TABLE notes USING fts5 (text, tokenize = porter)")
            db.executemany("INSERT INTO notes VALUES (?)", zip(made_up_notes(args.text, 10_000).values()))
    sql = "SELECT rowid FROM notes WHERE notes MATCH 'login OR timeout' ORDER BY bm25(notes) LIMIT 5"
    for count in args.notes:
        project = Project(args.ctx, args.model, home, f"speed-{count}", made_up_notes(args.text, count))
        floors, queries = [], []
        for query in QUERIES * 20:
            floors.append(timed(["sqlite3", str(database), sql], project))
            queries.append(timed([str(args.ctx), "query", query], project))
        for column, unit in enumerate(["wall", "CPU"]):
            floor, ours = (statistics.median(run[column] for run in runs) for runs in (floors, queries))
            print(
                f"{count} notes, {unit}: {ours:.1f} ms, {ours / floor:.1f} times the floor of {floor:.1f} ms"
            )


def main() -> None:
    def whole_path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("ctx", type=whole_path, help="the executable")
    parser.add_argument(
        "model", type=whole_path, help="the model's folder; an empty one measures words alone"
    )
    parser.add_argument("--keep", type=whole_path, help="a folder that keeps the indexes between runs")
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("recall")
    command.add_argument("--locomo", type=Path, required=True)
    command.add_argument("--codenn", type=Path, required=True)
    command.add_argument("--every", type=int, default=1, help="ask only every Nth question")
    command.set_defaults(measure=recall)
    command = commands.add_parser("speed")
    command.add_argument("--text", type=Path, required=True)
    command.add_argument("--notes", type=int, nargs="+", default=[1000, 10_000])
    command.set_defaults(measure=speed)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        home = args.keep or Path(temporary)
        home.mkdir(parents=True, exist_ok=True)
        args.measure(args, home)


if __name__ == "__main__":
    main()
