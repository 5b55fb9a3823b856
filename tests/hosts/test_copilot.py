"""Copilot CLI, after `ctx init` alone."""

import json

from agents import Copilot
from model import Json, Reply
from world import World, holds, lacks, write

LOGIN = "Fix the login timeout in the session store. Never touch the billing tables."


def journals(world: World) -> list[list[Json]]:
    paths = world.store.glob("projects/*/journals/*.jsonl")
    found = [[json.loads(line) for line in path.read_text().splitlines()] for path in paths]
    return sorted(found, key=lambda journal: journal[0]["started"])


def stored(journal: list[Json], kind: str, key: str) -> list[object]:
    return [event[key] for event in journal if event.get("type") == kind]


def subagent(copilot: Copilot) -> list[Reply]:
    task = {"agent_type": "task", "name": "helper", "description": "Help", "prompt": "Write the helper."}
    return [Reply(tool="task", arguments=task), copilot.create("helper.py", "pass"), Reply("Wrote it.")]


def test_copilot_gets_a_brief_after_a_clear_and_a_compaction_and_recalls(world: World) -> None:
    copilot = Copilot(world)
    world.ctx("init")
    failed = "Resizing thumbnails with ImageMagick ran out of memory"
    world.ctx("handoff", "create", "--title", "Thumbnail resizing", "--failed", failed)
    world.ctx("remember", "Indent with four spaces")
    session = copilot.open("--allow-tool=shell(false)")
    work = [copilot.create("session.py", "TIMEOUT = 30"), copilot.shell("false"), *subagent(copilot)]
    requests = session.say(LOGIN, *work, Reply("Raised the timeout."))
    holds(requests[0].everything, "continuity-ledger", "handoff-tracking", "ctx-search")
    holds(requests[3].text, "Write the helper", "Indent with four spaces")
    session.say("Switch the store to Redis", Reply("Switched."))
    holds(world.ctx("ledger", "show"), "Switched.")
    session.submit("/rewind", lambda: session.shows("Rewound the conversation"))
    session.press("C-u")
    session.clear()
    brief = session.say("go on")[0].brief
    holds(brief, "Never touch the billing tables", "Raised the timeout", "session.py", "helper.py")
    lacks(brief, "Redis", "Write the helper")
    session.wait_for("ctx: ledger restored")

    first = journals(world)[0]
    assert stored(first, "request", "text") == [LOGIN]
    assert stored(first, "command", "ok") == [False]

    session.submit("/compact", lambda: session.shows("Compaction completed"))
    request = session.say("Should we resize the thumbnails with ImageMagick?")[0]
    holds(request.brief, "Never touch the billing tables")
    holds(request.text, "ran out of memory")
    assert len(journals(world)) == 2
    world.assert_healthy()


def test_copilot_is_warned_before_automatic_compaction_and_briefed_after(world: World) -> None:
    copilot = Copilot(world)
    world.ctx("init")
    # It starts to compact at about 134,000 tokens, and goes on working meanwhile.
    sizes = [70_000, 100_000, 120_000, 140_000, 141_000, 30_000, 31_000]
    # Usage reaches the transcript up to 0.2 s late, so after a quicker command a warning comes one call later.
    session = copilot.open("--allow-tool=shell(sleep)")
    requests = session.say(LOGIN, *(copilot.shell("sleep 0.6", tokens=size) for size in sizes))
    compaction = [request.kind for request in requests].index("summary")
    assert len(requests[compaction].framed("warning")) == 2
    holds(requests[-1].brief, "login timeout", "Never touch the billing tables")
    assert requests[-1].framed("warning") == []


def test_copilot_asks_only_for_what_the_user_decides(world: World) -> None:
    copilot = Copilot(world)
    world.ctx("init")
    session = copilot.open()
    search = Reply(tool="ctx-record", arguments={"decision": ["Keep the cookie"]})
    session.say(LOGIN, copilot.shell("ctx ledger update --next 'Raise it to 60 s'"), search)
    holds(world.ctx("ledger", "show"), "login timeout", "Raise it to 60 s", "Keep the cookie")
    assert session.is_asked("ctx status && touch made")

    write(world.app / ".aiexclude", "vault.py\n")
    write(world.app / "vault.py", "def unlock_vault(): ...\n")
    write(world.app / "door.py", "def unlock_door(): ...\n")
    found = session.say("Look for it", copilot.shell("ctx symbols unlock"))[-1].text
    holds(found, "unlock_door")
    lacks(found, "unlock_vault")
    holds(world.ctx("symbols", "unlock"), "unlock_vault")

    session.submit("/plan", lambda: session.shows("Execution mode: Plan"))
    plan = Reply(tool="exit_plan_mode", arguments={"summary": "Move the timeout into the settings"})
    turn = session.begin("Plan the rest", copilot.shell("ctx ledger update --next Planned"), plan)
    session.wait_for(r"❯ 2\. Accept plan", nudge="Down")
    session.wait_for(turn.mark, nudge="Enter")
    session.wait_until_idle()
    lacks(world.ctx("ledger", "show"), "Planned")
    assert stored(journals(world)[0], "plan", "text") == ["Move the timeout into the settings"]
    assert stored(journals(world)[0], "request", "text")[-1] == "Plan the rest"
    session.quit()

    session = copilot.open("--allow-tool=shell", "--deny-tool=shell(ctx status)", "--deny-tool=ctx")
    assert session.is_asked("ctx remember 'Use tabs'")
    session.say("Record it", Reply(tool="ctx-record", arguments={"decision": ["Denied words"]}))
    lacks(world.ctx("ledger", "show"), "Denied words")


def test_copilot_is_recorded_once_and_as_itself_through_claude_codes_hooks(world: World) -> None:
    copilot = Copilot(world)
    world.ctx("init", "--project", "--host", "claude")
    for count in (1, 2):
        session = copilot.open("--allow-tool=shell(false)")
        work = [copilot.create(f"s{count}.py", "TIMEOUT = 30"), copilot.shell("false")]
        session.say(LOGIN, *work, *(subagent(copilot) if count == 1 else []), Reply("Raised it."))
        session.clear()
        holds(session.say("go on")[0].brief, "billing tables", f"s{count}.py")
        session.quit()
        assert [journal[0]["host"] for journal in journals(world)] == ["copilot"] * 2 * count
        assert stored(journals(world)[-2], "request", "text") == [LOGIN]
        assert stored(journals(world)[-2], "command", "command") == ["false"]
        # The second time it has hooks of its own as well.
        world.ctx("init", "--project", "--host", "copilot")


def test_copilots_past_is_imported_and_it_works_on_once_ctx_is_gone(world: World) -> None:
    copilot = Copilot(world)
    session = copilot.open()
    session.say(LOGIN, copilot.create("session.py", "TIMEOUT = 30"), Reply("Raised the timeout."))
    session.submit("/fork", lambda: session.shows("Forked from"))
    session.say("Try a cookie instead")
    session.submit("/quit", lambda: session.shows("Forked this session"))
    session.quit()
    holds(world.ctx("import"), "2 conversations")
    original, fork = journals(world)
    assert (stored(original, "request", "text"), stored(original, "edit", "path")) == (
        [LOGIN],
        ["session.py"],
    )
    assert stored(fork, "request", "text") == ["Try a cookie instead"]

    world.log_hook_calls()
    world.ctx("init")
    copilot.once("Say hello")
    assert stored(journals(world)[-1], "request", "origin") == ["scripted"]
    (world.bin_dir / "ctx-pre-tool").unlink()
    copilot.once("Add a file", copilot.create("later.py", "pass"))
    assert (world.app / "later.py").exists()
