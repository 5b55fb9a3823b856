"""Recall in Claude Code: what reaches the model, and what does not."""

from agents import Claude
from world import World, holds, lacks

GOAL = "Stop bursts passing the gateway rate limiter"
STEP = "Add a sliding window to the limiter"
PROMPT = "The rate limiter lets bursts through on the gateway"


def test_a_recall_and_the_users_memories_reach_the_model(world: World) -> None:
    claude = Claude(world)
    world.ctx("init")
    world.ctx("handoff", "create", "--private", "--topic", "limits", "--goal", GOAL, "--next", STEP)
    world.ctx("remember", "I use pnpm, never npm")
    session = claude.open()

    assert session.say("Draw a mascot for the landing page")[0].framed("recall") == []
    request = session.say(PROMPT)[0]
    (recall,) = request.framed("recall")
    holds(recall, "Topic limits", GOAL, STEP)
    lacks(recall, "mascot")
    holds(request.framed("memory")[0], "never npm")
    assert session.say("Make the gateway limiter stricter")[0].framed("recall") == [recall], "said once"
