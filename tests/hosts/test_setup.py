"""What `ctx init` installs besides the hooks, and `ctx init --project`."""

from agents import Agent, Claude, Codex, Gemini
from model import Reply
from world import Terminal, World, holds

LOGIN = "Fix the login timeout in the session store."


def check_project(agent: Agent) -> None:
    """The project's hooks work alone, and stand down beside the user's."""
    world, calls = agent.world, agent.world.log_hook_calls()
    for init in (["init", "--project"], ["init"]):
        world.ctx(*init)
        session = agent.open()
        calls.write_text("")
        holds(session.say(LOGIN)[0].everything, "continuity-ledger")
        session.clear()
        holds(session.say("go on")[0].brief, "login timeout")
        assert calls.read_text().count("ctx-prompt-submit") == 2, "once for each prompt"
        session.quit()
        world.assert_healthy()
        world.ctx("ledger", "done")


def test_a_project_in_claude_code(world: World) -> None:
    check_project(Claude(world, enableAllProjectMcpServers=True))


def test_a_project_in_codex(world: World) -> None:
    check_project(Codex(world))


def test_a_project_in_gemini(world: World) -> None:
    check_project(Gemini(world))


def test_claude_code_has_the_commands_the_server_and_the_status_line(world: World) -> None:
    claude = Claude(world)
    world.ctx("init")
    holds(claude.run("mcp", "list"), "Connected")
    holds(claude.once("/query-artifacts proxy faults")[0].text, "Search past work for: proxy faults")
    session = claude.open()
    session.say(LOGIN)
    session.wait_for(r"\d+%.*login timeout")


def test_codex_has_the_commands_and_the_server(world: World) -> None:
    codex = Codex(world)
    world.ctx("init")
    holds(codex.once("$query-artifacts proxy faults")[0].text, "Search past work for")
    holds(
        codex.once("List them", Reply(tool="exec", arguments="text(ALL_TOOLS.map(tool => tool.name))"))[
            -1
        ].text,
        "mcp__ctx__",
    )


def test_gemini_has_the_commands_and_the_server(world: World) -> None:
    gemini = Gemini(world)
    world.ctx("init")
    request = gemini.once("/query-artifacts proxy faults")[0]
    holds(request.everything, "Search past work for: proxy faults", "mcp_ctx_")


def test_at_a_terminal_init_asks_first(world: World) -> None:
    Claude(world)
    settings = world.home / ".claude/settings.json"
    for answer in "ny":
        terminal = Terminal(world, ["ctx", "init"])
        terminal.wait_for("Make these changes")
        terminal.wait_for("EXITED", nudge=answer)
        assert ("ctx-stop" in settings.read_text()) == (answer == "y")
