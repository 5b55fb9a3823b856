"""A pack reaches the model whole."""

import json

from agents import Agent, Claude, Codex, Gemini
from model import Reply
from world import World, holds, write

TASK = "round the invoice totals"


def furnish(world: World) -> None:
    body = "def invoice_total_{0}(invoice):\n    return round(invoice.accumulated_amount * {0})\n\n"
    write(world.app / "invoice.py", "".join(map(body.format, range(1500))))
    world.ctx("init")


def check_shell(world: World, agent: Agent) -> None:
    furnish(world)
    for flags in ("--page 1", "--budget deep --page 2"):
        whole = world.ctx("pack", TASK, *flags.split())
        assert len(whole) > 20_000
        command = f"ctx pack '{TASK}' {flags.removesuffix('--page 1')}"
        seen = agent.once("Look at the invoices", agent.shell(command))[-1].everything
        # Codex gives its model the output as a JSON string.
        holds(seen, json.dumps(whole) if isinstance(agent, Codex) else whole.strip())


def test_claude_code_sees_a_whole_pack(world: World) -> None:
    check_shell(world, Claude(world))


def test_codex_sees_a_whole_pack(world: World) -> None:
    check_shell(world, Codex(world))


def test_gemini_sees_a_whole_pack(world: World) -> None:
    check_shell(world, Gemini(world))


def test_claude_code_sees_a_page_over_mcp(world: World) -> None:
    claude = Claude(world)
    furnish(world)
    call = Reply(tool="mcp__ctx__pack", arguments={"task": TASK, "budget": 25_000})
    holds(claude.once("Look at the invoices", call)[-1].everything, "with `page`: 2</pack_page>")
