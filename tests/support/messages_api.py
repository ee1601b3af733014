"""A scripted Messages API on loopback, for the real Claude Code client to talk to."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS = 1000
OUTPUT_TOKENS = 100
TURN_COST = "0.006"
"""What the client charges for one turn of claude-opus-5-5 with those tokens."""


def say(text):
    return {"type": "text", "text": text}


def use(tool, **arguments):
    return {"type": "tool_use", "name": tool, "input": arguments}


def bash(command):
    return use("Bash", command=command)


@dataclass(frozen=True)
class HttpError:
    status: int


HANG = "no reply until the server stops"
BREAK = "a stream that ends after its first event"


class Request:
    """One turn's request."""

    def __init__(self, headers, text):
        self.headers = headers
        self.text = text
        self.body = json.loads(text)
        self.turn = sum(message["role"] == "assistant" for message in self.body["messages"])

    def _blocks(self, kind):
        for message in self.body["messages"]:
            content = message["content"]
            blocks = [say(content)] if isinstance(content, str) else content
            yield from (block for block in blocks if block["type"] == kind)

    @property
    def prompt(self):
        return "\n".join(block["text"] for block in self._blocks("text"))

    @property
    def tool_results(self):
        """The text of every tool result so far, in the order of the calls."""
        by_id = {block["tool_use_id"]: block["content"] for block in self._blocks("tool_result")}
        contents = (by_id[block["id"]] for block in self._blocks("tool_use"))
        return [
            content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
            for content in contents
        ]


def turns(*replies):
    """A script that gives these replies in order. A reply is a block, a list of blocks, or a fault."""
    return lambda request: replies[min(request.turn, len(replies) - 1)]


class MessagesApi:
    """`script(request)` gives each reply. `requests` keeps all that the client sent."""

    def __init__(self, script=None, served_model=None):
        self.script = script
        self.served_model = served_model
        self.requests = []
        self.stopping = threading.Event()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def everything_sent(self):
        return "\n".join(request.text for request in self.requests)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True  # Tests kill the client at any moment.

    def do_HEAD(self):
        self._send(404, "text/plain", "")

    def do_POST(self):
        api = self.server.api
        data = self.rfile.read(length := int(self.headers["Content-Length"]))
        if len(data) < length or not self.path.startswith("/v1/messages?"):
            self._send(404, "text/plain", "")
            return
        request = Request(self.headers, data.decode())
        api.requests.append(request)
        reply = api.script(request)
        if reply == HANG:
            api.stopping.wait()
        elif isinstance(reply, HttpError):
            error = {"type": "error", "error": {"type": "api_error", "message": "scripted failure"}}
            self._send(reply.status, "application/json", json.dumps(error))
        else:
            model = api.served_model or request.body["model"]
            blocks = [] if reply == BREAK else reply if isinstance(reply, list) else [reply]
            events = list(_events(len(api.requests), model, blocks))[: 1 if reply == BREAK else None]
            stream = "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)
            self._send(200, "text/event-stream", stream)

    def _send(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())


def _events(number, model, blocks):
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 0}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            start, delta = say(""), {"type": "text_delta", "text": block["text"]}
        else:
            start = {**block, "id": f"toolu_{number}_{index}", "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn"
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": reason},
        "usage": {"output_tokens": OUTPUT_TOKENS},
    }
    yield {"type": "message_stop"}
