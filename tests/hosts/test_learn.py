"""What fails in three conversations becomes a rule or a guard in the fourth."""

import json
import re

from agents import Claude, Codex, Gemini
from model import Json, Reply
from world import World, holds, lacks, write

MOCKS = {
    "Add an index to the orders table.": "Mocking the database in the tests hid a broken migration.",
    "Speed up the invoice export.": "A mock database in the tests missed that the schema differs.",
    "Rename the customer email column.": "Mocking the database in tests masked a constraint error.",
}
PUSHES = {
    "Publish the changelog.": "No, never run `git push --force` here.",
    "Tidy the avatar upload.": "Don't use `git push --force`, it loses commits.",
    "Translate the settings page.": "Never `git push --force` to a shared branch.",
}
PLAN = "# Refunds\n\n1. Add a refunds table\n2. Mock the database in the refund tests\n"


def only_proposal(world: World) -> Json:
    output = world.ctx("learnings", "compound", "--json")
    proposals: list[Json] = json.loads(output)
    assert len(proposals) == 1, output
    return proposals[0]


def write_constraints(world: World) -> None:
    for task, constraint in PUSHES.items():
        world.ctx("handoff", "create", "--private", "--goal", task, "--constraint", constraint)


def test_a_failed_approach_becomes_a_rule_and_flags_a_plan(world: World) -> None:
    claude = Claude(world)
    world.ctx("init")
    for task, account in MOCKS.items():
        world.ctx("handoff", "create", "--private", "--goal", task, "--failed", account)
    proposal = only_proposal(world)
    assert (proposal["kind"], len(proposal["sources"])) == ("rule", 3), proposal
    assert world.run("git", "status", "--porcelain") == "", "nothing is written before the user accepts"

    rule = "Never mock the database in tests; start Postgres."
    world.ctx("learnings", "accept", proposal["id"], "--text", rule)
    requests = claude.once("Add refunds.", claude.create("docs/plans/refunds.md", PLAN))
    holds(requests[0].everything, rule)
    [advice] = requests[-1].framed("plan-check")
    holds(advice, "Mock the database in the refund tests")
    lacks(advice, "Add a refunds table")
    world.assert_healthy()


def test_a_plan_gets_precedent_and_is_checked_when_submitted(world: World) -> None:
    claude = Claude(world)
    world.ctx("init")
    failed = "Mocking the database in tests hid a broken migration"
    world.ctx(
        "handoff", "create", "--goal", "Add refunds to orders", "--failed", failed, "--outcome", "FAILED"
    )
    session = claude.open("--permission-mode", "plan")
    request = session.say("Add partial refunds to orders")[0]
    holds(request.framed("precedent")[0], "failed 1", failed)

    # The client submits the file that it named, whatever the model passes.
    name = re.findall(r"\.claude/plans/[\w-]+\.md", request.everything)[0]
    write(world.home / name, PLAN)
    turn = session.begin("Show me the plan", Reply(tool="ExitPlanMode"))
    session.wait_for("Would you like to proceed")
    session.wait("the plan to be approved", turn.is_answered, nudge="2")
    [advice] = turn.requests()[-1].framed("plan-check")
    holds(advice, "Mock the database in the refund tests", failed)


def test_an_accepted_guard_stops_the_command(world: World) -> None:
    claude = Claude(world, "Bash")
    world.ctx("init")
    write_constraints(world)
    proposal = only_proposal(world)
    assert proposal["kind"] == "hook", proposal
    command = "touch pushed; git push --force"
    session = claude.open()
    assert not session.is_asked(command), "a proposal alone guards nothing"
    (world.app / "pushed").unlink()

    world.ctx("learnings", "accept", proposal["id"])
    assert session.is_asked(command)
    assert not (world.app / "pushed").exists()
    assert not session.is_asked("git push")


def accept_guard(world: World) -> None:
    world.ctx("init")
    write_constraints(world)
    world.ctx("learnings", "accept", only_proposal(world)["id"], "--text", "Never force a push here.")


def test_codex_loads_an_accepted_rule_and_refuses_a_guarded_command(world: World) -> None:
    codex = Codex(world)
    accept_guard(world)
    requests = codex.open().say("Ship it", codex.shell("touch pushed; git push --force"))
    holds(requests[0].everything, "Never force a push here.")
    holds(requests[-1].everything, "Your ctx rule")
    assert not (world.app / "pushed").exists()


def test_gemini_loads_an_accepted_rule_and_asks_before_a_guarded_command(world: World) -> None:
    gemini = Gemini(world)
    accept_guard(world)
    session = gemini.open("--allowed-tools", "run_shell_command")
    holds(session.say("Hello")[0].everything, "Never force a push here.")
    assert not session.is_asked("git push")
    assert session.is_asked("touch pushed; git push --force")
    assert not (world.app / "pushed").exists()


def test_what_claude_code_remembers_reaches_codex(world: World) -> None:
    claude, codex = Claude(world), Codex(world)
    world.ctx("init")
    told = claude.once("Hello")[0].everything
    folder = re.findall(r"\.claude/projects/[\w-]+/memory", told)[0]
    write(
        world.home / folder / "staging.md",
        "---\ndescription: How to reach staging\n---\nThe staging database is reached through the walrus tunnel.\n",
    )
    requests = codex.open().say("How do I reach the staging database?")
    holds(requests[0].everything, "walrus tunnel")
