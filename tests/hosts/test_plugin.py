"""The repository as a Claude Code plugin and marketplace."""

import shutil

from agents import Claude
from world import REPOSITORY, World, holds, lacks

LOGIN = "Fix the login timeout in the session store."
HINT = "needs the ctx executables"


def install(world: World) -> Claude:
    """From a copy, as the client would also copy the build folder."""
    copy = world.folder / "ctx"
    shutil.copytree(REPOSITORY, copy, True, shutil.ignore_patterns(".git", "target", "node_modules"))
    claude = Claude(world)
    for manifest in (copy, copy / ".claude-plugin/plugin.json"):
        holds(claude.run("plugin", "validate", manifest), "Validation passed")
    claude.run("plugin", "marketplace", "add", copy)
    claude.run("plugin", "install", "ctx@ctx")
    return claude


def test_it_works_alone_and_fires_once_beside_init(world: World) -> None:
    claude = install(world)
    for with_init in (False, True):
        if with_init:
            world.ctx("init")
        session = claude.open()
        first = session.say(LOGIN)[0]
        assert first.everything.count("continuity-ledger") == 1, "the skill is listed once"
        session.clear()
        holds(session.say("go on")[0].brief, "login timeout")
        session.quit()


def test_without_the_executables_it_says_once_how_to_get_them(world: World) -> None:
    claude = install(world)
    world.env["PATH"] = world.env["PATH"].removeprefix(f"{world.bin_dir}:")
    (world.home / ".profile").unlink()
    session = claude.open()
    session.say(LOGIN)
    holds(session.screen(), HINT, "cargo install")
    session.quit()

    session = claude.open()
    session.say(LOGIN)
    lacks(session.screen(), HINT, "hook error")
