"""The repository as a Claude Code plugin and marketplace."""

import shutil
from pathlib import Path

from agents import Claude, Codex
from world import REPOSITORY, World, holds, lacks, write

LOGIN = "Fix the login timeout in the session store."
HINT = "needs the ctx executables"


def copy_of_repository(world: World) -> Path:
    """With a small build folder in place of the real one."""
    ignored = shutil.ignore_patterns(".git", "target", "node_modules")
    write(world.folder / "ctx/target/debug/built", "")
    return shutil.copytree(
        REPOSITORY, world.folder / "ctx", symlinks=True, ignore=ignored, dirs_exist_ok=True
    )


def assert_only_the_plugin_is_in(folder: Path) -> None:
    names = {path.name for path in folder.rglob("*")}
    assert {"launch", "SKILL.md"} <= names and not names & {"target", "crates"}, names


def install(world: World) -> Claude:
    claude, copy = Claude(world), copy_of_repository(world)
    for manifest in (copy, copy / ".claude-plugin/ctx"):
        holds(claude.run("plugin", "validate", manifest), "Validation passed")
    claude.run("plugin", "marketplace", "add", copy)
    claude.run("plugin", "install", "ctx@ctx")
    assert_only_the_plugin_is_in(world.home / ".claude/plugins")
    return claude


def test_it_works_alone_and_fires_once_beside_init(world: World) -> None:
    claude, calls = install(world), world.log_hook_calls()
    for with_init in (False, True):
        if with_init:
            world.ctx("init")
        calls.write_text("")
        session = claude.open()
        first = session.say(LOGIN)[0]
        assert first.everything.count("continuity-ledger") == 1, "the skill is listed once"
        session.clear()
        holds(session.say("go on")[0].brief, "login timeout")
        session.quit()
        assert calls.read_text().count("ctx-prompt-submit") == 2, "once for each prompt"
        assert claude.run("mcp", "list").count("Connected") == 1


def test_codex_installs_it_too(world: World) -> None:
    codex = Codex(world)
    codex.run("plugin", "marketplace", "add", copy_of_repository(world))
    codex.run("plugin", "add", "ctx@ctx")
    assert_only_the_plugin_is_in(world.home / ".codex/plugins")
    session = codex.open()
    holds(session.say(LOGIN, codex.create("session.py", "TIMEOUT = 30"))[0].everything, "continuity-ledger")
    session.clear()
    holds(session.say("go on")[0].brief, "login timeout", "session.py")
    world.assert_healthy()


def test_without_the_executables_it_says_once_how_to_get_them(world: World) -> None:
    claude = install(world)
    world.set_path(world.env["PATH"].removeprefix(f"{world.bin_dir}:"))
    session = claude.open()
    session.say(LOGIN)
    holds(session.screen(), HINT, "cargo install")
    session.quit()

    session = claude.open()
    session.say(LOGIN)
    lacks(session.screen(), HINT, "hook error")
