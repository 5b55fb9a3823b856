"""Instant compaction and the scribe, through Claude Code's mod."""

import base64
import json
import re
import shutil

from agents import Claude, Session
from model import Json, Reply, Request, broken_rules
from world import Terminal, World, holds, lacks, write

LOGIN = "Fix the login timeout in the session store. Never touch the billing tables."
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
MOD = ".claude/skills/ctx-mod"


def set_up(world: World, setting: str = "instant_compaction") -> Claude:
    claude = Claude(world, "Bash(seq *)", "Bash(sleep *)", "Bash(git *)", "Skill")
    world.ctx("config", "set", setting, "true")
    world.ctx("init")
    return claude


def bulk(claude: Claude, name: str, tokens: int | None = None) -> Reply:
    """A call whose output is too long to stay. Only the output holds `NAME-1000.`"""
    reply = claude.shell(f"seq -f '{name}-%g.' 2000", tokens)
    reply.thinking, reply.text = f"Thinking of {name}", f"Now for {name}."
    return reply


def compact(session: Session) -> None:
    def count() -> int:
        transcripts = session.world.home.glob(".claude/projects/*/*.jsonl")
        return sum(path.read_text().count('"subtype":"compact_boundary"') for path in transcripts)

    before = count()
    session.submit("/compact", lambda: count() > before)
    session.wait_until_idle()


def summaries(world: World) -> list[Request]:
    return [request for request in world.model.requests if request.kind == "summary"]


def left_out(request: Request) -> list[str]:
    return re.findall(r"lines left out: ctx show (\w+)", request.text)


def test_five_instant_compactions_keep_every_word_through_resume_and_clear(world: World) -> None:
    claude = set_up(world)
    session = claude.open()
    said, names = [], ["ash", "birch", "cedar", "elm", "fir"]
    for name in names:
        said += [f"Count the {name} trees.", f"Now for {name}.", f"There are many of {name}."]
        session.say(said[-3], bulk(claude, name), Reply(said[-1]))
        compact(session)
    after = session.say("go on")[0]
    assert [after.text.count(words) for words in said] == [1] * len(said)
    lacks(after.text, *(f"{name}-1000." for name in names), "Thinking of")
    lacks(after.brief, "The conversation (", "Count the")
    for name, output in zip(names, left_out(after), strict=True):
        holds(world.ctx("show", output), f"{name}-1000.")
    holds(session.say("Fetch it", claude.shell(f"ctx show {left_out(after)[0]}"))[-1].text, "ash-1000.")
    holds(world.ctx("status"), "5 instant compactions saved")
    assert world.doctor()["Claude Code mod"]["status"] == "ok"

    session.quit()
    session = claude.open("--resume", next(world.home.glob(".claude/projects/*/*.jsonl")).stem)
    resumed = session.say("and now")[0]
    holds(resumed.text, *said)
    lacks(resumed.text, "birch-1000.", "fir-1000.")
    compact(session)
    session.clear()
    brief = session.say("go on")[0].brief
    assert [brief.count(words) for words in said[::3]] == [1] * len(names), brief
    compact(session)
    holds(session.say("once more")[0].text, *said[::3])
    assert summaries(world) == []
    world.assert_healthy()

    world.ctx("uninstall")
    assert not (world.home / MOD).exists()
    assert world.ctx("config", "get", "instant_compaction") == "false\n"


def test_instant_compaction_midway_keeps_images_skills_thinking_and_queued_words(world: World) -> None:
    claude = set_up(world)
    write(
        world.home / ".claude/skills/deploy/SKILL.md", "---\ndescription: Deploys\n---\nDeploy on Tuesdays."
    )
    (world.app / "shot.png").write_bytes(base64.b64decode(PIXEL))
    look = Reply(tool="Read", arguments={"file_path": str(world.app / "shot.png")})
    both = bulk(claude, "birch")
    both.beside = [bulk(claude, "cedar"), claude.create("long.py", "x = 'bulky input'\n" * 50)]
    last = bulk(claude, "last", tokens=380_000)
    last.beside = [look]
    session = claude.open()
    session.say("Look at @shot.png first", look)
    turn = session.begin(
        LOGIN,
        bulk(claude, "ash"),
        claude.shell("while [ ! -e go ]; do sleep 0.1; done; seq -f 'wait-%g.' 2000"),
        Reply(tool="Skill", arguments={"skill": "deploy"}),
        both,
        bulk(claude, "elm"),
        last,
        Reply("Raised the timeout.", tokens=30_000),
    )
    session.wait("the second call", lambda: len(turn.requests()) == 2)
    session.press("-l", "Use UTC throughout")
    transcript = next(world.home.glob(".claude/projects/*/*.jsonl"))
    session.wait("the words to be queued", lambda: "Use UTC" in transcript.read_text(), nudge="Enter")
    write(world.app / "go", "")
    session.wait_for(turn.mark)
    session.wait_until_idle()

    after = turn.requests()[-1]
    holds(after.text, LOGIN, "Now for birch.", "Deploy on Tuesdays.", "[image left out]", "last-1000.", PIXEL)
    holds(after.text, "Thinking of ash", "Thinking of last")
    lacks(
        after.text, "ash-1000.", "wait-1000.", "birch-1000.", "cedar-1000.", "bulky input", "Thinking of elm"
    )
    assert after.text.count("Use UTC throughout") == 1
    holds(after.brief, "has room again", "long.py")
    assert session.say("go on")[0].framed("warning") == after.framed("warning"), "no warning from copied rows"

    session.quit()
    resumed = claude.open("--continue").say("and now")[0]
    holds(resumed.text, LOGIN, "Use UTC throughout", "Deploy on Tuesdays.", "Raised the timeout.")
    lacks(resumed.text, "ash-1000.", "birch-1000.")
    assert summaries(world) == []
    world.assert_healthy()


def test_claude_code_compacts_by_itself_when_ctx_cannot(world: World) -> None:
    world.log_hook_calls()
    claude, program = set_up(world), world.bin_dir / "ctx"
    session = claude.open()

    def check(cause: str) -> None:
        before = len(summaries(world))
        session.say(f"{LOGIN} ({cause})", bulk(claude, "ash"))
        compact(session)
        assert len(summaries(world)) == before + 1, cause

    world.ctx("off")
    check("off")
    world.ctx("on")
    session.say(LOGIN, bulk(claude, "ash"))
    session.submit("/compact keep the tests", lambda: len(summaries(world)) == 2)
    session.wait_until_idle()
    holds(summaries(world)[1].text, "keep the tests")
    real = program.rename(program.with_name("real"))
    # The last one has compacted, but too late.
    for fault in ["kill -9 $$", "echo nonsense", f'{real} "$@" >/dev/null; exec sleep 600']:
        write(program, f'#!/bin/sh\n[ "$2" = compact ] || exec {real} "$@"\n{fault}\n')
        program.chmod(0o755)
        check(fault[:4].strip("/"))
    holds(session.say("go on")[0].brief, "The conversation (", "billing tables")
    lacks(world.ctx("status"), "instant compaction")


def test_the_scribe_writes_the_ledger_after_a_commit(world: World) -> None:
    claude = set_up(world, "scribe")
    lists = {"decisions": ["Thirty seconds"], "constraints": [], "dead_ends": [], "corrections": []}
    world.model.notes = json.dumps({"title": "Timeouts", "goal": "Logins last", "next": "Tell ops", **lists})
    session = claude.open()
    session.say("What is here?")
    for name in ("session.py", "store.py"):
        commit = claude.shell(f"git add -A && git commit -m 'Add {name}'")
        session.say(LOGIN, claude.create(name, "TIMEOUT = 30"), commit, Reply("Committed."))
        session.wait("the scribe's lines", lambda: "Tell ops" in world.ctx("ledger", "show"))
    lacks(session.say("Thanks")[0].text, "This question comes from ctx", "Tell ops")
    session.compact()
    session.clear()
    holds(
        session.say("go on")[0].brief, "Timeouts — Logins last", "Thirty seconds", "from the agent's scribe"
    )
    (asked,) = [request for request in world.model.requests if request.kind == "scribe"]
    holds(asked.text, LOGIN, "Committed.")
    holds(world.ctx("status"), "19900 cached", "1 question")


def test_init_offers_the_mod_and_doctor_tells_whether_it_loads(world: World) -> None:
    claude = Claude(world)
    world.ctx("init", "--yes")
    assert not (world.home / MOD).exists()
    terminal = Terminal(world, [world.bin_dir / "ctx", "init"])
    terminal.wait_for("Compact at once")
    terminal.wait_for("spends some of your quota", nudge="y")
    terminal.wait_for("EXITED", nudge="Enter")
    assert [world.ctx("config", "get", name) for name in ("instant_compaction", "scribe")] == [
        "true\n",
        "false\n",
    ]
    holds(world.doctor()["Claude Code mod"]["detail"], "has not loaded yet")

    refusing = world.folder / "refusing.json"
    write(refusing, {"enabledPlugins": {"ctx-mod@skills-dir": False}})
    session = claude.open("--settings", str(refusing))
    session.say(LOGIN)
    session.compact()
    holds(session.say("go on")[0].brief, "The conversation (", "billing tables")
    holds(world.doctor()["Claude Code mod"]["detail"], "did not load")
    world.assert_healthy()


def test_the_mod_fits_the_types_that_claude_code_declares(world: World) -> None:
    claude = set_up(world)
    copy = shutil.move(world.home / MOD, world.folder / "ctx-mod")
    claude.run("plugin", "validate", copy)
    # The client writes its declarations beside a mod that it loads from such a folder.
    claude.open("--plugin-dir", str(copy)).say(LOGIN)
    world.run("node", world.clients / "node_modules/typescript/bin/tsc", "--project", copy)


def test_the_mock_refuses_calls_and_results_that_do_not_pair(world: World) -> None:
    ask: Json = {"role": "user", "content": "Go"}
    call: Json = {"role": "assistant", "content": [{"type": "tool_use", "id": "a"}]}
    result: Json = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a"}]}
    assert broken_rules([ask, call, result, ask]) == []
    for turns in ([ask, call], [result], [call, result], [ask, call, ask, result], [ask, call, result] * 2):
        assert broken_rules(turns), turns
