"""Measures the redactor: the made-up secrets that it removes, and the lines of real text that it changes.

    redaction.py CTX [FOLDER...] [--show]

Folders hold source code, or transcripts as JSON Lines. Real text has real test credentials in it, so the
changed lines are an upper bound on false alarms; --show prints them. Text goes through `ctx work show`.

redaction_pastes.jsonl has model-written ways to paste a made-up secret. Its strings are stored backwards, so
that no scanner takes them for real. A secret counts as removed when no eight characters of it are left.
"""

import argparse
import json
import os
import random
import string
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SUFFIXES = {
    ".c",
    ".go",
    ".java",
    ".js",
    ".json",
    ".md",
    ".py",
    ".rb",
    ".rs",
    ".sh",
    ".toml",
    ".ts",
    ".yaml",
    ".yml",
}
BATCH = 4_000_000
SAMPLES = 50
PASTES = Path(__file__).with_name("redaction_pastes.jsonl")
TRACE = 8
ALNUM = string.ascii_letters + string.digits
URL_SAFE = ALNUM + "-_"
HEX = "0123456789abcdef"
# A start, an alphabet and a length.
TOKENS = [
    ("AKIA", string.ascii_uppercase + "234567", 16),
    ("AIza", URL_SAFE, 35),
    ("ghp_", ALNUM, 36),
    ("github_pat_", ALNUM + "_", 82),
    ("glpat-", URL_SAFE, 20),
    ("sk-ant-api03-", URL_SAFE, 95),
    ("sk-proj-", URL_SAFE, 120),
    ("sk_live_", ALNUM, 24),
    ("xoxb-1234567890-", ALNUM, 24),
    ("npm_", ALNUM, 36),
    ("hf_", string.ascii_letters, 34),
    ("dop_v1_", HEX, 64),
    ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.", URL_SAFE, 43),
]
BARE = ["use {} for this", '["{}"]', "Error: invalid key {}."]
UNMARKED = [("", HEX, 32), ("", ALNUM, 24), ("", ALNUM + "+/", 40)]
NAMED = [
    "SERVICE_API_KEY={}",
    "aws_secret_access_key = {}",
    '"refresh_token": "{}",',
    "client = Client(api_key='{}')",
    "  token: {}",
    'curl -H "Authorization: Bearer {}"',
    "X-Api-Key: {}",
    "https://host/feed?token={}&page=2",
    "cli --api-key {} --json",
]
PASSWORDS = [("", ALNUM + "!#%^*", 12), ("", string.ascii_lowercase, 10), ("Summer", string.digits, 4)]
PASSWORD_PLACES = [
    "DB_PASSWORD={}",
    'password = "{}"',
    "  password: {}",
    "postgres://app:{}@db.internal/app",
    "mysql -uroot -p{} app",
    "curl -u admin:{} https://host",
    "the password is {}",
]


def redact(ctx: Path, home: Path, lines: list[str]) -> list[str]:
    note = home / "store/ambient/work/sample.md"
    note.parent.mkdir(parents=True, exist_ok=True)
    note.write_text("---\nid: sample\n---\nstart\n" + "\n".join(lines) + "\nend\n", errors="replace")
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "CTX_HOME": str(home / "store")}
    command = [str(ctx), "work", "show", "sample", "--json"]
    done = subprocess.run(command, cwd=home, env=env, check=True, capture_output=True)
    text: str = json.loads(done.stdout)["text"]
    return text.split("\n")[1 : len(lines) + 1]


def recall(ctx: Path, home: Path) -> None:
    rng = random.Random(1)
    groups = [
        ("tokens with a known start", TOKENS, BARE),
        ("keys known by their name", UNMARKED, NAMED),
        ("passwords", PASSWORDS, PASSWORD_PLACES),
    ]
    for name, shapes, places in groups:
        cases = [
            (place, start + "".join(rng.choices(alphabet, k=length)))
            for start, alphabet, length in shapes
            for place in places
            for _ in range(SAMPLES)
        ]
        redacted = redact(ctx, home, [place.format(secret) for place, secret in cases])
        pairs = zip(cases, redacted, strict=True)
        missed = [place for (place, secret), line in pairs if secret[-8:] in line]
        print(f"{name}: {len(cases) - len(missed)} of {len(cases)}")
        for place in sorted(set(missed)):
            print(f"  missed {missed.count(place)}: {place}")


def pastes(ctx: Path, home: Path) -> None:
    cases = [json.loads(row) for row in PASTES.read_text().splitlines()]
    missed = []
    for case in cases:
        text, secret = case["text"][::-1], case["secret"][::-1]
        left = "\n".join(redact(ctx, home, text.split("\n")))
        if any(secret[at : at + TRACE] in left for at in range(max(1, len(secret) - TRACE + 1))):
            missed.append(text)
    print(f"pasted secrets: {len(cases) - len(missed)} of {len(cases)}")
    for text in missed:
        print(f"  missed: {text[:100]!r}")


def strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings(inner)


def texts(path: Path) -> Iterator[str]:
    if path.suffix in SUFFIXES:
        yield path.read_text(errors="replace")
    elif path.suffix == ".jsonl":
        for row in path.read_text(errors="replace").split("\n"):
            try:
                yield from strings(json.loads(row))
            except json.JSONDecodeError:
                continue


def batches(folder: Path) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for text in (text for path in sorted(folder.rglob("*")) if path.is_file() for text in texts(path)):
        length = len(text.encode(errors="replace"))
        if length < BATCH // 2:
            batch += text.splitlines()
            size += length
        if size > BATCH:
            yield batch
            batch, size = [], 0
    yield batch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ctx", type=Path)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--show", action="store_true")
    args = parser.parse_args()
    ctx = args.ctx.resolve()
    with tempfile.TemporaryDirectory() as temp:
        recall(ctx, Path(temp))
        pastes(ctx, Path(temp))
        for folder in args.folders:
            total = 0
            changed = []
            for batch in batches(folder):
                total += len(batch)
                for before, after in zip(batch, redact(ctx, Path(temp), batch), strict=True):
                    if any(after.count(mark) > before.count(mark) for mark in ("[redacted]", "[private]")):
                        changed.append(before.strip()[:160])
            print(f"{folder}: {len(changed)} of {total} lines changed")
            if args.show:
                print("\n".join(sorted(set(changed))))


if __name__ == "__main__":
    main()
