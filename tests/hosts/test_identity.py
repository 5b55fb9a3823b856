"""Which project's history reaches the model in Claude Code."""

import shutil

from agents import Claude
from world import World, holds, lacks


def test_a_reused_folder_brings_nothing_of_the_old_project(world: World) -> None:
    claude = Claude(world)
    world.ctx("init")
    world.ctx("remember", "The walrus account is paid monthly", "--scope", "project")
    world.ctx("ledger", "update", "--goal", "Port the walrus parser", "--next", "Test the walrus parser")
    holds(claude.once("Carry on")[0].framed("memory")[0], "walrus")

    other = world.home / "other"
    world.run("git", "init", "-qb", "main", other)
    world.run("git", "-C", other, "commit", "-qm", "Other", "--allow-empty")
    shutil.rmtree(world.app)
    world.app.mkdir()
    world.run("git", "clone", "-q", other, ".")
    lacks(claude.once("Carry on with the parser")[0].text, "walrus")
