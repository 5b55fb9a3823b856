"""Replays Claude Code transcripts up to each compaction, and compares ctx's brief with Claude Code's own summary.

    briefs.py BIN_DIR TRANSCRIPTS [--dump DIR]

TRANSCRIPTS is a folder of .jsonl files; of several snapshots of one conversation the longest is used.
What each brief should hold is read from the transcript here, without ctx. --dump writes, for each point, the
conversation so far, the brief and the summary as separate files, so that the first can be labelled without the others.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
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


def squeezed(text: str) -> str:
    return re.sub(r"\W+", "", text.lower())


def rows_of(text: str) -> list[Row]:
    rows = []
    for line in text.split("\n"):
        try:
            rows.append(json.loads(line))
        except ValueError:
            continue
    return rows


def conversations(folder: Path) -> Iterator[list[Row]]:
    seen: set[str] = set()
    for path in sorted(folder.glob("*.jsonl"), key=lambda path: (-path.stat().st_size, path.name)):
        text = path.read_text(errors="replace")
        boundary = re.search(r'^.*"subtype": ?"compact_boundary".*$', text, re.MULTILINE)
        if boundary and boundary[0] not in seen:
            seen.add(boundary[0])
            yield rows_of(text)


def brief(bin_dir: Path, rows: list[Row], truth: Truth, now: str) -> str:
    """What the start hook gives the model, in a folder that has the edited files."""
    cwd = next(row["cwd"] for row in rows if "cwd" in row)
    with tempfile.TemporaryDirectory(prefix="b") as home:
        root, transcript = Path(home, "app"), Path(home, "transcript.jsonl")
        root.mkdir()
        for name in (Path(name) for name in truth.files | truth.delegated if name.startswith(f"{cwd}/")):
            path = root / name.relative_to(cwd)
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
        env = {"HOME": home, "CTX_HOME": home, "CTX_NOW": now, "CTX_OFFLINE": "1"}
        # The first call reads the transcript, as earlier hooks would have.
        for _ in range(2):
            hook = [bin_dir / "ctx-session-start"]
            ran = subprocess.run(
                hook, input=json.dumps(payload), env=env, capture_output=True, text=True, check=True
            )
        return str(json.loads(ran.stdout or "{}").get("hookSpecificOutput", {}).get("additionalContext", ""))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bin_dir", type=Path)
    parser.add_argument("transcripts", type=Path)
    parser.add_argument("--dump", type=Path)
    args = parser.parse_args()

    sizes: dict[str, list[int]] = {"brief": [], "summary": []}
    held: dict[tuple[str, str], list[bool]] = {}
    for number, rows in enumerate(conversations(args.transcripts)):
        truth = Truth()
        for index, row in enumerate(rows):
            if row.get("isCompactSummary") and truth.request:
                name = f"{number:02}-{row['uuid'][:4]}"
                texts = {"brief": brief(args.bin_dir.resolve(), rows[:index], truth, row["timestamp"])}
                texts["summary"] = text_of(row["message"]["content"])
                todos = [
                    text for text, status in truth.todos.values() if status in ("pending", "in_progress")
                ]
                opening = re.sub(r"^\W*(Plan:)?", "", truth.request).split("\n")[0]
                wanted = {
                    "files": [Path(file).name for file in truth.files],
                    "request": [opening],
                    "to-dos": todos,
                }
                for source, text in texts.items():
                    sizes[source].append(len(text))
                    for kind, pieces in wanted.items():
                        found = [squeezed(piece)[:60] in squeezed(text) for piece in pieces]
                        held.setdefault((source, kind), []).extend(found)
                        if source == "brief" and not all(found):
                            print(
                                f"{name} lacks {kind}: {[p[:60] for p, ok in zip(pieces, found, strict=True) if not ok]}"
                            )
                if args.dump:
                    args.dump.mkdir(parents=True, exist_ok=True)
                    for source, text in (texts | {"talk": "\n\n".join(truth.talk)}).items():
                        (args.dump / f"{name}.{source}.txt").write_text(text, errors="replace")
            truth.absorb(row)
    for source, lengths in sizes.items():
        shares = [f"{kind} {sum(found)}/{len(found)}" for (of, kind), found in held.items() if of == source]
        print(
            f"{source}: {len(lengths)} points, median {statistics.median(lengths):.0f}, longest {max(lengths)}; {', '.join(shares)}"
        )


if __name__ == "__main__":
    main()
