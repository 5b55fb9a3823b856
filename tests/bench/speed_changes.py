"""The commands that change things, for speed.py. Each round makes what it then changes or erases."""

import json
import tempfile
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from stopwatch import Stopwatch

Ctx = Callable[..., Any]


def timed(watch: Stopwatch, command: str, *args: str) -> Any:
    printed = watch.run(command, ["ctx", *command.split(), *args])
    return json.JSONDecoder().raw_decode(printed)[0] if "--json" in args else printed


def notes(ctx: Ctx, word: str) -> None:
    thread = ctx("ledger new", f"Port {word}", "--json")["id"]
    ctx("ledger update", "--next", "Test it")
    handoff = ctx("handoff create", "--private", "--question", f"Keep {word}?", "--json")["id"]
    ctx("handoff mark", handoff, "SUCCEEDED")
    items = ctx("show", handoff, "--json")["items"]
    ctx("resolve", next(item["id"] for item in items if item["role"] == "question"))
    ctx("share", handoff)
    ctx("ledger done", thread)
    ctx("topic add", "login", "--keyword", "timeout")
    ctx("remember", f"I use {word}")
    ctx("forget", handoff)
    ctx("forget --text", word, "--yes")


def work(ctx: Ctx, word: str) -> None:
    item = ctx("work add", f"Export {word}", "--ambient", "--json")["id"]
    ctx("work move", item, "--private", "--project", "ambient")
    ctx("work show", item)
    ctx("work update", item, "--note", "Begun")
    ctx("work done", item)


def rules(ctx: Ctx, word: str) -> None:
    # After a new lesson, all are grouped again.
    ctx("handoff create", "--private", "--failed", f"Caching {word} served stale pages")
    ctx("learnings compound --plain")
    kept, refused, *_ = ctx("learnings list --candidates", "--json")
    ctx("learnings accept", kept["id"], "--kind", "rule", "--text", f"Use {word}.", "--host", "claude")
    ctx("learnings reject", refused["id"])
    ctx("rules list --all")
    ctx("rules mark", kept["id"], "helpful")
    ctx("rules retire", kept["id"])


def projects(ctx: Ctx, word: str, home: Path) -> None:
    with tempfile.TemporaryDirectory(dir=home) as temporary:
        first, second = Path(temporary, "first"), Path(temporary, "second")
        (first / f"{word}-part").mkdir(parents=True)
        ctx("project add", str(first), "--name", "side")
        ctx("project rename", "side", word)
        ctx("project link", word)
        ctx("project unlink", word)
        ctx("project attach", word, str(first.rename(second)))
        ctx("project split", str(second / f"{word}-part"))
        for name in [f"{word}-part", word]:
            ctx("project forget", name, "--yes")


def settings(ctx: Ctx) -> None:
    ctx("config set", "meaning", "true")
    ctx("config unset", "meaning")
    ctx("off")
    ctx("on")
    ctx("init", "--host", "claude", "--yes")
    ctx("doctor")
    ctx("uninstall", "--host", "claude", "--yes")


def measure(watch: Stopwatch, rounds: int) -> None:
    ctx = partial(timed, watch)
    words = [f"w{uuid.uuid4().hex}" for _ in range(rounds)]
    in_projects = partial(projects, home=Path(watch.env["HOME"]))
    # `forget` empties caches, so it comes last.
    for group in (work, rules, in_projects, lambda ctx, _: settings(ctx), notes):
        for word in words:
            group(ctx, word)
