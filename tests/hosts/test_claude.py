"""Carrying on in Claude Code, after `ctx init` alone."""

from agents import Claude
from model import Reply
from world import World, holds, lacks

LOGIN = "Fix the login timeout in the session store. Never touch the billing tables."
EXPORT = "Add a CSV export to the monthly report page."


def test_two_agents_in_one_folder_each_get_their_own_brief(world: World) -> None:
    claude = Claude(world)
    world.ctx("init")
    first, second = claude.open(), claude.open()
    first.say(LOGIN, claude.create("session.py", "TIMEOUT = 30"), Reply("Raised the timeout."))
    second.say(EXPORT, claude.create("export.py", "import csv"), Reply("Began the export."))
    first.clear()
    second.clear()

    brief = first.say("go on")[0].brief
    holds(brief, "login timeout", "Never touch the billing tables", "session.py")
    lacks(brief, EXPORT)
    brief = second.say("go on")[0].brief
    holds(brief, "CSV export", "export.py")
    lacks(brief, "billing tables")


def test_two_clears_in_a_row_lose_nothing(world: World) -> None:
    claude = Claude(world)
    world.ctx("init")
    session = claude.open()
    session.say(LOGIN, claude.create("session.py", "TIMEOUT = 30"), Reply("Raised the timeout."))
    session.clear()
    session.clear()
    holds(session.say("go on")[0].brief, "login timeout", "Never touch the billing tables", "session.py")
    assert len(list(world.home.glob(".claude/projects/*/*.jsonl"))) == 3, "each clear starts a conversation"
    assert world.run("git", "status", "--porcelain") == "?? session.py\n"
    world.assert_healthy()


def test_the_brief_follows_manual_compaction(world: World) -> None:
    claude = Claude(world)
    world.ctx("init")
    session = claude.open()
    session.say(LOGIN, claude.create("session.py", "TIMEOUT = 30"), Reply("Raised the timeout."))
    session.compact()
    holds(session.say("go on")[0].brief, "login timeout", "Never touch the billing tables", "session.py")


def test_the_last_warning_and_then_the_brief_frame_automatic_compaction(world: World) -> None:
    claude = Claude(world, "Bash(echo *)", "Bash(sleep *)")
    world.ctx("init")
    # One long turn, past the default model's compaction point of about 367,000 tokens.
    sizes = [20_000, *range(120_000, 400_000, 20_000)]
    # The transcript lags by about 0.1 s, which only a mock model outruns.
    growth = [claude.shell(f"sleep 0.3; echo {size}", tokens=size) for size in sizes]
    requests = claude.open().say(LOGIN, claude.create("session.py", "TIMEOUT = 30"), *growth)

    compaction = [request.kind for request in requests].index("summary")
    before, after = requests[compaction - 1], requests[compaction + 1]
    warnings = before.framed("warning")
    assert len(warnings) == 2, f"one warning for each upper tier: {warnings}"
    holds(warnings[0], "ctx ledger update")
    holds(warnings[-1], "Compaction is near")
    holds(after.brief, "login timeout", "Never touch the billing tables", "session.py")
    assert requests[-1].framed("warning") == [], "no stale warning after compaction"


def test_the_lines_of_a_handoff_asked_for_after_a_commit_are_in_the_brief(world: World) -> None:
    claude = Claude(world, "Bash(git:*)")
    world.ctx("init")
    session = claude.open()
    commit = claude.shell("git add -A && git -c user.name=t -c user.email=t@example.com commit -m Raise")
    lines = '--next "Add backoff" --decision "Retry only on 5xx" --failed "A fixed delay"'
    requests = session.say(
        LOGIN,
        claude.create("session.py", "TIMEOUT = 30"),
        commit,
        claude.shell(f"ctx handoff create {lines}"),
    )
    holds(requests[-1].framed("ledger")[0], "ctx ledger update")
    session.clear()
    brief = session.say("go on")[0].brief
    holds(brief, "Next:\n- Add backoff", "Decisions:\n- Retry only on 5xx", "Dead ends:\n- A fixed delay")


def test_a_subagent_gets_the_users_memories_and_lasting_words(world: World) -> None:
    claude = Claude(world)
    world.ctx("init")
    world.ctx("remember", "I use pnpm")
    task = {"description": "Look", "prompt": "Count the zebras", "subagent_type": "general-purpose"}
    session = claude.open()
    session.begin(LOGIN, Reply(tool="Agent", arguments=task), Reply("Three."))
    session.wait("the subagent", lambda: any(request.framed("keep") for request in world.model.requests))
    told = next(request for request in world.model.requests if request.framed("keep"))
    holds(told.text, "Count the zebras", "I use pnpm", "Never touch the billing tables.")
    lacks(told.text, "login timeout")
