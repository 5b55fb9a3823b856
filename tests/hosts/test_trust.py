"""What the real clients tell only by a detour: their flags, and a rewind before a clear."""

from agents import Agent, Claude, Codex, Copilot
from model import Reply
from test_limits import furnish
from test_recording import LOGIN, UNDONE, check_undone, choose_last_turn, drop_restored_prompt, events
from world import World, holds, lacks, write

DENYING = 'permissions.own={extends=":workspace",filesystem={":workspace_roots"={private="deny"}}}'


def check_flags(world: World, agent: Agent, *flags: str) -> None:
    furnish(world)
    session = agent.open(*flags)
    seen = session.say("Look at the pay", agent.shell("ctx pack salary"))[-1].everything
    seen += world.ctx("pack", "salary")
    holds(seen, "40404")
    lacks(seen, "91817")


def test_claude_codes_disallowed_tools_hold(world: World) -> None:
    check_flags(world, Claude(world), "--disallowedTools", "Read(./private/**)")


def test_claude_codes_settings_flag_holds_in_its_sandbox(world: World) -> None:
    write(world.home / "strict.json", {"permissions": {"deny": ["Read(./private/**)"]}})
    check_flags(world, Claude(world, sandbox={"enabled": True}), "--settings", "../strict.json")


def test_copilots_denied_reads_hold(world: World) -> None:
    check_flags(world, Copilot(world), "--allow-tool=shell", "--deny-tool=read(pay.py)")


def test_codexs_config_flags_hold(world: World) -> None:
    check_flags(world, Codex(world), "-c", "default_permissions=own", "-c", DENYING)


def test_codexs_profile_holds(world: World) -> None:
    write(world.home / ".codex/strict.config.toml", f'default_permissions="own"\n{DENYING}\n')
    codex = Codex(world)
    world.ctx("init")
    codex.open().quit()
    check_flags(world, codex, "--profile", "strict")


def test_a_rewind_and_then_a_clear_in_claude_code(world: World) -> None:
    claude = Claude(world)
    world.ctx("init")
    session = claude.open()
    session.say(LOGIN, claude.create("session.py", "TIMEOUT = 30"), Reply("Fixed.", tokens=40_000))
    session.say(UNDONE, Reply("Switched to zeppelin.", tokens=110_000))
    session.wait_for("ctx 29%")
    choose_last_turn(session, "Restore the code", "Restore conversation")
    drop_restored_prompt(session)
    session.wait_for("ctx 10%")
    check_undone(world, session)


def test_a_compaction_or_a_resume_is_no_rewind(world: World) -> None:
    claude = Claude(world)
    world.ctx("init")
    session = claude.open()
    session.say(LOGIN, Reply("Fixed.", tokens=40_000))
    session.say(UNDONE, Reply("Switched to zeppelin.", tokens=110_000))
    session.wait_for("ctx 29%")
    session.quit()
    session = claude.open("--continue")
    session.wait_for("ctx 29%")
    session.compact()
    session.wait("the usage to fall", lambda: not session.shows("ctx 29%"))
    session.quit()
    assert events(world, "rewound") == []
