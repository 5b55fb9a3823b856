"""Replays real compactions through `ctx shim compact`: how long it takes, what it leaves, and the facts that it holds.

    compaction.py BIN_DIR TRANSCRIPTS... [--misses]

TRANSCRIPTS are folders that hold transcripts, at any depth, as BLOB.jsonl. Every compaction of Claude Code's in them
is replayed once. Facts are counted at the `held` points of briefs_facts.json, and at the real compactions of
compaction_facts.json, where Claude Code's own summary is counted too. Both are model-labelled from the conversation alone.
"""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from briefs import Row, rows_of, text_of

POINT = 167_000
# The system prompt and tools, where the transcript does not tell. A first request of over MOST_FIXED has history in it.
FIXED, MOST_FIXED = 40_000, 60_000


def claude_messages(rows: list[Row]) -> Iterator[Row]:
    """As Claude Code shows them to a mod."""
    for row in rows:
        if row.get("type") in ("user", "assistant") and not row.get("isMeta") and not row.get("isSidechain"):
            content = row["message"]["content"]
            blocks = content if isinstance(content, list) else []
            calls = [{"id": b["id"], "tool": b["name"], "input": b["input"]} for b in blocks if "input" in b]
            results = [
                {"id": b["tool_use_id"], "text": text_of(b.get("content")), "failed": bool(b.get("is_error"))}
                for b in blocks
                if b["type"] == "tool_result"
            ]
            yield {
                "id": row["uuid"],
                "role": row["type"],
                "text": text_of(content),
                "calls": calls,
                "results": results,
            }


def codex_messages(rows: list[Row]) -> Iterator[Row]:
    """As a shim of another agent would send them."""
    for item in (row["payload"] for row in rows if row.get("type") == "response_item"):
        if item["type"] == "message" and item["role"] in ("user", "assistant"):
            yield {
                "role": item["role"],
                "text": "\n".join(block.get("text", "") for block in item["content"]),
            }
        elif item["type"] in ("function_call", "custom_tool_call"):
            given = json.loads(item["arguments"]) if "arguments" in item else {"input": item["input"]}
            given = {"command" if key == "cmd" else key: value for key, value in given.items()}
            purpose = "dialogue" if item["name"] == "request_user_input" else "work"
            call = {"id": item["call_id"], "tool": item["name"], "input": given, "purpose": purpose}
            yield {"role": "assistant", "calls": [call]}
        elif item["type"] in ("function_call_output", "custom_tool_call_output"):
            yield {"role": "user", "results": [{"id": item["call_id"], "text": str(item["output"])}]}


def compact(bin_dir: Path, host: str, rows: list[Row], fixed: int) -> tuple[Row, str, float]:
    """The answer, the text of the new window, and the best milliseconds of three runs."""
    messages = list((claude_messages if host == "claude" else codex_messages)(rows))
    request = {"session": "s", "trigger": "manual", "point": POINT, "fixed": fixed, "messages": messages}
    with tempfile.TemporaryDirectory() as home:
        transcript, env = Path(home, "transcript.jsonl"), {"HOME": home, "CTX_HOME": home, "CTX_OFFLINE": "1"}

        def run(given: Row, program: str, *args: str) -> tuple[float, bytes]:
            data, started = (
                json.dumps(given, ensure_ascii=False).encode(errors="replace"),
                time.perf_counter(),
            )
            ran = subprocess.run(
                [bin_dir / program, *args], input=data, env=env, capture_output=True, check=True
            )
            return (time.perf_counter() - started) * 1000, ran.stdout

        Path(home, "config.toml").write_text("catch_up = false\ninstant_compaction = true\n")
        start = {"session_id": "s", "source": "startup", "cwd": home, "transcript_path": str(transcript)}
        run(start, "ctx-session-start", "--host", host)
        transcript.write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows))
        milliseconds, output = min(run(request, "ctx", "shim", "compact") for _ in range(3))
    answer = json.loads(output)
    window = [messages[one["keep"]] if "keep" in one else one for one in answer.get("messages", [])]
    return answer, " ".join(strings(window)), milliseconds


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from strings(part)


def is_boundary(row: Row) -> bool:
    return row.get("subtype") == "compact_boundary"


def fixed_tokens(rows: list[Row]) -> int | None:
    """The first request's size less its words, if the transcript starts with its conversation."""
    for place, row in enumerate(rows):
        if row.get("type") == "assistant" and (usage := row["message"].get("usage")):
            sent = sum(tokens for name, tokens in usage.items() if name.endswith("input_tokens"))
            fixed = sent - sum(len(text) for text in strings(list(claude_messages(rows[:place])))) // 4
            return int(fixed) if 0 < fixed < MOST_FIXED else None
    return None


def replay(bin_dir: Path, sources: list[Path]) -> None:
    seen, declined = set[str](), 0
    figures: dict[str, list[float]] = {}
    for source in sources:
        text = source.read_text(errors="replace")
        rows = rows_of(text) if '"compact_boundary"' in text else []
        ends, fixed = [place for place, row in enumerate(rows) if is_boundary(row)], fixed_tokens(rows)
        for start, end in zip([0, *ends], ends, strict=False):
            if fixed is None or rows[end]["uuid"] in seen or not any(claude_messages(rows[start:end])):
                continue
            seen.add(rows[end]["uuid"])
            answer, _, milliseconds = compact(bin_dir, "claude", rows[start:end], fixed)
            real = rows[end]["compactMetadata"]["preTokens"]
            declined += "declined" in answer
            measured = {"milliseconds": milliseconds}
            if "after" in answer:
                measured["% that is the system prompt and tools"] = 100 * fixed / real
                measured["% of the conversation left"] = 100 * answer["after"] / (real - fixed)
                measured["% left, with system prompt and tools"] = 100 * (answer["after"] + fixed) / real
                measured["estimate before, as % of the API's count"] = 100 * answer["before"] / (real - fixed)
            for name, value in measured.items():
                figures.setdefault(name, []).append(value)
    print(f"{len(seen)} compactions, {declined} left to the agent")
    for name, values in figures.items():
        deciles = statistics.quantiles(values, n=10)
        print(f"{name}: median {deciles[4]:.1f}, ninth decile {deciles[8]:.1f}, most {max(values):.1f}")


def count_facts(bin_dir: Path, sources: list[Path], name: str, misses: bool) -> None:
    held: dict[str, list[bool]] = {}
    points = json.loads(Path(__file__).with_name(name).read_text())
    for point in (point for point in points if point["half"] == "held"):
        source = next(source for source in sources if source.stem == point["blob"])
        lines = source.read_text(errors="replace").split("\n")
        rows, later = rows_of("\n".join(lines[: point["lines"]])), rows_of("\n".join(lines[point["lines"] :]))
        texts = {"ctx": compact(bin_dir, point["host"], rows, FIXED)[1]}
        if later and is_boundary(later[0]):
            summary = next(row for row in later if row.get("isCompactSummary"))
            texts["Claude Code's summary"] = text_of(summary["message"]["content"])
        for holder, text in texts.items():
            for fact in point["facts"]:
                found = re.search(fact["pattern"], " ".join(text.split()), re.IGNORECASE | re.DOTALL)
                held.setdefault(holder, []).append(bool(found))
                if misses and not found:
                    print(f"{point['blob']}: {holder} lacks: {fact['fact']}")
    for holder, each in held.items():
        print(f"{name}: {holder} holds {sum(each)} of {len(each)}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bin_dir", type=Path)
    parser.add_argument("transcripts", type=Path, nargs="+")
    parser.add_argument("--misses", action="store_true", help="print the facts that are not held")
    args = parser.parse_args()
    sources = sorted(source for folder in args.transcripts for source in folder.rglob("*.jsonl"))
    replay(args.bin_dir.resolve(), sources)
    for name in ("briefs_facts.json", "compaction_facts.json"):
        count_facts(args.bin_dir.resolve(), sources, name, args.misses)


if __name__ == "__main__":
    main()
