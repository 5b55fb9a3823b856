"""A scripted model on loopback. It speaks the three vendors' protocols and keeps every request."""

import itertools
import json
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Literal

Json = dict[str, Any]

SUMMARY = "<summary>The mock model remembers nothing.</summary>"
ASKS_FOR_SUMMARY = re.compile(
    "detailed summary of|CONTEXT CHECKPOINT COMPACTION|<state_snapshot>"
    "|Here is the conversation so far|## Critical Context|## Progress So Far"
)
ASKS_FOR_NOTES = "This question comes from ctx"
FRESH_CONTEXT = 20_000
serial = itertools.count(1)


@dataclass
class Reply:
    """One answer of the model. `tokens` is the context size that it reports, from then on."""

    text: str = ""
    tool: str = ""
    arguments: Json | str = field(default_factory=dict)
    tokens: int | None = None
    # For Anthropic's protocol: what the model thinks first, and more calls in the same answer.
    thinking: str = ""
    beside: list["Reply"] = field(default_factory=list)


@dataclass
class Request:
    """A step of the main loop, a request to summarise, the scribe's question, or a side job such as a title."""

    kind: Literal["turn", "summary", "scribe", "side"]
    body: Json
    reply: Reply

    @property
    def text(self) -> str:
        """All that the conversation holds. Gemini CLI's escaping of hook output is undone."""
        return "\n".join(strings(messages(self.body))).replace("&lt;", "<").replace("&gt;", ">")

    @property
    def everything(self) -> str:
        """With the system prompt and the tools."""
        return "\n".join(strings(self.body))

    def framed(self, name: str) -> list[str]:
        """What each `<ctx-NAME>` holds."""
        return re.findall(rf"<ctx-{name}>\n(.*?)</ctx-{name}>", self.text, re.DOTALL)

    @property
    def brief(self) -> str:
        briefs = self.framed("brief")
        assert len(briefs) == 1, f"the model got {len(briefs)} briefs: {briefs}"
        return briefs[0]


class Model(ThreadingHTTPServer):
    def __init__(self, log: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Request] = []
        self.replies: list[Reply] = []
        self.notes = ""
        self.refused: list[str] = []
        self.tokens = FRESH_CONTEXT
        self.log = log
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, body: Json) -> Reply:
        turns = messages(body)
        users = [turn for turn in turns if turn.get("role") == "user"]
        has_tools = body.get("tools") or any("tools" in turn for turn in turns)
        with self.lock:
            if ASKS_FOR_SUMMARY.search(json.dumps(users[-1:])):
                request = Request("summary", body, Reply(SUMMARY, tokens=FRESH_CONTEXT))
            elif ASKS_FOR_NOTES in json.dumps(users[-1:]):
                request = Request("scribe", body, Reply(self.notes))
            elif not has_tools or "format" in (body.get("text") or {}):
                request = Request("side", body, Reply("ok"))
            else:
                request = Request("turn", body, self.replies.pop(0) if self.replies else Reply("ok"))
            self.tokens = request.reply.tokens or self.tokens
            self.requests.append(request)
            with self.log.open("a") as log:
                print(json.dumps({"kind": request.kind, "body": body}), file=log)
        return request.reply


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        path = self.path.partition("?")[0]
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        if "count" in path.lower():
            self.send([{"input_tokens": 100, "totalTokens": 100}], stream=False)
        elif path.endswith("/messages") and (broken := broken_rules(messages(body))):
            self.server.refused += broken
            self.send_error(400)
        elif path.endswith("/messages"):
            self.send(anthropic(self.server.answer(body), self.server.tokens, body), bool(body.get("stream")))
        elif path.endswith("/responses"):
            self.send(openai(self.server.answer(body), self.server.tokens), stream=True)
        elif path.lower().endswith("generatecontent"):
            self.send(gemini(self.server.answer(body), self.server.tokens), "stream" in path)
        else:
            self.send_error(404)

    def do_GET(self) -> None:
        self.send_error(404)

    def send(self, events: list[Json], stream: bool) -> None:
        lines = (
            (f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n" for e in events
        )
        data = ("".join(lines) if stream else json.dumps(events[0])).encode()
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if stream else "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: object) -> None:
        pass


def anthropic(reply: Reply, tokens: int, body: Json) -> list[Json]:
    usage = {"input_tokens": 100, "cache_read_input_tokens": tokens - 100, "output_tokens": 1}
    message = {"id": f"msg_{next(serial)}", "type": "message", "role": "assistant", "model": body["model"]}
    message |= {"content": [], "usage": usage}
    if not body.get("stream"):
        return [message | {"content": [{"type": "text", "text": reply.text}], "stop_reason": "end_turn"}]
    blocks: list[tuple[Json, list[Json]]] = []
    if reply.thinking:
        thought = {"type": "thinking_delta", "thinking": reply.thinking}
        signed = {"type": "signature_delta", "signature": f"signed {reply.thinking}"}
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, [thought, signed]))
    if reply.text or not reply.tool:
        blocks.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": reply.text}]))
    for call in [reply, *reply.beside] if reply.tool else []:
        block = {"type": "tool_use", "id": f"toolu_{next(serial)}", "name": call.tool, "input": {}}
        blocks.append((block, [{"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}]))
    events: list[Json] = [{"type": "message_start", "message": message}]
    for index, (start, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    stop = {"stop_reason": "tool_use" if reply.tool else "end_turn"}
    events.append({"type": "message_delta", "delta": stop, "usage": usage | {"output_tokens": 50}})
    return [*events, {"type": "message_stop"}]


def broken_rules(turns: list[Json]) -> list[str]:
    """What Anthropic's API would refuse in the messages. Like it, this joins neighbours of one role."""
    joined: list[tuple[str, list[Json]]] = []
    broken = ["an empty message" for turn in turns if not turn["content"] and turn["role"] != "system"]
    for role, group in itertools.groupby(turns, lambda turn: str(turn["role"])):
        contents = (turn["content"] for turn in group)
        lists = ([{"type": "text", "text": c}] if isinstance(c, str) else c for c in contents)
        joined.append((role, [block for blocks in lists for block in blocks]))
    if joined and joined[0][0] != "user":
        broken.append("the first message is not the user's")
    seen: list[str] = []
    awaited: list[str] = []
    for role, blocks in [*joined, ("user", [])]:
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        if sorted(results) != sorted(awaited) or (results and role != "user"):
            broken.append(f"the calls {awaited} are followed by the results {results}")
        if any(block["type"] != "tool_result" for block in blocks[: len(results)]):
            broken.append(f"the results {results} do not come first")
        awaited = [block["id"] for block in blocks if block["type"] == "tool_use"]
        seen += awaited
        for block in blocks:
            if block["type"] == "text" and not block["text"].strip() and role != "system":
                broken.append("an empty text")
            if block["type"] == "thinking" and block["signature"] != f"signed {block['thinking']}":
                broken.append("thinking that was changed")
        if blocks and blocks[-1]["type"] == "thinking":
            broken.append("a message that ends in thinking")
    return broken + (["two calls with one id"] if len(set(seen)) < len(seen) else [])


def openai(reply: Reply, tokens: int) -> list[Json]:
    number = next(serial)
    item: Json = {"type": "message", "role": "assistant", "id": f"msg_{number}"}
    item["content"] = [{"type": "output_text", "text": reply.text}]
    if reply.tool:
        item = {"type": "custom_tool_call", "call_id": f"call_{number}", "namespace": "functions"}
        item |= {"name": reply.tool, "input": reply.arguments}
    usage = {"input_tokens": tokens, "output_tokens": 50, "total_tokens": tokens + 50}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
    ]


def gemini(reply: Reply, tokens: int) -> list[Json]:
    call = {"functionCall": {"name": reply.tool, "args": reply.arguments}}
    content = {"role": "model", "parts": [call if reply.tool else {"text": reply.text}]}
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": 50, "totalTokenCount": tokens + 50}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}]


def messages(body: Json) -> list[Json]:
    return body.get("messages") or body.get("input") or body.get("contents") or []


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from strings(part)
