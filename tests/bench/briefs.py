"""Replays real conversations up to labelled points, and counts the labelled facts that the brief holds.

    briefs.py BIN_DIR TRANSCRIPTS [--half tune|held] [--misses] [--dump DIR]

briefs_facts.json has the points. Each names a public repository, and the path and git blob of a Claude Code or Codex
transcript on its `entire/checkpoints/v1` branch. TRANSCRIPTS is a folder that holds each, at any depth, as BLOB.jsonl.
The facts are model-labelled from the conversation alone, each with a pattern. Tune only on the `tune` half.
The edited files are read from the transcript here, without ctx.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Row = dict[str, Any]
MACHINE = ("<", "[Request interrupted", "Caveat:", "Operation stopped", "Stop hook", "Unknown s")


@dataclass
class Truth:
    """What has happened so far."""

    files: set[str] = field(default_factory=set)
    delegated: set[str] = field(default_factory=set)
    request: str = ""
    todos: dict[str, tuple[str, str]] = field(default_factory=dict)
    calls: dict[str, Row] = field(default_factory=dict)
    talk: list[str] = field(default_factory=list)

    def absorb(self, row: Row) -> None:
        if row.get("attachment", {}).get("type") == "queued_command":
            self.ask(text_of(row["attachment"].get("prompt")))
        if row.get("type") == "progress":
            self.subagent(row["data"].get("message"))
        if row.get("type") not in ("user", "assistant") or row.get("isMeta"):
            return
        content = row["message"]["content"]
        for block in content if isinstance(content, list) else []:
            if block["type"] == "tool_use":
                self.calls[block["id"]] = block
            elif block["type"] == "tool_result" and block["tool_use_id"] in self.calls:
                self.result(self.calls.pop(block["tool_use_id"]), block, row.get("toolUseResult"))
        if (text := text_of(content)) and not row.get("isCompactSummary") and not row.get("isSidechain"):
            if row["type"] == "user":
                self.ask(text)
            else:
                self.talk.append(f"AGENT: {text}")

    def subagent(self, row: Any) -> None:
        """Its files exist and its to-dos count, but the summary is not held to work that its writer never saw."""
        content = row.get("message", {}).get("content") if isinstance(row, dict) else None
        for block in content if isinstance(content, list) else []:
            if block.get("name") in ("Edit", "Write", "MultiEdit"):
                self.delegated.add(block["input"].get("file_path", ""))
            elif block.get("name") == "TaskUpdate":
                self.result(block, {}, None)

    def ask(self, text: str) -> None:
        if text and not text.startswith(MACHINE):
            self.request = text.removeprefix("Implement the following plan:")
            self.talk.append(f"USER: {text}")
        elif text.startswith("<command-message>"):
            self.ask(" ".join(re.findall(r"<command-(?:name|args)>(.*?)</", text, re.DOTALL)))

    def result(self, call: Row, block: Row, result: Any) -> None:
        name, given = call["name"], call["input"]
        if block.get("is_error"):
            self.ask(text_of(block["content"]).partition("the user said:")[2].split("\n\nNote: ")[0].strip())
        elif name in ("Edit", "Write", "MultiEdit"):
            self.files.add(given["file_path"])
            self.talk.append(f"  (edits {Path(given['file_path']).name})")
        elif name == "TodoWrite":
            self.todos = {str(n): (todo["content"], todo["status"]) for n, todo in enumerate(given["todos"])}
        elif name == "TaskCreate" and isinstance(result, dict):
            self.todos[str(result["task"]["id"])] = (given["subject"], "pending")
        elif name == "TaskUpdate" and (known := self.todos.get(str(given.get("taskId")))):
            self.todos[str(given["taskId"])] = (given.get("subject", known[0]), given.get("status", known[1]))
        elif name in ("AskUserQuestion", "ExitPlanMode"):
            self.talk.append(f"USER: {text_of(block['content'])}")


def text_of(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if block.get("type") == "text").strip()
    return str(content or "").strip()


def rows_of(text: str) -> list[Row]:
    rows = []
    for line in text.split("\n"):
        try:
            rows.append(json.loads(line))
        except ValueError:
            continue
    return [row for row in rows if isinstance(row, dict)]


def edited(rows: list[Row]) -> set[str]:
    truth = Truth()
    patches: dict[str, list[str]] = {}
    for row in rows:
        truth.absorb(row)
        item = row.get("payload", {})
        if item.get("name") == "apply_patch":
            patches[item["call_id"]] = re.findall(r"\*\*\* (?:Add|Update) File: (.+)", item.get("input", ""))
        elif item.get("call_id") in patches and "Success" in str(item.get("output")):
            truth.files.update(patches[item["call_id"]])
    return truth.files


def brief(bin_dir: Path, host: str, rows: list[Row], files: set[str]) -> str:
    """What the start hook gives the model after a compaction, in a folder that has the edited files."""
    cwd = next(place["cwd"] for row in rows for place in (row, row.get("payload", {})) if "cwd" in place)
    now = max(row["timestamp"] for row in rows if "timestamp" in row)
    with tempfile.TemporaryDirectory(prefix="b") as home:
        root, transcript = Path(home, "app"), Path(home, "transcript.jsonl")
        root.mkdir()
        for path in (root / name.removeprefix(f"{cwd}/") for name in files):
            if path.resolve().is_relative_to(root.resolve()):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch()
                os.utime(path, (0, 0))
        lines = (json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows)
        transcript.write_text("".join(lines).replace(cwd, str(root)), errors="replace")
        Path(home, "config.toml").write_text("catch_up = false\n")
        payload = {
            "session_id": "s",
            "source": "compact",
            "cwd": str(root),
            "transcript_path": str(transcript),
        }
        env = {"HOME": home, "CTX_HOME": home, "CTX_NOW": now, "CTX_OFFLINE": "1", "TZ": "UTC"}
        # Each call reads on in the transcript until its deadline, as earlier hooks would have.
        hook = [str(bin_dir / "ctx-session-start"), "--host", host]
        briefs = [""]
        while len(briefs) < 10 and not (briefs[-1] and briefs[-1] == briefs[-2]):
            ran = subprocess.run(
                hook, input=json.dumps(payload), env=env, capture_output=True, text=True, check=True
            )
            briefs.append(
                json.loads(ran.stdout or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")
            )
        return briefs[-1]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bin_dir", type=Path)
    parser.add_argument("transcripts", type=Path)
    parser.add_argument("--half", choices=["tune", "held"], default="held")
    parser.add_argument("--misses", action="store_true", help="print what each brief lacks")
    parser.add_argument("--dump", type=Path, help="write each brief here")
    args = parser.parse_args()

    sizes: list[int] = []
    held: dict[str, list[bool]] = {}
    points = json.loads(Path(__file__).with_name("briefs_facts.json").read_text())
    for point in (point for point in points if point["half"] == args.half):
        source = next(args.transcripts.rglob(f"{point['blob']}.jsonl"))
        rows = rows_of("\n".join(source.read_text(errors="replace").split("\n")[: point["lines"]]))
        files = edited(rows)
        text = brief(args.bin_dir.resolve(), point["host"], rows, files)
        sizes.append(len(text))
        wanted = [(fact["kind"], fact["fact"], fact["pattern"]) for fact in point["facts"]]
        wanted += [("edited file", name, re.escape(Path(name).name)) for name in sorted(files)]
        for kind, fact, pattern in wanted:
            found = re.search(pattern, " ".join(text.split()), re.IGNORECASE | re.DOTALL)
            held.setdefault(kind, []).append(bool(found))
            if args.misses and not found:
                print(f"{point['blob']} lacks {kind}: {fact}")
        if args.dump:
            args.dump.mkdir(parents=True, exist_ok=True)
            (args.dump / f"{point['blob']}-{point['lines']}.txt").write_text(text, errors="replace")
    held["all facts"] = [found for kind, each in held.items() if kind != "edited file" for found in each]
    print(f"{len(sizes)} briefs, median {statistics.median(sizes):.0f} characters, longest {max(sizes)}")
    for kind, each in held.items():
        print(f"{kind}: {sum(each)} of {len(each)}")


if __name__ == "__main__":
    main()
