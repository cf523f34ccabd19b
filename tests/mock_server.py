"""A stand-in for a language model's server, on this machine."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, finish_reason="stop", **fields):
    message = {"role": "assistant", "content": content, **fields}
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}, {}


def failure(status, message="It failed.", code=None, **headers):
    return status, {"error": {"message": message, "code": code}}, {"retry-after-ms": "1"} | headers


class MockServer(ThreadingHTTPServer):
    """Answers with what `reply` gives for the prompt: a status, a body and headers, or None to hang up."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.reply = lambda prompt: completion("It is fine.")
        self.bodies, self.headers = [], []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def prompts(self):
        return [body["messages"][-1]["content"] for body in self.bodies]

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, *request):
        """A client that has timed out is gone."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.bodies.append(body)
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        if reply := self.server.reply(body["messages"][-1]["content"]):
            status, content, headers = reply
            data = content.encode() if isinstance(content, str) else json.dumps(content).encode()
            self.send_response(status)
            for name, value in ({"content-type": "application/json", "content-length": len(data)} | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *arguments):
        pass
