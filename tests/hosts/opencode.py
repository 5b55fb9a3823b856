"""OpenCode, pointed at the mock model."""

import platform
import re
from pathlib import Path

from agents import KEY, Agent, Session, Turn
from model import Json, Reply, Request
from world import World, write

# It compacts at the window less the room for an answer.
WINDOW, ANSWER = 200_000, 32_000


class OpenCode(Agent):
    INPUT, BUSY, ASKS = r"^ *┃  ", r"esc (again to )?interrupt", r"Permission required"

    def __init__(self, world: World, **settings: object) -> None:
        super().__init__(world)
        build = {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]
        self.argv = [world.clients / f"node_modules/opencode-linux-{build}/bin/opencode"]
        self.folder = world.home / ".config/opencode"
        for feature in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"):
            world.env[f"OPENCODE_DISABLE_{feature}"] = "1"
        provider: Json = {"npm": "@ai-sdk/anthropic"}
        provider["options"] = {"baseURL": f"{world.model.url}/v1", "apiKey": KEY}
        provider["models"] = {"model": {"limit": {"context": WINDOW, "output": ANSWER}}}
        config = {"$schema": "https://opencode.ai/config.json", "model": "mock/model", "snapshot": False}
        write(self.folder / "opencode.json", {**config, "provider": {"mock": provider}, **settings})
        self.seem_installed(self.folder)

    def seem_installed(self, folder: Path) -> None:
        """In a folder with a plug-in, it waits to fetch its own library unless that seems to be there."""
        (folder / "node_modules").mkdir(exist_ok=True)
        write(
            folder / "package-lock.json", {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        )

    def shell(self, command: str, tokens: int | None = None) -> Reply:
        return Reply(tool="bash", arguments={"command": command, "description": "Runs it"}, tokens=tokens)

    def create(self, name: str, line: str) -> Reply:
        return Reply(tool="write", arguments={"filePath": str(self.world.app / name), "content": line + "\n"})

    def headless(self, prompt: str) -> list[str]:
        return ["run", prompt]

    def open(self, *args: str) -> Session:
        session = OpenCodeSession(self, args)
        session.wait_for("ctrl\\+p")
        return session


class OpenCodeSession(Session):
    def is_typed(self, line: str) -> bool:
        return self.shows(self.agent.INPUT + re.escape(line))

    def compact(self) -> Request:
        turn = Turn(self.world, ())
        self.submit("/compact", turn.requests)
        self.wait_for("remembers nothing")
        self.wait_until_idle()
        return turn.requests()[0]

    def quit(self) -> None:
        self.submit("/exit", lambda: self.shows("EXITED"))
