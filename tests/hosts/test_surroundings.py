"""Settings that are shared with another machine, kept in another place, or overruled by an administrator."""

import json
import re
import shutil
from pathlib import Path

from agents import Agent, Claude, Codex, Copilot, Gemini
from model import Json
from test_learn import accept_guard
from world import World, holds, lacks, write

LOGIN = "Fix the login timeout in the session store."


def init_on_another_machine(world: World, *setting: str) -> None:
    """The settings then name a folder that is not there, and ctx is on the PATH."""
    folder = world.folder / "it's gone"
    folder.mkdir()
    shutil.copy(world.bin_dir / "ctx", folder)
    for hook in world.bin_dir.glob("ctx-*"):
        (folder / hook.name).symlink_to(hook)
    if setting:
        world.ctx("config", "set", *setting)
    world.run(folder / "ctx", "init")
    shutil.rmtree(folder)


def check_a_container(agent: Agent, *setting: str) -> None:
    world = agent.world
    init_on_another_machine(world, *setting)
    for has_ctx in (True, False):
        session = agent.open()
        if has_ctx:
            session.say(LOGIN)
            session.clear()
        request = session.say("go on", agent.create(f"{has_ctx}.py", "TIMEOUT = 30"))[0]
        assert ("login timeout" in request.everything) == has_ctx
        assert not session.shows(r"(?i)hook.*(error|failed)|not found"), session.screen()
        session.quit()
        if has_ctx:
            world.assert_healthy()
            world.set_path(world.env["PATH"].removeprefix(f"{world.bin_dir}:"))


def test_claude_code_in_a_container(world: World) -> None:
    claude, path = Claude(world), world.env["PATH"]
    check_a_container(claude, "instant_compaction", "true")
    holds(world.doctor()["Claude Code mod"]["detail"], "loads")
    world.set_path(path)
    holds(claude.run("mcp", "list"), "Connected")


def test_codex_in_a_container(world: World) -> None:
    codex = Codex(world)
    # The daemon would keep the first PATH.
    codex.argv.append("--no-daemon")
    check_a_container(codex)


def test_gemini_in_a_container(world: World) -> None:
    check_a_container(Gemini(world))


def test_copilot_in_a_container(world: World) -> None:
    check_a_container(Copilot(world))


def test_claude_code_finds_the_server_wherever_it_keeps_its_state(world: World) -> None:
    claude, usual = Claude(world), world.home / ".claude.json"
    world.env["CLAUDE_CONFIG_DIR"] = str(world.home / ".claude")
    for name in (".claude.json", ".config.json"):
        shutil.copy(usual, world.home / ".claude" / name)
        world.ctx("init")
        holds(claude.run("mcp", "list"), "Connected")
    lacks(usual.read_text(), "mcpServers")


def managed_folder(world: World, name: str) -> Path:
    """An empty /etc/NAME that only this test's mount namespace sees."""
    upper, work = world.folder / "etc", world.folder / "etc-work"
    upper.mkdir()
    work.mkdir()
    world.run(
        "mount", "-t", "overlay", "-o", f"lowerdir=/etc,upperdir={upper},workdir={work}", "none", "/etc"
    )
    folder = Path("/etc", name)
    folder.mkdir(exist_ok=True)
    world.run("mount", "-t", "tmpfs", "none", folder)
    return folder


def check_policies(agent: Agent, check: str, cases: list[tuple[Path, str | Json, bool]]) -> None:
    """`doctor` fails, and names the file, exactly when the agent runs no hook."""
    world, calls = agent.world, agent.world.log_hook_calls()
    world.ctx("init")
    if isinstance(agent, Codex):
        agent.open().quit()
    for path, content, is_off in cases:
        write(path, content)
        calls.write_text("")
        agent.once(LOGIN)
        assert ("ctx-prompt-submit" not in calls.read_text()) == is_off, content
        found = world.doctor()[check]
        assert (found["status"] == "fail" and str(path) in found["detail"]) == is_off, found
        path.unlink()


def test_doctor_knows_claude_codes_managed_settings(world: World) -> None:
    folder = managed_folder(world, "claude-code")
    file = folder / "managed-settings.json"
    cases: list[tuple[Path, str | Json, bool]] = [
        (file, {"disableAllHooks": True}, True),
        (folder / "managed-settings.d/10-hooks.json", {"allowManagedHooksOnly": True}, True),
        (file, {"strictPluginOnlyCustomization": ["hooks"]}, True),
        (file, {"strictPluginOnlyCustomization": ["skills"], "allowManagedHooksOnly": False}, False),
    ]
    check_policies(Claude(world), "Claude Code", cases)


def test_doctor_knows_codexs_managed_settings(world: World) -> None:
    folder, off = managed_folder(world, "codex"), "[features]\nhooks = false\n"
    cases: list[tuple[Path, str | Json, bool]] = [
        (folder / "requirements.toml", "allow_managed_hooks_only = true\n", True),
        (folder / "requirements.toml", off, True),
        (folder / "managed_config.toml", off, True),
        (folder / "config.toml", off, True),
        (folder / "requirements.toml", "allow_managed_hooks_only = false\n", False),
    ]
    check_policies(Codex(world), "Codex", cases)


def test_doctor_knows_geminis_system_settings(world: World) -> None:
    folder = managed_folder(world, "gemini-cli")
    folder.chmod(0o755)
    cases: list[tuple[Path, str | Json, bool]] = [
        (folder / "settings.json", {"hooksConfig": {"enabled": False}}, True),
        (folder / "system-defaults.json", {"hooksConfig": {"disabled": ["ctx-prompt-submit"]}}, True),
    ]
    check_policies(Gemini(world), "Gemini CLI", cases)


def test_codex_loads_a_rule_beside_an_override_or_doctor_says_why_not(world: World) -> None:
    codex, override = Codex(world), world.app / "AGENTS.override.md"
    rule = "Never force a push here."
    write(override, "Be brief.\n")
    accept_guard(world)
    holds(codex.once("Ship it")[0].everything, rule)
    assert "rules" not in world.doctor()

    long = "Be brief.\n" * 3500 + override.read_text()
    for text, cause in (("Be brief.\n", r"AGENTS.override.md in place of"), (long, r"only \d+ bytes")):
        write(override, text)
        lacks(codex.once("Ship it")[0].everything, rule)
        assert re.search(cause, json.dumps(world.doctor()["rules"]))
