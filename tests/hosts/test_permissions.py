"""The agent runs harmless commands unasked, and the user decides on the rest."""

from agents import Claude, Codex, Gemini, Session
from world import World, holds

HARMLESS = ['ctx query "login timeout" --limit 3', "ctx resume", 'ctx ledger update --next "Share the fix"']
ASKED = ["ctx learnings accept 1a2b", "ctx forget 1a2b", "ctx config set recall false"]
ASKED += ["ctx query --all-projects login", "ctx remember pnpm", "ctx work add --ambient Renew"]
ASKED += ["ctx forget --text hunter2 --yes"]
FLAG_LAST = "ctx query login --json --all-projects"


def check(session: Session, asked: list[str]) -> None:
    assert [command for command in HARMLESS + asked if session.is_asked(command)] == asked


def test_claude_code(world: World) -> None:
    claude = Claude(world)
    world.ctx("init")
    check(claude.open(), [*ASKED, FLAG_LAST])


def test_claude_code_asks_even_if_every_command_is_allowed(world: World) -> None:
    claude = Claude(world, "Bash")
    world.ctx("init")
    check(claude.open(), [*ASKED, FLAG_LAST, "ctx uninstall"])


def test_codex(world: World) -> None:
    codex = Codex(world)
    world.ctx("init")
    session = codex.open()
    check(session, ASKED)
    holds(session.say("Look everywhere", codex.shell(FLAG_LAST))[-1].text, "so that Codex can ask the user")


def test_gemini(world: World) -> None:
    gemini = Gemini(world)
    world.ctx("init")
    check(gemini.open(), [*ASKED, FLAG_LAST])
