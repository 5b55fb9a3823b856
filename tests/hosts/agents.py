"""The real clients, pointed at the mock model with a dummy key, and driven as a user drives them."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

from model import Json, Reply, Request, serial
from world import Terminal, World, write

KEY = "dummy-key-for-the-mock-model"


class Agent(ABC):
    """Creating one writes the settings of a user who has logged in and trusts the repository."""

    argv: list[str | Path]
    # Patterns for the screen: the start of the input line, a turn under way, and a request for permission.
    INPUT: str
    BUSY: str
    ASKS: str

    def __init__(self, world: World) -> None:
        self.world = world

    @abstractmethod
    def shell(self, command: str, tokens: int | None = None) -> Reply:
        """The model's call that runs a command."""

    @abstractmethod
    def create(self, name: str, line: str) -> Reply:
        """The model's call that creates a file of one line."""

    @abstractmethod
    def headless(self, prompt: str) -> list[str]:
        """The arguments for one turn with no terminal."""

    def run(self, *args: str | Path, check: bool = True) -> str:
        return self.world.run(*self.argv, *args, check=check)

    def once(self, prompt: str, *replies: Reply) -> list[Request]:
        """Runs one turn with no terminal, and returns what the model received."""
        turn = Turn(self.world, replies)
        output = self.run(*self.headless(prompt))
        assert turn.is_answered(), f"the turn did not finish:\n{output}"
        return turn.requests()

    def open(self, *args: str) -> "Session":
        session = Session(self, args)
        session.wait_for(self.INPUT)
        return session


class Turn:
    """Scripts the model's replies. The last is text with a mark, by which its end is seen on the screen."""

    def __init__(self, world: World, replies: tuple[Reply, ...]) -> None:
        self.model, self.start = world.model, len(world.model.requests)
        script = [*replies] if replies and not replies[-1].tool else [*replies, Reply("Noted.")]
        self.mark = f"turn-{next(serial)}-end"
        self.last = Reply(f"{script[-1].text} ({self.mark})", tokens=script[-1].tokens)
        self.model.replies = [*script[:-1], self.last]

    def requests(self) -> list[Request]:
        return [
            request for request in self.model.requests[self.start :] if request.kind in ("turn", "summary")
        ]

    def is_answered(self) -> bool:
        return any(request.reply is self.last for request in self.requests())


class Session(Terminal):
    def __init__(self, agent: Agent, args: tuple[str, ...]) -> None:
        super().__init__(agent.world, [*agent.argv, *args])
        self.agent = agent

    def submit(self, line: str, is_taken: Callable[[], object]) -> None:
        self.press("-l", line)
        self.wait_for(self.agent.INPUT + re.escape(line[:40]))
        self.wait(f"{line!r} to be taken", is_taken, nudge="Enter")

    def begin(self, prompt: str, *replies: Reply) -> Turn:
        turn = Turn(self.world, replies)
        self.submit(prompt, turn.requests)
        return turn

    def say(self, prompt: str, *replies: Reply) -> list[Request]:
        """Plays a whole turn, and returns what the model received."""
        turn = self.begin(prompt, *replies)
        self.wait_for(turn.mark)
        self.wait_until_idle()
        return turn.requests()

    def is_asked(self, command: str) -> bool:
        """Whether the user is asked before the model may run the command. If so, they refuse."""
        turn = self.begin(f"Try command {next(serial)}", self.agent.shell(command))
        self.wait_for(f"{turn.mark}|{self.agent.ASKS}")
        asked = not turn.is_answered()
        self.wait("the question to close", lambda: not self.shows(self.agent.ASKS), nudge="Escape")
        self.wait_until_idle()
        return asked

    def clear(self) -> None:
        self.submit("/clear", lambda: not self.shows(r"turn-\d+-end") and not self.is_typed("/clear"))
        self.wait_until_idle()

    def compact(self) -> Request:
        """Returns what the summariser received."""
        turn = Turn(self.world, ())
        self.submit("/compact", turn.requests)
        self.wait_for("(?i)compacted")
        self.wait_until_idle()
        return turn.requests()[0]

    def quit(self) -> None:
        self.submit("/quit", lambda: self.shows("EXITED"))

    def is_typed(self, line: str) -> bool:
        inputs = re.findall(f"{self.agent.INPUT}(.*)", self.screen(), re.MULTILINE)
        return not inputs or line in inputs[-1]

    def wait_until_idle(self) -> None:
        self.wait(
            "the agent to rest", lambda: self.shows(self.agent.INPUT) and not self.shows(self.agent.BUSY)
        )


class Claude(Agent):
    INPUT, BUSY, ASKS = r"^❯\s", r"esc to interrupt|running .*hook", r"Do you want to proceed\?"

    def __init__(self, world: World, *allowed: str, **settings: object) -> None:
        super().__init__(world)
        self.argv = [next(world.clients.glob("node_modules/@anthropic-ai/claude-code-*/claude"))]
        world.env |= {
            "ANTHROPIC_BASE_URL": world.model.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
        }
        state: Json = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [KEY[-20:]]}}
        state["hasSeenAutoDefaultNudge"] = True
        state["projects"] = {str(world.app): {"hasTrustDialogAccepted": True}}
        write(world.home / ".claude.json", state)
        permissions = {"allow": ["Write", *allowed], "defaultMode": "default"}
        write(world.home / ".claude/settings.json", {"permissions": permissions, **settings})

    def shell(self, command: str, tokens: int | None = None) -> Reply:
        return Reply(tool="Bash", arguments={"command": command}, tokens=tokens)

    def create(self, name: str, line: str) -> Reply:
        return Reply(
            tool="Write", arguments={"file_path": str(self.world.app / name), "content": line + "\n"}
        )

    def headless(self, prompt: str) -> list[str]:
        return ["-p", prompt]


class Codex(Agent):
    INPUT, BUSY, ASKS = r"^› (?!\d\.)", r"esc to interrupt|Running .*hook", r"Would you like to run"

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.argv = [next(world.clients.glob("node_modules/@openai/codex-*/vendor/*/bin/codex"))]
        world.env["MOCK_API_KEY"] = KEY
        config = f"""\
model_provider = "mock"
check_for_update_on_startup = false

[model_providers.mock]
name = "mock"
base_url = "{world.model.url}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"

[features]
daemon_updates = false
remote_plugin = false
apps = false

[analytics]
enabled = false

[projects."{world.app}"]
trust_level = "trusted"
"""
        write(world.home / ".codex/config.toml", config)

    def shell(self, command: str, tokens: int | None = None) -> Reply:
        script = f"text(await tools.exec_command({json.dumps({'cmd': command, 'yield_time_ms': 30_000})}))"
        return Reply(tool="exec", arguments='// @exec: {"yield_time_ms": 120000}\n' + script, tokens=tokens)

    def create(self, name: str, line: str) -> Reply:
        patch = f"*** Begin Patch\n*** Add File: {name}\n+{line}\n*** End Patch"
        return Reply(tool="exec", arguments=f"text(await tools.apply_patch({json.dumps(patch)}))")

    def headless(self, prompt: str) -> list[str]:
        return ["exec", prompt]

    def open(self, *args: str) -> Session:
        """As `ctx init` tells the user to, trusts any new hooks."""
        config = self.world.home / ".codex/config.toml"
        session = Session(self, args)
        trusted = config.read_text().count("trusted_hash")
        if not trusted or "not trusted" in self.world.ctx("doctor", check=False):
            session.wait_for("Hooks need review")
            session.wait_for(r"› 2\.", nudge="Down")
            session.wait(
                "the hooks to be trusted",
                lambda: config.read_text().count("trusted_hash") > trusted,
                nudge="Enter",
            )
        session.wait_for(self.INPUT)
        return session


class Gemini(Agent):
    INPUT, BUSY, ASKS = r"^[ │]*> +", r"esc to cancel|Executing Hook", r"Allow execution of"

    def __init__(self, world: World) -> None:
        super().__init__(world)
        script = world.clients / "node_modules/@google/gemini-cli/bundle/gemini.js"
        # A named model spares the router's requests.
        self.argv = ["node", script, "-m", "gemini-2.5-pro", "--approval-mode", "auto_edit"]
        world.env |= {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": world.model.url}
        write(world.home / ".gemini/trustedFolders.json", {str(world.app): "TRUST_FOLDER"})
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        write(world.home / ".gemini/settings.json", settings)

    def shell(self, command: str, tokens: int | None = None) -> Reply:
        return Reply(tool="run_shell_command", arguments={"command": command}, tokens=tokens)

    def create(self, name: str, line: str) -> Reply:
        arguments = {"file_path": str(self.world.app / name), "content": line + "\n"}
        return Reply(tool="write_file", arguments=arguments)

    def headless(self, prompt: str) -> list[str]:
        return ["-p", prompt]


class Copilot(Agent):
    INPUT, BUSY, ASKS = r"^[ ┃│]*❯\s(?!\d\.)", r"(?i)esc (to )?(cancel|interrupt)", r"Do you want to"

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.argv = [next(world.clients.glob("node_modules/@github/copilot-*/copilot")), "--allow-tool=write"]
        world.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": world.model.url,
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_MODEL": "claude-sonnet-4.5",
        }
        write(world.home / ".copilot/config.json", {"trustedFolders": [str(world.app)]})

    def shell(self, command: str, tokens: int | None = None) -> Reply:
        return Reply(tool="bash", arguments={"command": command, "description": "Run it"}, tokens=tokens)

    def create(self, name: str, line: str) -> Reply:
        return Reply(tool="create", arguments={"path": str(self.world.app / name), "file_text": line + "\n"})

    def headless(self, prompt: str) -> list[str]:
        return ["-p", prompt]
