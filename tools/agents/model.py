"""A model that follows a script, served on loopback in the wire formats of three vendors."""

import json
import threading
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

# What every reply says that it cost.
INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 100, 40, 7

Event = dict[str, Any]


@dataclass
class Say:
    """Ends the turn with a message."""

    text: str


@dataclass
class Call:
    """Calls one of the client's tools. Codex's free-form tools take text, not named arguments."""

    tool: str
    arguments: Mapping[str, object] | str


Step = Say | Call


class Model(ThreadingHTTPServer):
    """Answers each request that offers tools with the next step, and keeps the request."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script: deque[Step] = deque()
        self.requests: list[str] = []
        self.replies = 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def follow(self, *steps: Step) -> None:
        self.script = deque(steps)
        self.requests = []

    def next_step(self, request: Event) -> Step:
        self.replies += 1
        # Clients also ask for titles and summaries, without tools.
        if not request.get("tools"):
            return Say("A summary.")
        self.requests.append("\n".join(strings_in(request)))
        return self.script.popleft() if self.script else Say("The script has ended.")


def strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        if path.endswith("/messages"):
            speak = anthropic
        elif path.endswith("/responses"):
            speak = openai
        elif path.endswith(":streamGenerateContent"):
            speak = gemini
        else:
            self.send_error(404)
            return
        step = self.server.next_step(request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in speak(step, self.server.replies):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def anthropic(step: Step, number: int) -> Iterator[Event]:
    usage = {
        "input_tokens": INPUT_TOKENS - CACHED_TOKENS,
        "cache_read_input_tokens": CACHED_TOKENS,
        "output_tokens": 0,
    }
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": []}
    yield {"type": "message_start", "message": {**message, "model": "scripted", "usage": usage}}
    block: Event
    if isinstance(step, Say):
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": step.text}
    else:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    ending = {"stop_reason": "end_turn" if isinstance(step, Say) else "tool_use"}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": OUTPUT_TOKENS}}
    yield {"type": "message_stop"}


def openai(step: Step, number: int) -> Iterator[Event]:
    item: Event
    if isinstance(step, Say):
        content = [{"type": "output_text", "text": step.text}]
        item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
    else:
        item = {"call_id": f"call_{number}", "name": step.tool}
        if isinstance(step.arguments, str):
            item |= {"type": "custom_tool_call", "input": step.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(step.arguments)}
    usage = {
        "input_tokens": INPUT_TOKENS,
        "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}}


def gemini(step: Step, number: int) -> Iterator[Event]:
    part: Event
    if isinstance(step, Say):
        part = {"text": step.text}
    else:
        part = {"functionCall": {"id": f"call_{number}", "name": step.tool, "args": step.arguments}}
    usage = {
        "promptTokenCount": INPUT_TOKENS,
        "cachedContentTokenCount": CACHED_TOKENS,
        "candidatesTokenCount": OUTPUT_TOKENS,
        "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    yield {"candidates": [candidate], "usageMetadata": usage}
