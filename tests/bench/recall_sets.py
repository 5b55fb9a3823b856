"""Measures recall at a conversation's first prompt, on two labelled sets.

    recall_sets.py BIN MODEL WORK tasks CASES [--split tune|held] [--template] [--source CLONE]
    recall_sets.py BIN MODEL WORK notes [--split tune|held] [--spoken]

CASES is the `cases` folder of jiayuanz3/SWEContextBench, of which Django's are read.
A past conversation is right for a task if it edited a file of the task's real fix. --template words each task as the
past prompts were worded. CLONE is Django's repository, from which the worktree is laid out as it was before each
task; else it is empty.
`notes` uses the projects of recall_notes.json, which models wrote with no sight of ctx, as handoffs or, with --spoken,
as conversations. Only `tune` takes part in fitting.
"""

import argparse
import json
import re
import shutil
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from recall import Chat, Home, Json, Source, journals_of, ratio

PROJECT = "django__django"
# The past conversations cloned their project into this folder.
TESTBED = "testbed/"
ROLES = ("done", "decision", "failed", "next")
WRITTEN, ASKED = "2027-01-01T12:00:00Z", "2027-01-15T12:00:00Z"
TEMPLATE = """Fix this bug to solve the issue based on manual.yaml:
  instance_id: {instance_id}
  repo: {repo}
  base_commit: {base_commit}
  problem_statement: {problem_statement}"""


@dataclass
class Case:
    prompt: str
    right: list[str]
    kind: str
    conversation: str = "new"
    # The files in which the work lay, where that is known, and the time and commit at which it began.
    files: list[str] = field(default_factory=list)
    began: tuple[str, str] | None = None


def ask(home: Home, case: Case) -> Json:
    chat = Chat(home)
    chat.prompt(case.prompt)
    verdict = chat.verdict()
    chat.erase()
    return asdict(case) | {"verdict": verdict}


def tasks(args: argparse.Namespace) -> Iterator[tuple[Home, list[Case]]]:
    def fill(home: Home) -> None:
        past = home.repo.parent / "past"
        past.mkdir(exist_ok=True)
        for path in args.cases.glob("*Past Experience/*.jsonl"):
            if PROJECT.encode() in path.read_bytes():
                shutil.copy(path, past)
        home.run("ctx", "import", "--here", str(past))

    home, cases = Home(args, PROJECT, fill), []
    edited = {journal.path.stem: journal.edits() for journal in journals_of(home)}
    for name, path in sorted({path.name: path for path in args.cases.glob(f"*/{PROJECT}-*.json")}.items()):
        if args.split in (None, ["tune", "held"][zlib.crc32(name.encode()) % 2]):
            task = json.loads(path.read_text())
            fixed = tuple(re.findall(r"^diff --git a(/\S+)", task["patch"], re.MULTILINE))
            right = [past for past, paths in edited.items() if any(f"/{p}".endswith(fixed) for p in paths)]
            prompt = TEMPLATE.format(**task) if args.template else task["problem_statement"]
            files, began = [TESTBED + path[1:] for path in fixed], (task["created_at"], task["base_commit"])
            cases.append(Case(prompt, right, "task", files=files, began=began))
    yield home, cases


def made_up_projects(split: str) -> dict[str, Json]:
    return dict(json.loads((Path(__file__).parent / "recall_notes.json").read_text())[split])


def notes(args: argparse.Namespace, part: slice = slice(0, 40)) -> Iterator[tuple[Home, list[Case]]]:
    for project, written in made_up_projects(args.split or "tune").items():
        yield notes_of(args, project, written, part)


def notes_of(args: argparse.Namespace, project: str, written: Json, part: slice) -> tuple[Home, list[Case]]:
    def save(home: Home, note: Json) -> str:
        flags = [f"--{key}={note[key]}" for key in ("title", "goal")]
        flags += [f"--{key}={text}" for key in ROLES for text in note[key]]
        return str(json.loads(home.run("ctx", "handoff", "create", "--private", "--json", *flags))["id"])

    def talk(home: Home, note: Json) -> str:
        chat = Chat(home)
        chat.prompt(f"{note['title']}. {note['goal']}")
        for path in note["files"]:
            chat.edit(path)
        chat.reply(" ".join(f"{text}." for key in ROLES for text in note[key]))
        return next(path.stem for path in chat.files() - chat.before if path.suffix == ".jsonl")

    def fill(home: Home) -> None:
        home.env["CTX_NOW"] = WRITTEN
        home.run("ctx", "project", "add", ".")
        home.run("ctx", "index")
        ids = [(talk if args.spoken else save)(home, note) for note in written["notes"][part]]
        (home.store / "ids.json").write_text(json.dumps(ids))

    home = Home(args, f"{'spoken' if args.spoken else 'notes'}-{project}-{part.start}-{part.stop}", fill)
    home.env["CTX_NOW"] = ASKED
    cases = [Case(other["prompt"], [], "negative") for other in written["negatives"]]
    for note, name in zip(written["notes"][part], json.loads((home.store / "ids.json").read_text())):
        cases.append(Case(note["plain"], [name], "plain"))
        cases += [Case(prompt, [name], "paraphrase") for prompt in note["paraphrases"]]
    return home, cases


def report(rows: list[Json]) -> None:
    def is_right(row: Json) -> bool:
        return any(name in row["right"] for name in row["verdict"]["ids"])

    for kind in sorted({row["kind"] for row in rows if row["right"]}):
        wanted = [row for row in rows if row["kind"] == kind and row["right"]]
        print(f"{kind}: brings a right one for", ratio(sum(map(is_right, wanted)), len(wanted)))
    spoken = [row for row in rows if row["verdict"]["tokens"]]
    right, leading = (
        sum(map(is_right, spoken)),
        sum(row["verdict"]["ids"][0] in row["right"] for row in spoken),
    )
    print(f"right when it speaks: {ratio(right, len(spoken))}; leads with it: {ratio(leading, len(spoken))}")
    print("prompts with a wrong injection:", ratio(len(spoken) - right, len(rows)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("bin", "model", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--dump", type=Path, help="write each prompt's verdict as JSON")
    modes = parser.add_subparsers(required=True)
    for run in (tasks, notes):
        mode = modes.add_parser(run.__name__)
        mode.set_defaults(run=run)
        mode.add_argument("--split", choices=["tune", "held"])
    modes.choices["tasks"].add_argument("cases", type=Path)
    modes.choices["tasks"].add_argument("--template", action="store_true")
    modes.choices["tasks"].add_argument("--source", type=Path)
    parser.set_defaults(source=None)
    modes.choices["notes"].add_argument("--spoken", action="store_true")
    args = parser.parse_args()
    rows = []
    for home, cases in args.run(args):
        source = Source(home, args.source, TESTBED)
        for case in cases:
            if case.began:
                source.as_of(*case.began)
            rows.append(ask(home, case))
    if args.dump:
        args.dump.write_text(json.dumps(rows))
    report(rows)


if __name__ == "__main__":
    main()
