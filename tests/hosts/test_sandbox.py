"""Inside an agent's own sandbox the store is read-only, and the skills' commands must work all the same."""

import json
import re

from agents import Agent, Claude, Codex, Session
from model import serial
from world import REPOSITORY, World, holds, lacks

LOGIN = "Fix the login timeout in the session store."


def run(session: Session, command: str) -> str:
    """What a command prints when the model runs it. It must succeed."""
    log = session.world.app / f"{next(serial)}.log"
    session.say("go on", session.agent.shell(f"{command} > {log.name} 2>&1 && echo SUCCESS >> {log.name}"))
    output = log.read_text()
    log.unlink()
    assert output.endswith("SUCCESS\n"), f"{command}:\n{output}"
    return output.removesuffix("SUCCESS\n")


def skill_commands(name: str) -> list[str]:
    blocks = re.findall(
        r"```sh\n(.*?)```", (REPOSITORY / "skills" / name / "SKILL.md").read_text(), re.DOTALL
    )
    return [line.partition("  #")[0] for block in blocks for line in block.splitlines()]


def check_skills(agent: Agent) -> None:
    world = agent.world
    world.ctx("init")
    session = agent.open()
    session.say(LOGIN, agent.create("session.py", "TIMEOUT = 30"))
    run(session, f"test ! -w {world.store}")

    handoff = json.loads(run(session, "ctx handoff create --json"))
    written = (world.app / handoff["path"]).read_text()
    holds(written, "session.py")
    # The sandbox mounts stand-ins for these in the repository.
    lacks(written, "login timeout", ".bashrc", ".mcp.json", ".aws")
    run(session, 'ctx handoff create --private --next "Ask the zebrafish team"')
    holds(run(session, "ctx query zebrafish"), "zebrafish team")

    *commands, finish = [
        command.replace("<handoff>", handoff["id"]).replace("<note>", handoff["id"])
        for skill in ("artifact-query", "handoff-tracking", "continuity-ledger")
        for command in skill_commands(skill)
    ]
    for command in commands:
        line = re.search(r"Retry in the client: .*\[(\w+)", world.ctx("resume"))
        run(session, command.replace("<line>", line[1] if line else ""))
    session.clear()
    brief = session.say("go on")[0].brief
    holds(brief, "- Retry in the proxy", "only hid the fault")
    lacks(brief, "- Retry in the client")
    run(session, finish)
    world.assert_healthy()


def test_claude_code(world: World) -> None:
    check_skills(Claude(world, "Bash", sandbox={"enabled": True, "allowUnsandboxedCommands": False}))


def test_codex(world: World) -> None:
    check_skills(Codex(world))
