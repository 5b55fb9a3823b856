"""What must hold in each agent that runs ctx through a plug-in."""

import json
from pathlib import Path

from agents import Agent, Session
from model import Json, Reply
from test_recall import GOAL, PROMPT, STEP
from world import World, holds, lacks

LOGIN = "Fix the login timeout in the session store. Never touch the billing tables."
FORCE = "touch pushed; git push --force"


def files(folder: Path) -> dict[Path, bytes | None]:
    return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}


def events(world: World, kind: str) -> list[Json]:
    """Those of one kind in all journals, oldest first."""
    lines = (line for path in world.store.rglob("journals/*.jsonl") for line in path.read_text().splitlines())
    return sorted((e for e in map(json.loads, lines) if e.get("type") == kind), key=lambda event: event["at"])


def said(world: World, kind: str) -> list[str]:
    """Without the marks that end the model's turns."""
    return [event["text"].partition(" (turn-")[0] for event in events(world, kind)]


def work_on_login(agent: Agent) -> list[Reply]:
    test = agent.shell("echo '1 failed'; exit 3")
    test.text = "Now the tests."
    return [agent.create("session.py", "TIMEOUT = 30"), test, Reply("Raised the timeout.")]


def check_login_is_recorded(world: World) -> None:
    assert said(world, "request").count(LOGIN) == 1, said(world, "request")
    assert said(world, "remark") == ["Now the tests."]
    assert said(world, "reply").count("Raised the timeout.") == 1, said(world, "reply")
    assert [event["path"] for event in events(world, "edit")] == ["session.py"]
    [test] = [event for event in events(world, "command") if "exit 3" in event["command"]]
    assert (test["ok"], test["output"].strip()) == (False, "1 failed"), test


def check_brief_and_recall(agent: Agent) -> Session:
    """Works, clears and compacts."""
    world = agent.world
    world.ctx("handoff", "create", "--private", "--topic", "limits", "--goal", GOAL, "--next", STEP)
    session = agent.open()
    first = session.say(LOGIN, *work_on_login(agent))[0]
    holds(first.everything, "continuity-ledger", "handoff-tracking", "artifact-query")
    session.clear()
    start, *_ = session.say("go on", agent.shell("ctx ledger update --next 'Tell support'"))
    holds(start.brief, "login timeout", "Never touch the billing tables", "session.py", "Raised the timeout")
    check_login_is_recorded(world)

    session.compact()
    for request in session.say(PROMPT, agent.shell("true")):
        holds(request.brief, "Never touch the billing tables", "Tell support")
        [recall] = request.framed("recall")
        holds(recall, GOAL, STEP)
    holds(said(world, "summary")[0], "remembers nothing")
    return session


def check_warnings_and_automatic_compaction(session: Session) -> None:
    agent = session.agent
    sizes = [100_000, 135_000, 140_000, 160_000, 165_000, 190_000]
    growth = [agent.shell(f"echo {size}", tokens=size) for size in sizes]
    requests = session.say(LOGIN, *growth, agent.shell("echo after"))
    compaction = [request.kind for request in requests].index("summary")
    warnings = requests[compaction - 1].framed("warning")
    assert len(warnings) == 2, warnings
    holds(warnings[0], "ctx ledger update")
    after = [request for request in requests[compaction:] if request.kind == "turn"]
    assert len(after) == 2, "the brief causes no step of its own"
    for request in after:
        holds(request.brief, "login timeout", "Never touch the billing tables")


def check_consent(session: Session) -> None:
    assert not session.is_asked("ctx query timeout")
    assert session.is_asked("ctx query timeout --all-projects")
    assert session.is_asked(f"cd . && {session.world.bin_dir}/ctx remember 'I like tabs'")
    lacks(session.world.ctx("query", "tabs"), "I like")


def check_broken_ctx_harms_nothing(agent: Agent, bridge: Path) -> None:
    """Its executables print rubbish, fail, hang or are gone."""
    world, folder = agent.world, agent.world.folder / "broken"
    folder.mkdir()
    scripts = {"session-start": "echo null", "prompt-submit": "echo '{'", "pre-tool": "exit 2"}
    for name, script in (scripts | {"post-write": "exec sleep 600"}).items():
        (folder / f"ctx-{name}").write_text(f"#!/bin/sh\n{script}\n")
        (folder / f"ctx-{name}").chmod(0o755)
    bridge.write_text(bridge.read_text().replace(str(world.bin_dir), str(folder)))
    agent.once("Add a file", agent.create("still.py", "WORKS = True"))
    assert (world.app / "still.py").exists()
