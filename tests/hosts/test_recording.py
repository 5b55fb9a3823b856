"""What the real clients' conversations leave in the journals."""

import json

from agents import Agent, Claude, Codex, Gemini, Session
from model import Json, Reply
from world import World, holds, lacks, write

LOGIN = "Fix the login timeout in the session store."
UNDONE = "Always use zeppelin for the sessions."


def events(world: World, kind: str) -> list[Json]:
    lines = [
        line for path in world.store.glob("**/journals/*.jsonl") for line in path.read_text().splitlines()
    ]
    return sorted(
        (event for event in map(json.loads, lines) if event.get("type") == kind),
        key=lambda event: event["at"],
    )


def requests(world: World) -> list[tuple[str, str]]:
    return [(event.get("origin", "typed"), event["text"]) for event in events(world, "request")]


def begin_two_turns(agent: Agent) -> Session:
    agent.world.ctx("init")
    session = agent.open()
    session.say(LOGIN, agent.create("session.py", "TIMEOUT = 30"))
    session.say(UNDONE, Reply("Switched to zeppelin."))
    return session


def choose_last_turn(session: Session, menu: str, question: str) -> None:
    session.submit("/rewind", lambda: session.shows(menu))
    session.press("Up")
    session.wait_for(question, nudge="Enter")
    session.wait("the rewind", lambda: not session.shows(question), nudge="Enter")


def drop_restored_prompt(session: Session) -> None:
    session.wait("the prompt to come back", lambda: session.is_typed(UNDONE))
    session.wait("an empty input", lambda: not session.is_typed(UNDONE), nudge="C-u")


def check_undone(world: World, session: Session) -> None:
    session.clear()
    brief = session.say("go on")[0].brief
    holds(brief, "login timeout")
    lacks(brief + world.ctx("query", "zeppelin", "--json"), "zeppelin")
    assert len(events(world, "rewound")) == 2


def test_a_rewind_in_claude_code(world: World) -> None:
    session = begin_two_turns(Claude(world))
    choose_last_turn(session, "Restore the code", "Restore conversation")
    drop_restored_prompt(session)
    session.say("Keep the store as it is.")
    check_undone(world, session)


def test_a_rewind_and_then_a_clear_in_gemini(world: World) -> None:
    session = begin_two_turns(Gemini(world))
    choose_last_turn(session, "Enter to select a message", "Rewind conversation")
    drop_restored_prompt(session)
    check_undone(world, session)


def test_a_rewind_and_then_a_clear_in_codex(world: World) -> None:
    session = begin_two_turns(Codex(world))
    session.wait_for("↵ rewind", nudge="Escape")
    session.wait_for("Conversation reverted", nudge="Enter")
    drop_restored_prompt(session)
    check_undone(world, session)


def test_scripted_runs_are_marked_in_every_agent(world: World) -> None:
    claude, codex, gemini = Claude(world), Codex(world), Gemini(world)
    world.ctx("init")
    session = codex.open()
    session.say(LOGIN)
    session.quit()
    for agent in (claude, codex, gemini):
        agent.once("Write a commit message. Never use tools.")
    assert [origin for origin, _ in requests(world)] == ["typed", "scripted", "scripted", "scripted"]
    lacks(claude.open().say("go on")[0].text, "Never use tools")


def test_a_paste_a_job_and_a_hidden_status_in_claude_code(world: World) -> None:
    claude = Claude(world, "Bash")
    world.ctx("init")
    session = claude.open()
    preview = Reply(
        tool="Bash", arguments={"command": "sleep 600 && npm run preview", "run_in_background": True}
    )
    session.say(LOGIN, preview, claude.shell("./no_tests.sh | tail"))
    assert events(world, "command")[-1]["ok"] is not True
    session.clear()
    session.tmux("set-buffer", "Never retry\n" * 30)
    session.tmux("paste-buffer", "-p", "-t", session.pane)
    session.wait("the paste to be sent", lambda: len(requests(world)) == 2, nudge="Enter")
    assert requests(world)[-1][1].startswith("<pasted>Never retry")
    session.wait("the model to be asked", lambda: any(sent.framed("brief") for sent in world.model.requests))
    holds(next(sent.brief for sent in world.model.requests if sent.framed("brief")), "npm run preview")
    assert [job["running"] for job in events(world, "job")] == [True]


def test_a_test_that_gemini_timed_out_did_not_pass(world: World) -> None:
    gemini = Gemini(world)
    path = world.home / ".gemini/settings.json"
    tools = {"allowed": ["run_shell_command"], "shell": {"inactivityTimeout": 2}}
    write(path, json.loads(path.read_text()) | {"tools": tools})
    write(world.app / "test", "echo 3 passed; sleep $1\n")
    world.ctx("init")
    gemini.open().say(LOGIN, gemini.shell("sh ./test 0"), gemini.shell("sh ./test 60"))
    assert [run["ok"] for run in events(world, "command")] == [True, None]


def test_the_thread_commands_and_mcp_follow_claude_code_into_a_worktree(world: World) -> None:
    claude = Claude(world, "Bash", "EnterWorktree")
    world.ctx("init")
    session = claude.open()
    session.say(LOGIN, claude.create("session.py", "TIMEOUT = 30"))
    session.say(
        "Go on in a worktree.",
        Reply(tool="EnterWorktree", arguments={"name": "fix"}),
        claude.create(".claude/worktrees/fix/lock.py", "def release_zeppelin(): pass"),
        claude.shell("ctx ledger update --next 'Release the lock'"),
    )
    found = session.say("Find it.", Reply(tool="mcp__ctx__symbols", arguments={"query": "zeppelin"}))[-1]
    holds(found.text, "lock.py:1")
    assert [edit["path"] for edit in events(world, "edit")] == ["session.py", "lock.py"]
    assert len(requests(world)) == 3 and len(json.loads(world.ctx("ledger", "list", "--json"))) == 1


def test_claude_code_is_warned_before_a_compaction_window_of_its_own(world: World) -> None:
    claude = Claude(world, "Bash(echo *)", "Bash(sleep *)")
    world.env["CLAUDE_CODE_AUTO_COMPACT_WINDOW"] = "150000"
    world.ctx("init")
    growth = [claude.shell(f"sleep 0.3; echo {size}", tokens=size) for size in range(20_000, 150_000, 15_000)]
    sent = claude.open().say(LOGIN, *growth)
    compaction = [request.kind for request in sent].index("summary")
    holds(sent[compaction - 1].framed("warning")[-1], "117k")


def test_off_is_off_in_claude_code(world: World) -> None:
    claude = Claude(world)
    world.ctx("init")
    session = claude.open()
    session.say(LOGIN)
    world.ctx("off")
    session.say("We are buying zeppelin.", Reply("Noted zeppelin."))
    world.ctx("on")
    session.say("Add a test.")
    world.env["CTX_OFF"] = "1"
    claude.once("What does zeppelin cost?")
    del world.env["CTX_OFF"]
    world.ctx("import")
    assert requests(world) == [("typed", LOGIN), ("typed", "Add a test.")]
    assert [
        path for path in world.store.rglob("*") if path.is_file() and b"zeppelin" in path.read_bytes()
    ] == []
