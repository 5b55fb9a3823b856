"""OpenCode, through its plug-in."""

import json

import plugin_checks as checks
from model import Reply
from opencode import OpenCode
from plugin_checks import FORCE, LOGIN, events, files, said
from test_learn import accept_guard
from world import World, holds, lacks, write


def test_opencode_gets_a_brief_and_a_recall(world: World) -> None:
    opencode = OpenCode(world)
    before = files(opencode.folder)
    world.ctx("init")
    world.ctx("uninstall")
    assert files(opencode.folder) == before
    world.ctx("init")
    write(opencode.folder / "commands/audit.md", "Look hard at $1.")
    session = checks.check_brief_and_recall(opencode)
    holds(session.say("Find it", Reply(tool="ctx_search", arguments={"query": "bursts"}))[-1].text, "handoff")

    holds(session.say("/audit cookies")[0].text, "Look hard at cookies")
    session.say("Delete everything")
    session.submit("/undo", lambda: session.shows("reverted"))
    session.press("C-u")
    session.say("Keep everything")
    session.quit()
    world.ctx("import")
    assert said(world, "request")[-3:] == ["Find it", "/audit cookies", "Keep everything"]
    checks.check_login_is_recorded(world)
    world.assert_healthy()


def test_opencode_is_warned_and_briefed_and_leaves_decisions_to_the_user(world: World) -> None:
    opencode = OpenCode(world, permission={"bash": {"*": "allow", "ctx why*": "deny"}})
    write(world.app / "CLAUDE.md", "Indent with two spaces.\n")
    write(opencode.folder / "ctx-rules.md", "Write short commits.\n")
    accept_guard(world)
    session = opencode.open()
    checks.check_warnings_and_automatic_compaction(session)
    refused = session.say("Ship it", opencode.shell(FORCE))[-1]
    holds(refused.text, "Your ctx rule")
    holds(str(refused.body["system"]), "Never force a push here.", "two spaces", "short commits")
    assert not (world.app / "pushed").exists()
    holds(session.say("Say why", opencode.shell("ctx why"))[-1].text, "prevents you")
    checks.check_consent(session)

    task = Reply(
        tool="task", arguments={"description": "Help", "prompt": "Add a helper", "subagent_type": "general"}
    )
    session.say("Note it", opencode.shell("ctx ledger update --constraint 'No new dependencies'"))
    requests = session.say(
        "Get help", task, opencode.create("helper.py", "X = 1"), Reply("Helped."), Reply("Done.")
    )
    holds(requests[1].text, "Add a helper", "No new dependencies")
    assert [event["path"] for event in events(world, "edit")] == ["helper.py"]
    lacks("\n".join(said(world, "request") + said(world, "reply")), "Add a helper", "Helped.")

    session.wait_for("Plan ·", nudge="Tab")
    planning = session.say("Think", opencode.shell("ctx ledger update --next Rest"))[-1]
    holds(planning.text, "plan mode is read-only")
    tools = [tool["name"] for tool in planning.body["tools"]]
    assert "ctx_search" in tools and "ctx_record" not in tools, tools


def test_opencode_is_imported_with_its_fork_and_followed_from_there(world: World) -> None:
    opencode = OpenCode(world)
    session = opencode.open()
    todos = Reply(
        tool="todowrite",
        arguments={"todos": [{"content": "Tell support", "status": "pending", "priority": "low"}]},
    )
    session.say(LOGIN, todos, *checks.work_on_login(opencode))
    session.quit()
    opencode.run("run", "--continue", "--fork", "cookies")
    holds(world.ctx("import"), "2 conversations")
    checks.check_login_is_recorded(world)
    holds(json.dumps(events(world, "todos")), "Tell support")

    # A project's copy works alone.
    world.ctx("init", "--project", "--host", "opencode")
    opencode.seem_installed(world.app / ".opencode")
    opencode.run("run", "--continue", "biscuits")
    requests = [(event["text"], event.get("origin")) for event in events(world, "request")]
    assert requests == [(LOGIN, None), ("cookies", None), ("biscuits", "scripted")], requests
    assert len(said(world, "reply")) == 3, said(world, "reply")
    world.ctx("init", "--host", "opencode")
    checks.check_broken_ctx_harms_nothing(opencode, opencode.folder / "plugins/ctx/bridge.ts")
