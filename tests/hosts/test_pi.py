"""Pi, through its extension."""

import plugin_checks as checks
from agents import Session
from model import Reply, Request
from pi import Pi
from plugin_checks import FORCE, LOGIN, events, files, said
from test_compaction import left_out, summaries
from test_learn import accept_guard
from world import World, holds, lacks, write


def test_pi_gets_a_brief_and_a_recall_once_with_a_projects_copy_too(world: World) -> None:
    pi = Pi(world, defaultProjectTrust="always")
    before = files(pi.folder)
    world.ctx("init")
    world.ctx("init", "--project", "--host", "pi")
    world.ctx("uninstall")
    assert files(pi.folder) == before
    world.ctx("init")
    world.ctx("init", "--project", "--host", "pi")
    checks.check_brief_and_recall(pi)
    world.assert_healthy()


def test_pi_is_warned_before_automatic_compaction_and_briefed_after(world: World) -> None:
    pi = Pi(world)
    world.ctx("init")
    checks.check_warnings_and_automatic_compaction(pi.open())


def test_pi_asks_before_a_guarded_command_and_what_the_user_decides(world: World) -> None:
    pi = Pi(world)
    accept_guard(world)
    session = pi.open()
    checks.check_consent(session)
    assert session.is_asked(FORCE)
    holds(pi.once("Ship it", pi.shell(FORCE))[-1].text, "Your ctx rule")
    assert not (world.app / "pushed").exists()
    turn = session.begin("Ship it", pi.shell(FORCE))
    session.wait_for(pi.ASKS)
    session.wait("the call to be allowed", turn.is_answered, nudge="Enter")
    assert (world.app / "pushed").exists()
    assert [event.get("origin") for event in events(world, "request")[-2:]] == ["scripted", None]


def test_pi_is_imported_with_its_fork_and_followed_from_there(world: World) -> None:
    pi = Pi(world)
    write(pi.folder / "prompts/review.md", "Look hard at $1.")
    pi.once(LOGIN, *checks.work_on_login(pi))
    pi.run("--fork", next(pi.folder.glob("sessions/*/*.jsonl")), "-p", "Try a cookie instead")
    holds(world.ctx("import"), "2 conversations")
    checks.check_login_is_recorded(world)

    world.ctx("init")
    session = pi.open("--continue")
    holds(session.say("/review cookies")[0].text, "Look hard at cookies")
    session.say("Delete everything")
    session.submit("/tree", lambda: session.shows("Session Tree"))
    session.press("Up", "Enter")
    session.wait_for(f"{pi.INPUT}Delete everything", nudge="Enter")
    session.press("C-u")
    session.say("Keep everything")
    world.ctx("import")
    assert said(world, "request") == [LOGIN, "Try a cookie instead", "/review cookies", "Keep everything"]
    checks.check_broken_ctx_harms_nothing(pi, pi.folder / "extensions/ctx/bridge.ts")


def compact(session: Session, pi: Pi, line: str = "/compact") -> None:
    def count() -> int:
        return sum(path.read_text().count('"type":"compaction"') for path in pi.folder.glob("sessions/*/*"))

    before = count()
    session.submit(line, lambda: count() > before)
    session.wait_until_idle()


def bulk(pi: Pi, name: str, tokens: int | None = None) -> Reply:
    """Only the output holds `NAME-1000.`"""
    reply = pi.shell(f"seq -f '{name}-%g.' 1500", tokens)
    reply.text = f"Now for {name}."
    return reply


def test_pi_compacts_instantly_and_else_by_itself(world: World) -> None:
    pi = Pi(world)
    world.ctx("config", "set", "instant_compaction", "true")
    lacks(world.ctx("init"), "claude")
    session = pi.open()
    session.say(LOGIN)
    session.clear()
    words = [LOGIN]
    for name in ["ash", "birch"]:
        words += [f"Count the {name} trees.", f"Now for {name}.", f"There are many of {name}."]
        session.say(words[-3], bulk(pi, name), Reply(words[-1]))
        compact(session, pi)
    after: Request = session.say(
        "go on", bulk(pi, "cedar"), bulk(pi, "elm", 190_000), Reply("Done.", tokens=20_000)
    )[-1]
    assert [after.text.count(one) for one in words[1:]] == [1] * 6, after.text
    holds(after.text, LOGIN, "elm-1000.")
    lacks(after.text, "ash-1000.", "birch-1000.", "cedar-1000.")
    lacks(after.brief, "Count the")
    for name, output in zip(["ash", "birch", "cedar"], left_out(after), strict=True):
        holds(world.ctx("show", output), f"{name}-1000.")
    holds(world.ctx("status"), "3 instant compactions saved")
    assert summaries(world) == [] and not any(said(world, "summary"))
    assert [name for name, check in world.doctor().items() if check["status"] != "ok"] == ["model"]

    compact(session, pi, "/compact Keep the trees")
    holds(summaries(world)[0].text, "Count the ash trees.")
    holds(session.say("and now")[0].framed("brief")[-1], "Count the ash trees.")
