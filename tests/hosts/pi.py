"""Pi, pointed at the mock model."""

from agents import KEY, Agent, Session
from model import Json, Reply
from world import World, write

# It compacts 16,384 tokens short of this.
WINDOW = 200_000


class Pi(Agent):
    INPUT, BUSY, ASKS = r"^─+\n ?", r"Working|[cC]ompacting", r"→ Yes"

    def __init__(self, world: World, **settings: object) -> None:
        super().__init__(world)
        # Pi needs Node 22. Where `node` is older, there is one beside the clients.
        node = world.clients / "node/bin/node"
        script = world.clients / "node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js"
        self.argv = [node if node.exists() else "node", script]
        self.folder = world.home / ".pi/agent"
        world.env |= {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}
        provider: Json = {"baseUrl": world.model.url, "api": "anthropic-messages", "apiKey": KEY}
        provider["models"] = [{"id": "model", "contextWindow": WINDOW, "input": ["text", "image"]}]
        write(self.folder / "models.json", {"providers": {"mock": provider}})
        # By default it keeps 20,000 tokens, and would find nothing to compact.
        own = {"defaultProvider": "mock", "defaultModel": "model", "compaction": {"keepRecentTokens": 1}}
        write(self.folder / "settings.json", {**own, **settings})

    def shell(self, command: str, tokens: int | None = None) -> Reply:
        return Reply(tool="bash", arguments={"command": command}, tokens=tokens)

    def create(self, name: str, line: str) -> Reply:
        return Reply(tool="write", arguments={"path": name, "content": line + "\n"})

    def headless(self, prompt: str) -> list[str]:
        return ["-p", prompt]

    def open(self, *args: str) -> Session:
        session = PiSession(self, args)
        session.wait_for(r"/200k")
        return session


class PiSession(Session):
    def clear(self) -> None:
        self.submit("/new", lambda: self.shows("New session started"))
        self.wait_until_idle()
