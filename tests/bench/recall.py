"""Measures what the prompt hook brings up unasked, and how long it takes.

    recall.py BIN MODEL WORK replay TRANSCRIPTS [--source CLONE]
    recall.py BIN MODEL WORK labelled NOTES [--split held-out]
    recall.py BIN MODEL WORK speed TRANSCRIPTS TEXT [--notes 10000]

BIN holds ctx and its hooks. WORK keeps the indexed stores between runs, so that each is embedded once.
TRANSCRIPTS holds the conversations of one project, such as those of entireio/cli or entireio/git-sync.
CLONE is that project's repository, from which the edited files are laid out as they were; else the worktree is empty.
NOTES holds clones of DaveCBeck/thala, joemcmahon/backit and EveryInc/compound-engineering-plugin.
TEXT is any folder of Markdown. The floor is the sqlite3 command answering a two-word FTS5 top-5 query.
"""

import argparse
import io
import json
import os
import re
import resource
import shutil
import sqlite3
import statistics
import subprocess
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from speed import made_up_notes

Json = dict[str, Any]
NOTE_ENDINGS = (".md", ".yaml", ".yml", ".jsonl", ".toml")
NOTE_FOLDERS = {
    "thala": ["docs/solutions"],
    "compound-engineering-plugin": ["docs/solutions"],
    "backit": ["thoughts", "docs/plans", "docs/superpowers"],
}


class Home:
    """A throw-away home with one repository. `fill` runs once; each run then starts from what it left."""

    def __init__(self, args: argparse.Namespace, name: str, fill: Callable[["Home"], None]) -> None:
        self.bin: Path = args.bin.resolve()
        home = args.work.resolve() / name
        self.repo, self.store, kept = home / "repo", home / "store", home / "kept"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(home), "CTX_HOME": str(self.store)}
        self.env |= {"CTX_MODEL_DIR": str(args.model.resolve()), "CTX_OFFLINE": "1"}
        shutil.rmtree(self.store, ignore_errors=True)
        if kept.exists():
            shutil.copytree(kept, self.store)
        else:
            self.repo.mkdir(parents=True, exist_ok=True)
            self.store.mkdir()
            (self.store / "config.toml").write_text("catch_up = false\n")
            subprocess.run(["git", "init", "-q", "-b", "main"], cwd=self.repo, env=self.env, check=True)
            fill(self)
        self.run("ctx", "index")
        if not kept.exists():
            shutil.copytree(self.store, kept)

    @property
    def project(self) -> Path:
        return Path(self.store, "projects", next((self.store / "cache/projects").iterdir()).name)

    def run(self, program: str, *args: str, stdin: str = "") -> str:
        command = [str(self.bin / program), *args]
        ran = subprocess.run(
            command, cwd=self.repo, env=self.env, input=stdin.encode(), check=True, capture_output=True
        )
        return ran.stdout.decode()


class Chat:
    """A conversation through the real hooks, which leaves no trace."""

    def __init__(self, home: Home) -> None:
        self.home, self.session = home, str(uuid.uuid4())
        # With no thread to offer, whatever reaches the model is recall's own doing.
        shutil.rmtree(home.project / "recent", ignore_errors=True)
        self.before = self.files()

    def files(self) -> set[Path]:
        folders = [self.home.project / name for name in ("journals", "threads", "ledgers")]
        return {path for folder in [*folders, self.home.store / "conversations"] for path in folder.glob("*")}

    def hook(self, program: str, **fields: object) -> str:
        payload = {"session_id": self.session, "cwd": str(self.home.repo), "prompt_id": str(uuid.uuid4())}
        return self.home.run(program, stdin=json.dumps(payload | fields))

    def prompt(self, text: str) -> None:
        self.hook("ctx-prompt-submit", hook_event_name="UserPromptSubmit", prompt=text)

    def reply(self, text: str) -> None:
        self.hook("ctx-stop", hook_event_name="Stop", last_assistant_message=text)

    def edit(self, path: str) -> None:
        tool = {"tool_name": "Write", "tool_input": {"file_path": str(self.home.repo / path)}}
        self.hook("ctx-post-write", hook_event_name="PostToolUse", tool_use_id=str(uuid.uuid4()), **tool)

    def verdict(self) -> Json:
        """What `ctx why` would tell, without the cost of starting it."""
        (log,) = (self.home.project / "recent").iterdir()
        state = self.home.store / "conversations" / log.read_text().split()[0] / "state.json"
        told = json.loads(state.read_text())["told"]
        verdict: Json = told.get("recall", {}).get("last") or {"reason": "machine", "tokens": 0, "ids": []}
        return verdict

    def erase(self) -> None:
        for path in self.files() - self.before:
            shutil.rmtree(path) if path.is_dir() else path.unlink()


@dataclass
class Journal:
    path: Path
    header: Json
    events: list[Json]

    def edits(self, start: int = 0) -> set[str]:
        paths = (event["path"] for event in self.events[start:] if event["type"] == "edit")
        return {path for path in paths if not path.startswith("/")}

    def text(self) -> str:
        kinds = ("request", "reply", "plan", "summary")
        return "\n".join(event["text"] for event in self.events if event["type"] in kinds)


def imported(args: argparse.Namespace) -> tuple[Home, list[Journal]]:
    def fill(home: Home) -> None:
        home.run("ctx", "import", "--here", str(args.transcripts.resolve()))

    home = Home(args, args.transcripts.name, fill)
    return home, journals_of(home)


def journals_of(home: Home) -> list[Journal]:
    journals = []
    for path in (home.project / "journals").glob("*.jsonl"):
        header, *events = (json.loads(line) for line in path.read_bytes().splitlines())
        if events:
            journals.append(Journal(path, header, sorted(events, key=lambda event: event["at"])))
    return sorted(journals, key=lambda journal: journal.events[0]["at"])


class Source:
    """Lays out the code that the conversations edited, as a repository had it. Without one, the worktree is empty."""

    def __init__(self, home: Home, clone: Path | None, folder: str = "") -> None:
        self.home, self.clone, self.folder = home, clone, folder
        edited = {path for journal in journals_of(home) for path in journal.edits()}
        # Notes would be recalled themselves.
        self.paths = sorted(
            p for p in edited if p.startswith(folder) and not p.endswith(NOTE_ENDINGS) and ".." not in p
        )
        self.clear()

    def git(self, *args: str, stdin: str = "") -> bytes:
        command = ["git", "-C", str(self.clone), *args]
        return subprocess.run(command, input=stdin.encode(), capture_output=True, check=False).stdout

    def clear(self) -> None:
        for path in self.paths:
            (self.home.repo / path).unlink(missing_ok=True)

    def as_of(self, time: str, commit: str = "") -> None:
        """At the commit if the repository has it, else at its last one before that time."""
        self.clear()
        if not self.clone:
            return
        found = self.git("rev-parse", "-q", "--verify", f"{commit}^{{commit}}")
        found = found or self.git("rev-list", "-1", "--first-parent", f"--before={time}", "HEAD")
        wanted = "".join(
            f"{found.decode().strip() or 'none'}:{p.removeprefix(self.folder)}\n" for p in self.paths
        )
        output = io.BytesIO(self.git("cat-file", "--batch=%(objectsize)", stdin=wanted))
        for path in self.paths:
            size = output.readline().strip()
            if size.isdigit():
                (self.home.repo / path).parent.mkdir(parents=True, exist_ok=True)
                (self.home.repo / path).write_bytes(output.read(int(size) + 1)[:-1])


def play(chat: Chat, journal: Journal, prompt: Callable[[str], None]) -> Iterator[int]:
    """Yields the place of each request once the hook has seen it."""
    edited = set()
    for place, event in enumerate(journal.events):
        if event["type"] == "edit" and event["path"] not in edited:
            edited.add(event["path"])
            chat.edit(event["path"])
        elif event["type"] == "request":
            prompt(event["text"])
            yield place
        elif event["type"] == "reply":
            chat.reply(event["text"])
        elif event["type"] == "plan":
            chat.prompt(f"Implement the following plan:\n{event['text']}")


def replay(args: argparse.Namespace) -> None:
    """Goes from the last conversation to the first, deleting all that had not ended when each began."""
    home, journals = imported(args)
    source = Source(home, args.source)
    words = sqlite3.connect(":memory:")
    words.execute("CREATE VIRTUAL TABLE notes USING fts5(id UNINDEXED, text, tokenize=porter)")
    words.executemany("INSERT INTO notes VALUES (?, ?)", [(j.path.stem, j.text()) for j in journals])
    earlier, rows = {journal.path.stem: journal for journal in journals}, []
    for journal in reversed(journals):
        for name in [name for name, j in earlier.items() if j.events[-1]["at"] >= journal.events[0]["at"]]:
            earlier.pop(name).path.unlink()
            words.execute("DELETE FROM notes WHERE id = ?", [name])
        home.env["CTX_NOW"] = journal.events[0]["at"]
        source.as_of(journal.events[0]["at"])
        (home.repo / ".git/HEAD").write_text(f"ref: refs/heads/{journal.header['branch'] or 'main'}\n")
        home.run("ctx", "index")
        chat = Chat(home)
        for number, place in enumerate(play(chat, journal, chat.prompt)):
            text, following, verdict = journal.events[place]["text"], journal.edits(place), chat.verdict()
            query = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", text)[:64]) or '""'
            sql = "SELECT id FROM notes WHERE notes MATCH ? ORDER BY bm25(notes) LIMIT 1"
            top = words.execute(sql, [query]).fetchone()
            sharing = [name for name, other in earlier.items() if other.edits() & following]
            notes = [name for name in verdict["ids"] if name in earlier]
            row = {"prompt": text, "later": number > 0, "edits": bool(following), "sharing": sharing}
            rows.append(
                row | {"verdict": verdict, "note": notes[0] if notes else None, "top": top and top[0]}
            )
        chat.erase()
    if args.dump:
        args.dump.write_text(json.dumps(rows))
    report_replay(rows, len(journals))


def report_replay(rows: list[Json], conversations: int) -> None:
    spoken = [row for row in rows if row["verdict"]["tokens"]]
    print(f"{conversations} conversations, {len(rows)} prompts")
    for name, later in (("first", False), ("later", True)):
        count = sum(row["later"] == later for row in rows)
        print(f"speaks on {name} prompts: {ratio(sum(row['later'] == later for row in spoken), count)}")
    tokens = [row["verdict"]["tokens"] for row in spoken]
    print(
        f"tokens: {sum(tokens) / conversations:.0f} a conversation, at most {max(tokens, default=0)} at once"
    )
    for name, key in (("ctx", "note"), ("top BM25 hit", "top")):
        judged = [row for row in rows if row[key] and row["edits"]]
        shares = ratio(sum(row[key] in row["sharing"] for row in judged), len(judged))
        print(f"{name}: shares an edited file with the work that follows: {shares}")
    print("reasons:", dict(Counter(row["verdict"]["reason"] for row in rows).most_common()))


def labelled_sets(args: argparse.Namespace, wanted: str) -> Iterator[tuple[Home, str]]:
    text = (Path(__file__).parent / "recall_prompts.txt").read_text()
    for name, split, lines in re.findall(r"^\[(\S+) (\S+)\]\n([^[]*)", text, re.MULTILINE):

        def fill(home: Home, name: str = name) -> None:
            for folder in NOTE_FOLDERS[name]:
                shutil.copytree(args.notes / name / folder, home.repo / folder)

        if split == wanted:
            yield Home(args, name, fill), lines


def labelled(args: argparse.Namespace) -> None:
    rows: list[Json] = []
    for home, lines in labelled_sets(args, args.split):
        for wanted, *prompts in (line.split(" | ") for line in lines.strip().splitlines()):
            chat = Chat(home)
            for prompt in prompts:
                chat.prompt(prompt)
            verdict = chat.verdict()
            chat.erase()
            shown = (shown_path(home, name) for name in verdict["ids"])
            path = next(filter(None, shown), "")
            is_right = wanted != "-" and any(part in path for part in wanted.split(","))
            row = {"prompts": prompts, "wanted": wanted, "path": path, "right": is_right, "verdict": verdict}
            rows.append(row)
    if args.dump:
        args.dump.write_text(json.dumps(rows))
    right = sum(row["right"] for row in rows)
    print(f"{len(rows)} prompts")
    print("injections that lead with a relevant note:", ratio(right, sum(bool(row["path"]) for row in rows)))
    print("prompts with history that get it:", ratio(right, sum(row["wanted"] != "-" for row in rows)))


def shown_path(home: Home, name: str) -> str:
    """Empty for an id that stands for no note or item."""
    try:
        return str(json.loads(home.run("ctx", "show", "--json", name))["path"])
    except subprocess.CalledProcessError:
        return ""


def speed(args: argparse.Namespace) -> None:
    notes = made_up_notes(args.text, args.notes)

    def fill(home: Home) -> None:
        for name, text in notes.items():
            (home.repo / name).parent.mkdir(parents=True, exist_ok=True)
            (home.repo / name).write_text(text)

    home, floor = Home(args, f"notes-{args.notes}", fill), args.work / f"floor-{args.notes}.db"
    if not floor.exists():
        with sqlite3.connect(floor) as database:
            database.execute("CREATE VIRTUAL TABLE notes USING fts5(text, tokenize=porter)")
            database.executemany("INSERT INTO notes VALUES (?)", zip(notes.values()))
    sql = "SELECT rowid FROM notes WHERE notes MATCH 'login OR timeout' ORDER BY bm25(notes) LIMIT 5"
    times: dict[str, list[tuple[float, float]]] = {"floor": [], "all prompts": [], "embedded": []}
    for journal in imported(args)[1][:: args.every]:
        chat = Chat(home)

        def prompt(text: str, chat: Chat = chat) -> None:
            command = ["sqlite3", "-init", os.devnull, str(floor), sql]
            times["floor"].append(timed(lambda: subprocess.run(command, check=True, capture_output=True)))
            times["all prompts"].append(timed(lambda: chat.prompt(text)))

        chat.hook("ctx-session-start", hook_event_name="SessionStart", source="startup")
        for _ in play(chat, journal, prompt):
            if chat.verdict().get("embedded"):
                times["embedded"].append(times["all prompts"][-1])
        chat.erase()
    medians = {name: [statistics.median(column) for column in zip(*pairs)] for name, pairs in times.items()}
    for name, (wall, cpu) in medians.items():
        ratios = f"{wall / medians['floor'][0]:.2f} and {cpu / medians['floor'][1]:.2f} times the floor"
        print(f"{name} ({len(times[name])}): {wall:.1f} ms wall, {cpu:.1f} ms CPU; {ratios}")


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Wall and CPU milliseconds."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    work()
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall * 1e3, (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1e3


def ratio(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / max(whole, 1):.0%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("bin", "model", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--dump", type=Path, help="write each prompt's verdict as JSON")
    modes = parser.add_subparsers(required=True)
    for run, folders in ((replay, ["transcripts"]), (labelled, ["notes"]), (speed, ["transcripts", "text"])):
        mode = modes.add_parser(run.__name__)
        mode.set_defaults(run=run)
        for name in folders:
            mode.add_argument(name, type=Path)
    modes.choices["replay"].add_argument("--source", type=Path)
    modes.choices["labelled"].add_argument("--split", choices=["tuning", "held-out"], default="tuning")
    modes.choices["speed"].add_argument("--notes", type=int, default=10_000)
    modes.choices["speed"].add_argument("--every", type=int, default=4, help="play every Nth conversation")
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
