"""Stand-ins for each provider's far end: a loopback server for the SDKs, and an executable for the other two.

Each plays a script of steps, one a call, and repeats the last.
"""

import json
import marshal
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from mutaflow.llm.protocol import Question

KEY = "made-up-key-0123456789"
SCHEMA = {
    "type": "object",
    "properties": {"kind": {"type": "string", "enum": ["Cat", "Dog"]}},
    "required": ["kind"],
    "additionalProperties": False,
}
QUESTION = Question("Be brief.", 'Which animal says "miaou", café?', SCHEMA, 50)
INPUT_TOKENS, OUTPUT_TOKENS = 100, 20
PRICES = {"input": 1, "output": 5}
COST = (INPUT_TOKENS * 1 + OUTPUT_TOKENS * 5) / 1e6


@dataclass(frozen=True)
class Step:
    text: str = '{"kind": "Cat"}'
    """What the model wrote, or the words of an error."""
    end: str = "done"
    status: int = 200
    headers: dict = field(default_factory=dict)
    raw: str | None = None
    """Sent in place of the provider's own format."""
    seconds: float = 0


def anthropic_reply(step):
    reason = {"done": "end_turn", "refused": "refusal", "truncated": "max_tokens"}[step.end]
    content = [{"type": "thinking", "thinking": "{", "signature": ""}, {"type": "text", "text": step.text}]
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "cache_read_input_tokens": None}
    return {"type": "message", "role": "assistant", "content": content, "stop_reason": reason, "usage": usage}


def openai_reply(step):
    message = {"role": "assistant", "content": step.text, "refusal": "no" if step.end == "refused" else None}
    choice = {"index": 0, "message": message, "finish_reason": "length" if step.end == "truncated" else "stop"}
    return {"choices": [choice], "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}}


def claude_reply(step):
    result = {"type": "result", "subtype": "success", "is_error": False, "result": step.text, "total_cost_usd": COST}
    if step.status != 200:
        return result | {"is_error": True, "api_error_status": step.status, "total_cost_usd": 0}
    with suppress(ValueError):
        result["structured_output"] = json.loads(step.text)
    return result | {"stop_reason": anthropic_reply(step)["stop_reason"]}


def command_reply(step):
    if step.status != 200:
        wait = float(step.headers.get("retry-after", 0))
        return {"error": f"HTTP {step.status}: {step.text}", "retry_after": wait, "cost_usd": 0}
    usage = {"usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}}
    if step.end != "done":
        return {"error": step.end, **usage}
    try:
        return {"answer": json.loads(step.text), **usage}
    except ValueError:
        return {"answer": step.text, **usage}


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.counting = threading.Lock()
        self.play(Step())
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def play(self, *steps):
        self.steps, self.calls = steps, []


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        steps, calls = self.server.steps, self.server.calls
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        with self.server.counting:
            step = steps[min(len(calls), len(steps) - 1)]
            calls.append({"path": self.path, "headers": self.headers, "request": request, "at": time.time()})
        reply = anthropic_reply if self.path.endswith("/messages") else openai_reply
        body = reply(step) if step.status == 200 else {"error": {"message": step.text}}
        time.sleep(step.seconds)
        with suppress(ConnectionError):  # the client gave up
            self.send_response(step.status)
            for name, value in {"content-type": "application/json", **step.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write((json.dumps(body) if step.raw is None else step.raw).encode())

    def log_message(self, *arguments):
        pass


_PROGRAM = """\
import marshal, os, sys, time
here = os.path.dirname(os.path.abspath(__file__))
for number in range(1000):
    try:
        record = open(f"{here}/call-{number:03}", "xb")
        break
    except FileExistsError:
        pass
with record:
    seen = {"argv": sys.argv[1:], "input": sys.stdin.read(), "env": dict(os.environ), "at": time.time()}
    marshal.dump({**seen, "folder": os.getcwd(), "files": os.listdir(), "pid": os.getpid()}, record)
with open(f"{here}/script", "rb") as file:
    steps = marshal.load(file)
seconds, output, code = steps[min(number, len(steps) - 1)]
time.sleep(seconds)
print(output)
sys.exit(code)
"""
"""It uses marshal, as importing json would double its time."""


class Program:
    def __init__(self, path, reply):
        self.path, self._reply = path, reply
        path.parent.mkdir()
        path.write_text(f"#!{sys.executable} -IS\n{_PROGRAM}")
        path.chmod(0o755)
        self.play(Step())

    def play(self, *steps):
        script = [
            (step.seconds, json.dumps(self._reply(step)) if step.raw is None else step.raw, int(self._fails(step)))
            for step in steps
        ]
        (self.path.parent / "script").write_bytes(marshal.dumps(script))

    def _fails(self, step):
        return step.status != 200 and (step.raw is not None or self._reply is claude_reply)

    @property
    def calls(self):
        return [marshal.loads(call.read_bytes()) for call in sorted(self.path.parent.glob("call-*"))]
