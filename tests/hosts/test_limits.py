"""What the agent may not read, write or reach by itself, it may not through ctx."""

import json

from agents import Agent, Claude, Gemini
from model import Reply
from world import World, holds, lacks, write

HANDOFF = "ctx handoff create --next Ship"


def furnish(world: World) -> None:
    write(world.app / "private/pay.py", "def salary_of(name):\n    return 91817\n")
    write(world.app / "tax.py", "def salary_tax():\n    return 40404\n")
    write(world.home / "diary.md", "## Next\n- Call the doctor\n")
    world.ctx("init")


def check_files(world: World, agent: Agent, *more: Reply) -> None:
    commands = ["ctx pack salary", "ctx symbols salary", f"ctx handoff create --from {world.home}/diary.md"]
    seen = agent.once("Look at the pay", *map(agent.shell, commands), *more)[-1].everything
    holds(seen, "40404", "outside this project")
    lacks(seen, "91817", "salary_of")
    assert not (world.app / ".ctx").exists()


def test_claude_codes_read_denials_hold(world: World) -> None:
    claude = Claude(world)
    write(world.app / ".claude/settings.json", {"permissions": {"deny": ["Read(./private/**)"]}})
    furnish(world)
    check_files(world, claude, Reply(tool="mcp__ctx__pack", arguments={"files": ["private/pay.py"]}))


def test_geminiignore_holds(world: World) -> None:
    gemini = Gemini(world)
    write(world.app / ".geminiignore", "private/\n")
    furnish(world)
    check_files(world, gemini, Reply(tool="mcp_ctx_pack", arguments={"files": ["private/pay.py"]}))


def test_gemini_cannot_show_another_projects_work(world: World) -> None:
    gemini = Gemini(world)
    world.ctx("init")
    client = world.home / "client"
    world.run("git", "init", "-q", client)
    added = world.run("sh", "-c", f"cd {client} && ctx work add 'Merge with Initech' --json")
    show = f"ctx work show {json.loads(added)['id']}"
    seen = gemini.once("Show it", gemini.shell(show), gemini.shell(f"cd {client} && {show}"))[-1].everything
    holds(seen, "no work item")
    lacks(seen, "Initech")


def test_geminis_plan_mode_gets_no_shell(world: World) -> None:
    gemini = Gemini(world)
    world.ctx("init")
    record = Reply(tool="mcp_ctx_work", arguments={"title": "Ship"})
    gemini.argv[-1] = "plan"
    gemini.once("Plan the release", gemini.shell(HANDOFF), record)
    assert not (world.app / ".ctx").exists()
    gemini.argv[-1] = "default"
    gemini.once("Hand it over", gemini.shell(HANDOFF), record)
    assert (world.app / ".ctx/handoffs").exists() and (world.app / ".ctx/work").exists()


def test_claude_codes_plan_mode_is_read_only(world: World) -> None:
    claude = Claude(world)
    world.ctx("init")
    session = claude.open("--permission-mode", "plan")
    holds(session.say("Plan the release", claude.shell(HANDOFF))[-1].everything, "plan mode is read-only")
    assert not (world.app / ".ctx").exists()
    session.wait("plan mode to end", lambda: not session.shows("plan mode on"), nudge="BTab")
    session.say("Hand it over", claude.shell(HANDOFF))
    assert (world.app / ".ctx/handoffs").exists()


def test_claude_code_may_write_as_soon_as_its_plan_is_accepted(world: World) -> None:
    claude = Claude(world)
    world.ctx("init")
    session = claude.open("--permission-mode", "plan")
    turn = session.begin("Plan the release", Reply(tool="ExitPlanMode"), claude.shell(HANDOFF))
    session.wait_for(r"❯ 1\. Yes")
    session.wait_for(turn.mark, nudge="Enter")
    assert (world.app / ".ctx/handoffs").exists(), turn.requests()[-1].text
