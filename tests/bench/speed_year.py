"""A year of made-up conversations, recorded through the hooks, for speed.py."""

import json
import os
import random
import subprocess
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from stopwatch import Stopwatch

CONVERSATIONS = 3000
TURNS = 4
# One conversation in so many leaves a to-do open, and one in so many sees a test fail.
UNFINISHED, FAILING = 20, 5


def transcript(
    chance: random.Random, root: Path, requests: list[str], lines: list[str], start: datetime
) -> list[dict[str, Any]]:
    """Claude Code's rows for a few turns, each of which edits a file and runs the tests."""
    rows: list[dict[str, Any]] = []

    def add(kind: str, content: Any, **more: Any) -> None:
        at = start + timedelta(seconds=len(rows))
        row = {"type": kind, "message": {"content": content, **more}, "timestamp": at.isoformat()}
        rows.append(row | {"uuid": str(uuid.uuid4()), "parentUuid": rows[-1]["uuid"] if rows else None})

    def call(name: str, given: dict[str, Any], result: str, is_error: bool = False) -> None:
        key = f"toolu_{uuid.uuid4().hex}"
        add("assistant", [{"type": "tool_use", "id": key, "name": name, "input": given}])
        add("user", [{"type": "tool_result", "tool_use_id": key, "content": result, "is_error": is_error}])

    area = chance.randrange(60)
    for turn in range(TURNS):
        add("user", f"{chance.choice(lines)} {chance.choice(requests)[:300]}")
        if turn == 0 and chance.randrange(FAILING) == 0:
            call("Bash", {"command": "pytest -q"}, "Exit code 1\n1 failed, 7 passed", is_error=True)
        call("Edit", {"file_path": f"{root}/src/area_{area}/part_{chance.randrange(40)}.py"}, "Updated.")
        call("Bash", {"command": "pytest -q"}, "8 passed")
        if turn == 0 and chance.randrange(UNFINISHED) == 0:
            call("TodoWrite", {"todos": [{"content": chance.choice(lines), "status": "pending"}]}, "Saved.")
        at = chance.randrange(len(lines))
        add("assistant", [{"type": "text", "text": "\n".join(lines[at : at + 4])}], stop_reason="end_turn")
    return rows


def live(watch: Stopwatch, requests: list[str], lines: list[str]) -> None:
    chance, now = random.Random(1), datetime.now(UTC)
    path, settings = Path(watch.env["HOME"], "past.jsonl"), Path(watch.env["CTX_HOME"], "config.toml")
    settings.write_text("catch_up = false\n")
    for number in range(CONVERSATIONS):
        start = now - timedelta(days=365 * (CONVERSATIONS - number) / CONVERSATIONS)
        rows = transcript(chance, watch.root, requests, lines, start)
        payload = {"session_id": str(uuid.uuid4()), "transcript_path": str(path), "cwd": str(watch.root)}
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        env = watch.env | {"CTX_NOW": rows[-1]["timestamp"]}
        hook = watch.bin_dir / "ctx-session-end"
        subprocess.run([hook], input=json.dumps(payload), text=True, env=env, check=True)
    for journal in Path(watch.env["CTX_HOME"]).glob("projects/*/journals/*"):
        ended = datetime.fromisoformat(json.loads(journal.read_text().splitlines()[-1])["at"]).timestamp()
        os.utime(journal, (ended, ended))
    path.unlink()
    settings.unlink()
