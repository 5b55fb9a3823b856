"""Fits the weights of the measure of closeness, and prints them as they stand in the source. Needs numpy and scipy.

    closeness.py BIN MODEL WORK CASES NOTES PLANS CLONES TRANSCRIPTS...

BIN also holds `examples/signs`, from `cargo build --examples`. PLANS is the model-written set of failures and plan
steps that learn.py measures with. CLONES holds the repositories: `django__django`, and one named as each folder of
TRANSCRIPTS. The other arguments are those of recall_sets.py and recall.py. Only the halves for tuning are read. The
signs are kept in WORK/signs.json; delete it when they change.
"""

import argparse
import json
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Any

import recall_sets
from recall import Home, Json, Source, imported, journals_of, labelled_sets, shown_path
from recall_sets import PROJECT, TESTBED, Case

RIDGE, FILE_RIDGE = 0.03, 0.1
SET_BY_HAND = ("in_hand", "same_branch", "superseded")
# A sign keeps its sense, whatever a sample says. All that are not named here count for a hit.
AGAINST = ("place", "lone_word", "crowd", "short", "long", "behind", "gone")
EITHER_WAY = ("base",)
# These are labelled by shared files, which says nothing of whether two tasks are about one matter.
BY_FILES = ("task", "past", "replayed")
# Only those sets have many conversations, so this was chosen by their right and wrong recalls.
TALK_CROWD = -0.7
# Few of the past tasks were fixed before this, so the code of that day gives none away.
BEFORE_THE_PAST = "2019-05-01"
# A new project has only a few notes.
PARTS = (slice(0, 40), slice(0, 3), slice(10, 14), slice(20, 22))
# The hits after these many count for less, since they are seldom shown.
LEADING, LATER = 2, 0.4
# A wordy prompt is padded with words on another matter, so it is harder than a real one.
WORDY = 0.25
# The paraphrases were written to avoid shared words, so they cannot tell what those add to meaning.
WORDS_BESIDE_MEANING = 4.0
# Callers take the closest of many texts, so only the few closest are fitted to.
CLOSEST = 4
QUOTED_WORDS, WORDY_BYTES = 12, 400
Example = tuple[dict[str, float], bool, float]


def weigh(home: Home, cases: Sequence[Json]) -> Iterator[Json]:
    """Each case with its hits, with the model and without."""
    lines = "".join(json.dumps(case) + "\n" for case in cases)
    for has_model in (True, False):
        env = {key: value for key, value in home.env.items() if has_model or key != "CTX_MODEL_DIR"}
        command = [str(home.bin / "examples/signs")]
        ran = subprocess.run(
            command, cwd=home.repo, env=env, input=lines, stdout=subprocess.PIPE, text=True, check=True
        )
        for case, line in zip(cases, ran.stdout.splitlines()):
            yield case | {"set": home.repo.parent.name, "model": has_model, "hits": json.loads(line)}


def weigh_in(source: Source, cases: Sequence[Case]) -> Iterator[Json]:
    """Each case in the code as it was, and again in an empty worktree."""
    for began, together in groupby(cases, lambda case: case.began):
        source.as_of(*began or (BEFORE_THE_PAST, ""))
        yield from (row | {"code": True} for row in weigh(source.home, [asdict(case) for case in together]))
    source.clear()
    yield from weigh(source.home, [asdict(case) for case in cases])


def past_tasks(home: Home) -> Iterator[Case]:
    """Each past task among the others, and every third one's first line among them all."""
    journals = journals_of(home)
    fixed = {
        j.path.stem: {path for path in j.edits() if path.startswith("testbed/django/")} for j in journals
    }
    for number, journal in enumerate(journals):
        name, task = journal.path.stem, journal.events[0]["text"].partition("problem_statement: ")[2]
        right = [other for other, paths in fixed.items() if paths & fixed[name]]
        if task and right:
            yield Case(task, [other for other in right if other != name], "past", name, sorted(fixed[name]))
            if number % 3 == 0:
                yield Case(task.splitlines()[0], right, "again")


def quoted(texts: dict[str, list[str]]) -> list[Json]:
    """Words from the middle of each note or conversation, so that more than its opening can bring it up."""
    cases = []
    for name, lines in sorted(texts.items()):
        long = [line.split() for line in lines if len(line.split()) >= QUOTED_WORDS]
        if len(long) > 1:
            cases.append(asdict(Case(" ".join(long[len(long) // 2][:QUOTED_WORDS]), [name], "quoted")))
    return cases


def replayed(args: argparse.Namespace) -> Iterator[Json]:
    home, journals = imported(args)
    asked = {j.path.stem: [e["text"] for e in j.events if e["type"] == "request"] for j in journals}
    source = Source(home, args.clones / args.transcripts.name)
    yield from weigh(home, quoted(asked))
    for journal in reversed(journals):
        home.env["CTX_NOW"] = start = journal.events[0]["at"]
        for later in (other for other in journals if other.events[-1]["at"] >= start):
            later.path.unlink(missing_ok=True)
        right = [other.path.stem for other in journals if other.edits() & journal.edits()]
        prompts = [prompt for prompt in asked[journal.path.stem] if len(prompt.split()) > 5]
        if journal.edits():
            home.run("ctx", "index")
            files = sorted(journal.edits())
            yield from weigh_in(
                source, [Case(p, right, "replayed", files=files, began=(start, "")) for p in prompts[:2]]
            )


def pairs(home: Home, plans: Path) -> Iterator[Json]:
    """Each prompt beside the goal of each note, and each step of a plan beside each failure and rule."""
    written = recall_sets.made_up_projects("tune")["clinic"]
    goals = {f"{n['title']}: {n['goal']}": [n["plain"], *n["paraphrases"]] for n in written["notes"]}
    steps = json.loads(plans.read_text())["tune"]
    taboos = {t["text"]: t.get("repeats") or t["breaks"] for t in steps["failures"] + steps["rules"]}
    for texts, others in (
        (goals, [other["prompt"] for other in written["negatives"]]),
        (taboos, steps["harmless"] + [failure["near"] for failure in steps["failures"]]),
    ):
        cases = [Case(prompt, [text], "pair") for text, prompts in texts.items() for prompt in prompts]
        cases += [Case(prompt, [], "pair") for prompt in others]
        for row in weigh(home, [asdict(case) | {"texts": list(texts)} for case in cases]):
            hits = [hit | {"id": text, "kind": "text"} for hit, text in zip(row["hits"], row.pop("texts"))]
            hits.sort(key=lambda hit: -hit["signs"]["meaning"] - hit["signs"]["words"])
            yield row | {"hits": hits[:CLOSEST]}


def gather(args: argparse.Namespace) -> Iterator[Json]:
    args.split, args.template = "tune", False
    home, cases = next(recall_sets.tasks(args))
    yield from weigh_in(Source(home, args.clones / PROJECT, TESTBED), [*cases, *past_tasks(home)])
    for args.spoken in (False, True):
        for part in PARTS:
            for home, cases in recall_sets.notes(args, part):
                if part != PARTS[0]:
                    cases = [case for number, case in enumerate(cases) if case.right or number % 3 == 0]
                yield from weigh(home, [asdict(case) for case in cases])
    yield from pairs(home, args.plans)
    strangers = []
    for project in args.projects:
        args.transcripts = project
        for journal in imported(args)[1]:
            strangers += [
                e["text"] for e in journal.events if e["type"] == "request" and len(e["text"]) > 60
            ][:1]
        yield from replayed(args)
    for home, lines in labelled_sets(args, "tuning"):
        # Real prompts are longer than written ones, and no note of another project bears on them.
        yield from weigh(home, [asdict(Case(prompt, [], "stranger")) for prompt in strangers])
        labels = [line.split(" | ") for line in lines.strip().splitlines()]
        plain = [
            {"prompt": rest[0], "wanted": wanted, "kind": "labelled"}
            for wanted, *rest in labels
            if not rest[1:]
        ]
        # A prompt that goes on after it has named its matter is still about it.
        wordy = [
            case | {"prompt": f"{case['prompt']}. {more[:WORDY_BYTES]}", "kind": "wordy"}
            for case, more in zip(plain, strangers)
        ]
        rows = list(weigh(home, plain + wordy))
        paths = {name: shown_path(home, name) for name in {hit["id"] for row in rows for hit in row["hits"]}}
        yield from weigh(
            home, quoted({name: Path(path).read_text().splitlines() for name, path in paths.items()})
        )
        for row in rows:
            parts = [] if row["wanted"] == "-" else row["wanted"].split(",")
            yield row | {
                "right": [name for name, path in paths.items() if any(part in path for part in parts)]
            }


def count(row: Json, place: int) -> float:
    return (1.0 if place < LEADING or row["kind"] == "pair" else LATER) * (
        WORDY if row["kind"] == "wordy" else 1.0
    )


def examples(rows: Sequence[Json], of_texts: bool, has_model: bool) -> list[Example]:
    return [
        (hit["signs"], hit["id"] in row["right"], count(row, place))
        for row in rows
        for place, hit in enumerate(sorted(row["hits"], key=lambda hit: hit["signs"].get("place", 0)))
        if row["model"] == has_model
        and of_texts == (hit["kind"] == "text")
        and row["kind"] not in BY_FILES
        and not row.get("code")
        # Nobody has judged the other hits of a quotation.
        and (row["kind"] != "quoted" or hit["id"] in row["right"])
    ]


def file_examples(rows: Sequence[Json], has_model: bool, has_code: bool) -> list[Example]:
    return [
        (signs, path in row["files"], 1.0)
        for row in rows
        if row["kind"] in BY_FILES and row["model"] == has_model and row.get("code", False) == has_code
        for path, signs in {
            file["path"]: file["signs"] for hit in row["hits"] for file in hit["files"]
        }.items()
    ]


def fit(given: Sequence[Example], fixed: dict[str, float], ridge: float = RIDGE) -> dict[str, float]:
    """A logistic regression."""
    import numpy as np  # type: ignore[import-not-found, unused-ignore]
    from scipy.optimize import minimize  # type: ignore[import-not-found, import-untyped, unused-ignore]

    names = [name for name in given[0][0] if name not in SET_BY_HAND]
    signs = np.array([[row[name] for name in names] for row, _, _ in given])
    truth, counts = (np.array([float(example[column]) for example in given]) for column in (1, 2))  # type: ignore[arg-type]

    def loss(trial: Any) -> tuple[float, Any]:
        odds = signs @ trial
        value = counts @ (np.logaddexp(0, odds) - truth * odds) + ridge * trial @ trial / 2
        return value, signs.T @ (counts * (1 / (1 + np.exp(-odds)) - truth)) + ridge * trial

    def bounds(name: str) -> tuple[float | None, float | None]:
        if name in fixed:
            return fixed[name], fixed[name]
        return (None, None) if name in EITHER_WAY else (None, 0) if name in AGAINST else (0, None)

    fitted = minimize(
        loss, np.zeros(len(names)), jac=True, bounds=[bounds(n) for n in names], method="L-BFGS-B"
    )
    return {name: round(float(weight), 2) + 0.0 for name, weight in zip(names, fitted.x)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("bin", "model", "work", "cases", "notes", "plans", "clones"):
        parser.add_argument(name, type=Path)
    parser.add_argument("projects", type=Path, nargs="+", metavar="TRANSCRIPTS")
    args = parser.parse_args()
    kept = args.work / "signs.json"
    if not kept.exists():
        kept.write_text(json.dumps(list(gather(args))))
    rows = json.loads(kept.read_text())
    matter = [
        fit(examples(rows, False, has_model), {"talk_crowd": TALK_CROWD}) for has_model in (True, False)
    ]
    files = [
        fit(file_examples(rows, has_model, has_code), {}, FILE_RIDGE)
        for has_code in (True, False)
        for has_model in (True, False)
    ]
    for title, columns in (("Signs", matter), ("FileSigns", files)):
        print(title)
        for name in columns[0]:
            print(f"    {name} = {[column[name] for column in columns]},")
    print("WITH_MEANING", fit(examples(rows, True, True), {"words": WORDS_BESIDE_MEANING}))
    print("BY_WORDS", fit(examples(rows, True, False), {}))


if __name__ == "__main__":
    main()
