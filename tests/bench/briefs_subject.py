"""Measures whether the first request after a clear, or after a fresh start, is put in the right thread.

    briefs_subject.py BIN_DIR TRANSCRIPTS... [--model DIR] [--labels FILE] [--dump FILE]

Each TRANSCRIPTS folder holds one project's Claude Code transcripts. A conversation is replayed up to a random
request. Then comes either that request ("later") or the first request of another conversation ("other").
--labels is a JSON object that maps a case's name to "same" or "new"; without it, "later" counts as the same
subject and "other" as a new one. --dump writes the cases to be labelled.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from briefs import MACHINE, Row, rows_of, text_of

LARGEST = 3 << 20


@dataclass
class Case:
    name: str
    past: list[Row]
    request: str


def typed(row: Row) -> str:
    if row.get("type") != "user" or any(
        row.get(key) for key in ("isMeta", "isCompactSummary", "isSidechain")
    ):
        return ""
    text = text_of(row["message"]["content"])
    return "" if text.startswith((*MACHINE, "Implement the following plan")) else text


def conversations(folder: Path) -> list[list[Row]]:
    longest: dict[str, Path] = {}
    for path in sorted(folder.glob("*.jsonl"), key=lambda path: (path.stat().st_size, path.name)):
        with path.open(errors="replace") as file:
            session = re.search(r'"sessionId": ?"([^"]+)"', file.read(20_000))
        if session and path.stat().st_size < LARGEST:
            longest[session[1]] = path
    return [rows_of(path.read_text(errors="replace")) for _, path in sorted(longest.items())]


def cases(folder: Path) -> Iterator[Case]:
    draw = random.Random(1)
    talks = [(rows, [i for i, row in enumerate(rows) if typed(row)]) for rows in conversations(folder)]
    talks = [(rows, asked) for rows, asked in talks if asked]
    for number, (rows, asked) in enumerate(talks):
        if len(asked) > 1:
            cut = draw.choice(asked[1:])
            other, its_asked = draw.choice(talks[:number] + talks[number + 1 :])
            yield Case(f"{folder.name}-{number}-later", rows[:cut], typed(rows[cut]))
            yield Case(f"{folder.name}-{number}-other", rows[:cut], typed(other[its_asked[0]]))


def starts_new_thread(bin_dir: Path, case: Case, source: str, model: Path | None, weights: Path) -> bool:
    cwd = next(row["cwd"] for row in case.past if "cwd" in row)
    with tempfile.TemporaryDirectory() as home:
        root, transcript = Path(home, "app"), Path(home, "past.jsonl")
        root.mkdir()
        lines = (json.dumps(row, separators=(",", ":")) + "\n" for row in case.past)
        transcript.write_text("".join(lines).replace(cwd, str(root)))
        Path(home, "config.toml").write_text("catch_up = false\n")
        now = max(row.get("timestamp", "") for row in case.past)
        env = {"HOME": home, "CTX_HOME": home, "CTX_NOW": now, "CTX_OFFLINE": "1"}
        if model:
            env["CTX_MODEL_DIR"] = str(model)
            Path(home, "cache").mkdir()
            Path(home, "cache", "weights").symlink_to(weights)

        def run(*command: str, **payload: str) -> str:
            given = json.dumps(payload | {"cwd": str(root)})
            argv = [str(bin_dir / command[0]), *command[1:]]
            return subprocess.run(
                argv, input=given, env=env, cwd=root, capture_output=True, text=True, check=True
            ).stdout

        past = {"session_id": "past", "transcript_path": str(transcript)}
        run("ctx-session-start", source="compact", **past)
        run("ctx-session-end", reason="clear" if source == "clear" else "prompt_input_exit", **past)
        if model and not any(weights.iterdir()):
            run("ctx", "index")
        if "<ctx-brief>" not in run("ctx-session-start", session_id="next", source=source):
            raise SystemExit(f"{case.name}: no thread was offered")
        run("ctx-prompt-submit", session_id="next", prompt=case.request)
        return len(json.loads(run("ctx", "ledger", "list", "--json"))) > 1


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bin_dir", type=Path)
    parser.add_argument("transcripts", type=Path, nargs="+")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--labels", type=Path)
    parser.add_argument("--dump", type=Path)
    args = parser.parse_args()

    drawn = [case for folder in args.transcripts for case in cases(folder)]
    if args.dump:
        dumped = {
            case.name: [[typed(row) for row in case.past if typed(row)], case.request] for case in drawn
        }
        args.dump.write_text(json.dumps(dumped))
        return
    labels = {case.name: "same" if case.name.endswith("later") else "new" for case in drawn}
    if args.labels:
        labels = json.loads(args.labels.read_text())
    weights = Path(tempfile.mkdtemp())
    for source in ("clear", "startup"):
        counts: Counter[tuple[str, bool]] = Counter()
        for case in (case for case in drawn if case.name in labels):
            is_new = starts_new_thread(args.bin_dir.resolve(), case, source, args.model, weights)
            counts[labels[case.name], is_new] += 1
        kept, lost, split, inherited = (
            counts[key] for key in [("same", False), ("same", True), ("new", True), ("new", False)]
        )
        print(
            f"{source}: same subject kept {kept}/{kept + lost}, new subject split off {split}/{split + inherited}"
        )
    shutil.rmtree(weights)


if __name__ == "__main__":
    main()
