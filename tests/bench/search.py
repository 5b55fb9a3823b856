"""Measures the recall of `ctx query` on public sets.

    search.py CTX MODEL --locomo DIR --codenn DIR

--locomo holds the conversations of snap-research/locomo (Maharana et al., 2024; CC BY-NC 4.0) as JSON files.
--codenn is data/stackoverflow of sriniiyer/codenn (Iyer et al., 2016).
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

POSTS = 1500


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
    parser.add_argument("--locomo", type=Path, required=True)
    parser.add_argument("--codenn", type=Path, required=True)
    parser.add_argument("--every", type=int, default=1, help="ask only every Nth question")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        home = args.keep or Path(temporary)
        home.mkdir(parents=True, exist_ok=True)
        recall(args, home)


if __name__ == "__main__":
    main()
