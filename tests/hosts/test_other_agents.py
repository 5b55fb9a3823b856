"""Codex and Gemini CLI, after `ctx init` alone."""

from agents import Agent, Claude, Codex, Gemini
from model import Reply
from world import World, holds

LOGIN = "Fix the login timeout in the session store. Never touch the billing tables."


def check_brief_after_clear(agent: Agent) -> None:
    session = agent.open()
    first = session.say(LOGIN, agent.create("session.py", "TIMEOUT = 30"), Reply("Raised the timeout."))[0]
    holds(first.everything, "continuity-ledger", "handoff-tracking", "artifact-query")
    session.clear()
    holds(session.say("go on")[0].brief, "login timeout", "Never touch the billing tables", "session.py")
    agent.world.assert_healthy()


def test_codex_gets_a_brief_after_clear_once_its_hooks_are_trusted(world: World) -> None:
    codex = Codex(world)
    holds(world.ctx("init"), "trust")
    holds(world.doctor()["Codex"]["detail"], "not trusted")
    check_brief_after_clear(codex)

    hooks = world.home / ".codex/hooks.json"
    hooks.write_text(hooks.read_text().replace('"timeout": 10', '"timeout": 20', 1))
    holds(world.doctor()["Codex"]["detail"], "1 hook not trusted")


def test_gemini_gets_a_brief_after_clear(world: World) -> None:
    gemini = Gemini(world)
    world.ctx("init")
    check_brief_after_clear(gemini)


def test_work_begun_in_claude_code_is_carried_on_in_codex(world: World) -> None:
    claude, codex = Claude(world), Codex(world)
    world.ctx("init")
    session = claude.open()
    session.say(LOGIN, claude.create("session.py", "TIMEOUT = 30"), Reply("Raised the timeout."))
    session.quit()

    start, resumed = codex.open().say("go on", codex.shell("ctx resume"))
    holds(start.text, "login timeout")
    holds(resumed.text, "Never touch the billing tables", "session.py")


def test_codex_offers_a_menu_when_two_threads_could_be_meant(world: World) -> None:
    codex = Codex(world)
    world.ctx("init")
    first = codex.open()
    second = codex.open()
    first.say(LOGIN)
    second.say("Add a CSV export to the monthly report page.")
    first.clear()
    request = first.say("go on")[0]
    assert request.framed("brief") == []
    holds(request.framed("threads")[0], "login timeout", "CSV export")


def test_codex_is_warned_before_automatic_compaction_and_briefed_after(world: World) -> None:
    codex = Codex(world)
    world.ctx("init")
    # It compacts at about 245,000 tokens.
    growth = [codex.shell(f"echo {size}", tokens=size) for size in range(100_000, 280_000, 20_000)]
    requests = codex.open().say(LOGIN, *growth)
    compaction = [request.kind for request in requests].index("summary")
    assert len(requests[compaction - 1].framed("warning")) == 2
    holds(requests[-1].brief, "login timeout", "Never touch the billing tables")


def test_gemini_is_warned_before_compression(world: World) -> None:
    gemini = Gemini(world)
    world.ctx("init")
    session = gemini.open()
    # It compresses at about 524,000 tokens.
    session.say(LOGIN, Reply("Read the store.", tokens=470_000))
    holds(session.say("go on")[0].framed("warning")[0], "ctx ledger update")
