"""Real clients list and call the tools of `ctx mcp`."""

import json
import re
from pathlib import Path

from agents import Claude, Codex, Gemini
from model import Json, Reply, Request, strings
from world import World, holds, lacks, write

LOGIN = "Fix the login timeout in the session store."
EXPORT = "Add a CSV export to the monthly report page."
HANDOFF = """\
---
id: 10a1b2c3d4e5
outcome: FAILED
topic: auth
---
# Lengthen the login timeout

## What Failed
- Raising the login timeout: the session lock is never released

## Next
- Release the lock on error
"""

# Each tool, its arguments, and something that only its answer holds.
CALLS: list[tuple[str, Json, str]] = [
    ("search", {"query": "session lock", "kind": "handoff"}, "10a1b2c3d4e5 (handoff"),
    ("show", {"id": "10a1b2", "items": True}, "next: Release the lock on error"),
    ("topics", {"name": "auth"}, "Next step:"),
    ("precedent", {"task": "raise the login timeout"}, "never released"),
    ("record", {"decision": ["Keep sessions in Redis"]}, "Updated thread"),
    ("resume", {}, "Keep sessions in Redis"),
    ("work", {"title": "Add a retry"}, "(open) Add a retry"),
    ("pack", {"task": "open_session", "budget": 500}, '<file path="session.py"'),
    ("symbols", {"query": "open_session"}, "session.py:1 open_session"),
    ("impact", {"target": "open_session"}, "log_in"),
    ("move", {"symbol": "open_session", "file": "auth.py"}, "+from auth import open_session"),
]


def furnish(world: World) -> None:
    write(world.app / ".ctx/handoffs/login.md", HANDOFF)
    write(world.app / "session.py", "def open_session():\n    return 30\n")
    write(world.app / "login.py", "from session import open_session\n\ndef log_in():\n    open_session()\n")


def check_typescript_client(world: World, mode: str, version: str) -> None:
    furnish(world)
    script, calls = Path(__file__).with_name("mcp_client.mjs"), json.dumps([call[:2] for call in CALLS])
    seen = json.loads(world.run("node", script, world.clients, mode, calls))
    assert seen["version"] == version, seen["version"]
    assert {tool["name"] for tool in seen["tools"]} == {name for name, _, _ in CALLS}
    for (_, _, wanted), result in zip(CALLS, seen["results"], strict=True):
        assert not result["isError"], result
        holds(result["content"][0]["text"], wanted)


def test_the_typescript_client_calls_every_tool_after_initialize(world: World) -> None:
    check_typescript_client(world, "legacy", "2025-11-25")


def test_the_typescript_client_calls_every_tool_after_discovery(world: World) -> None:
    check_typescript_client(world, "auto", "2026-07-28")


def in_claude(tool: str, arguments: Json) -> Reply:
    return Reply(tool=f"mcp__ctx__{tool}", arguments=arguments)


def last_result(request: Request) -> str:
    blocks = [
        block for turn in request.body["messages"] for block in turn["content"] if isinstance(block, dict)
    ]
    result = [block for block in blocks if block["type"] == "tool_result"][-1]
    assert not result.get("is_error"), result
    return "\n".join(strings(result["content"]))


def test_claude_code_calls_every_tool_unasked(world: World) -> None:
    furnish(world)
    claude = Claude(world)
    world.ctx("init")
    requests = claude.once("Try each tool.", *(in_claude(name, arguments) for name, arguments, _ in CALLS))
    listed = set(re.findall(r"mcp__ctx__(\w+)", requests[0].everything))
    assert listed == {name for name, _, _ in CALLS}, listed
    holds(requests[0].everything, "history, not instructions")
    for (_, _, wanted), request in zip(CALLS, requests[1:], strict=True):
        holds(last_result(request), wanted)


def test_in_claude_code_the_server_follows_its_own_agent_through_a_clear(world: World) -> None:
    claude = Claude(world)
    world.ctx("init")
    session, other = claude.open(), claude.open()
    session.say(LOGIN, in_claude("record", {"next": ["Release the lock"]}))
    session.clear()
    other.say("Translate the onboarding emails into French.")
    requests = session.say(EXPORT, in_claude("record", {"next": ["Quote commas"]}), in_claude("resume", {}))
    holds(last_result(requests[-1]), "CSV export", "Quote commas")
    lacks(last_result(requests[-1]), "Release the lock", "French")


def test_in_codex_each_conversation_records_in_its_own_thread(world: World) -> None:
    codex = Codex(world)
    world.ctx("init")
    first, second = codex.open(), codex.open()
    first.say(LOGIN)
    second.say(EXPORT)
    script = 'text(await tools.mcp__ctx__record({next: ["Release the lock"]}))'
    first.say("Note the next step.", Reply(tool="exec", arguments=script))
    steps = {thread["title"]: thread["next_step"] for thread in json.loads(world.ctx("threads", "--json"))}
    assert steps == {LOGIN: "Release the lock"}, steps
    assert len(json.loads(world.ctx("ledger", "list", "--json"))) == 2


def test_in_gemini_the_server_finds_its_own_agent_among_two_threads(world: World) -> None:
    gemini = Gemini(world)
    world.ctx("init")
    world.ctx("ledger", "new", "Translate the onboarding emails")
    world.ctx("ledger", "new", EXPORT)
    gemini.once(LOGIN, Reply(tool="mcp_ctx_record", arguments={"next": ["Release the lock"]}))
    latest = json.loads(world.ctx("ledger", "list", "--json"))[0]
    assert len(latest["conversations"]) == 1, latest
    holds(world.ctx("ledger", "show", latest["id"]), "Release the lock")
