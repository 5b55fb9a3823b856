"""Fits the weights of the measure of closeness, and prints them as they stand in the source. Needs numpy and scipy.

    closeness.py BIN MODEL WORK CASES NOTES PLANS TRANSCRIPTS...

BIN also holds `examples/signs`, from `cargo build --examples`. PLANS is the model-written set of failures and plan
steps that learn.py measures with. The other arguments are those of recall_sets.py and recall.py.
 Only the halves for tuning are read. The signs are kept in WORK/signs.json; delete it when they change.
"""

import argparse
import json
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import recall_sets
from recall import Home, Json, imported, journals_of, labelled_sets, shown_path
from recall_sets import Case

RIDGE = 0.03
SET_BY_HAND = ("same_files", "same_branch", "superseded")
# A sign keeps its sense, whatever a sample says. All that are not named here count for a hit.
AGAINST = ("place", "lone_word", "crowd", "short", "long")
EITHER_WAY = ("base",)
# The notes of one set have one age and name no files, so these would only tell the sets apart.
CONVERSATIONS_ONLY = ("recent", "file_named", "file_words", "file_backed", "file_peers")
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
            yield Case(task, [other for other in right if other != name], "past", name)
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
    yield from weigh(home, quoted(asked))
    for journal in reversed(journals):
        home.env["CTX_NOW"] = start = journal.events[0]["at"]
        for later in (other for other in journals if other.events[-1]["at"] >= start):
            later.path.unlink(missing_ok=True)
        right = [other.path.stem for other in journals if other.edits() & journal.edits()]
        prompts = [prompt for prompt in asked[journal.path.stem] if len(prompt.split()) > 5]
        if journal.edits():
            home.run("ctx", "index")
            yield from weigh(home, [asdict(Case(prompt, right, "replayed")) for prompt in prompts[:2]])


def pairs(home: Home, plans: Path) -> Iterator[Json]:
    """Each prompt beside the goal of each note, and each step of a plan beside each failure and rule."""
    written = json.loads((Path(__file__).parent / "recall_notes.json").read_text())["tune"]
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
    home, cases = recall_sets.tasks(args)
    yield from weigh(home, [asdict(case) for case in [*cases, *past_tasks(home)]])
    for args.spoken in (False, True):
        for part in PARTS:
            home, cases = recall_sets.notes(args, part)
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


def examples(rows: Sequence[Json], kind: str, has_model: bool) -> list[Example]:
    return [
        (hit["signs"], hit["id"] in row["right"], count(row, place))
        for row in rows
        for place, hit in enumerate(sorted(row["hits"], key=lambda hit: hit["signs"].get("place", 0)))
        if row["model"] == has_model
        and kind == (hit["kind"] if hit["kind"] in ("text", "session") else "note")
        # Nobody has judged the other hits of a quotation.
        and (row["kind"] != "quoted" or hit["id"] in row["right"])
    ]


def fit(given: Sequence[Example], fixed: dict[str, float]) -> dict[str, float]:
    """A logistic regression."""
    import numpy as np  # type: ignore[import-not-found, unused-ignore]
    from scipy.optimize import minimize  # type: ignore[import-not-found, import-untyped, unused-ignore]

    names = [name for name in given[0][0] if name not in SET_BY_HAND]
    signs = np.array([[row[name] for name in names] for row, _, _ in given])
    truth, counts = (np.array([float(example[column]) for example in given]) for column in (1, 2))  # type: ignore[arg-type]

    def loss(trial: Any) -> tuple[float, Any]:
        odds = signs @ trial
        value = counts @ (np.logaddexp(0, odds) - truth * odds) + RIDGE * trial @ trial / 2
        return value, signs.T @ (counts * (1 / (1 + np.exp(-odds)) - truth)) + RIDGE * trial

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
    for name in ("bin", "model", "work", "cases", "notes", "plans"):
        parser.add_argument(name, type=Path)
    parser.add_argument("projects", type=Path, nargs="+", metavar="TRANSCRIPTS")
    args = parser.parse_args()
    kept = args.work / "signs.json"
    if not kept.exists():
        kept.write_text(json.dumps(list(gather(args))))
    rows = json.loads(kept.read_text())
    columns = [
        fit(examples(rows, kind, has_model), dict.fromkeys(unused, 0.0))
        for kind, unused in (("note", CONVERSATIONS_ONLY), ("session", ()))
        for has_model in (True, False)
    ]
    for name in columns[0]:
        print(f"    {name} = {[column[name] for column in columns]},")
    print("WITH_MEANING", fit(examples(rows, "text", True), {"words": WORDS_BESIDE_MEANING}))
    print("BY_WORDS", fit(examples(rows, "text", False), {}))


if __name__ == "__main__":
    main()
