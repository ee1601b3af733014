"""A System One server on loopback that answers as a test tells it to, and keeps what it was sent."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "dummy-key-0123456789"


def noul(p, model="jev-1.13.0", tokens=1000):
    return {"model": model, "answers": {"q": {"type": "noul", "noul": p}}, "usage": {"input_tokens": tokens}}


class Server(ThreadingHTTPServer):
    request_queue_size = 256


class FakeJev:
    """`answer(body)` returns a JSON reply, an HTTP status, or a function that writes to the handler."""

    def __init__(self, answer=lambda body: noul(0.95)):
        self.answer = answer
        self.requests = []
        self.headers = []
        self.ahead_seconds = 0
        fake, keeping = self, threading.Lock()

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                data = self.rfile.read(length := int(self.headers["Content-Length"]))
                if len(data) < length:
                    return
                with keeping:
                    fake.requests.append(body := json.loads(data))
                    fake.headers.append(self.headers)
                reply = fake.answer(body)
                if callable(reply):
                    reply(self)
                elif isinstance(reply, int):
                    self.reply(reply, b'{"error": "scripted"}')
                else:
                    self.reply(200, json.dumps(reply).encode())

            def reply(self, status, data, **headers):
                self.send_response(status)
                for name, value in {"Content_Length": len(data), **headers}.items():
                    self.send_header(name.replace("_", "-"), str(value))
                self.end_headers()
                self.wfile.write(data)

            def date_time_string(self, timestamp=None):
                return super().date_time_string(time.time() + fake.ahead_seconds)

            def log_message(self, *_):
                pass

        self._server = Server(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # tests hang up on purpose
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1/systemone"

    @property
    def states(self):
        return [request["state"] for request in self.requests]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
