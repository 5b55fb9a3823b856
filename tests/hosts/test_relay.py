"""One task, passed through every agent in turn."""

from agents import Agent, Claude, Codex, Copilot, Gemini
from model import Reply
from opencode import OpenCode
from pi import Pi
from world import World, holds

TASK = "Port the invoice exporter to the new API. Never touch the billing tables."
PARTS = ["headers", "totals", "taxes", "currencies", "footers", "signatures"]


def test_each_of_six_agents_receives_the_work_of_those_before_it(world: World) -> None:
    agents: list[Agent] = [kind(world) for kind in (Claude, Codex, Gemini, Copilot, OpenCode, Pi)]
    world.ctx("init")
    so_far: list[str] = []
    for agent, part in zip(agents, PARTS, strict=True):
        prompt, reply = "go on" if so_far else TASK, f"Ported the {part}."
        # With its daemon, Codex holds a conversation open for a minute after the user has quit.
        session = agent.open("--no-daemon") if isinstance(agent, Codex) else agent.open()
        first = session.say(prompt, agent.create(f"{part}.py", "PORTED = True"), Reply(reply))[0]
        session.quit()
        if so_far:
            # A fresh start gets a few lines, and the request that takes the thread up gets all of it.
            holds(first.framed("brief")[-1], *so_far)
        so_far += [TASK, reply, f"{part}.py"]
    assert len(list(world.store.glob("projects/*/threads/*.json"))) == 1
    world.assert_healthy()
