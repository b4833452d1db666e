"""What the stand-ins for the services' APIs share: a server on loopback, a token, and faults on request.

Leaving the block fails the test if a request was not as the service specifies.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "stand-in-token-0123456789"


class Loopback:
    def __init__(self):
        self.requests, self.violations = [], []
        self.faults = []
        """(method, path, status, headers, whether the request takes effect), each used once."""

    def __enter__(self):
        self._server = HTTPServer(("127.0.0.1", 0), _Handler)
        self._server.service = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.002,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        assert self.violations == []

    @property
    def writes(self):
        return [request for request in self.requests if request[0] != "GET"]

    def fail(self, method, path, status, times=1, headers=None, acts=False):
        self.faults += [(method, path, status, headers or {}, acts)] * times

    def path_of(self, url):
        return url

    def answer(self, method, url, headers, body):
        path, query = self.path_of(urlsplit(url).path), dict(parse_qsl(urlsplit(url).query))
        self.requests.append((method, path, body))
        if not self.is_authorized(headers):
            return 401, {}, {"message": "not authorized"}
        if fault := next((fault for fault in self.faults if fault[:2] == (method, path)), None):
            self.faults.remove(fault)
        try:
            value = self.act(method, path, query, headers, body) if not fault or fault[4] else None
        except Exception as error:
            self.violations.append(f"{method} {url}: {error!r}")
            return 400, {}, {"message": str(error)}
        return (fault[2], fault[3], {"message": f"TF{fault[2]}: ##vso[task.x] {TOKEN}"}) if fault else (200, {}, value)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        data = self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = json.loads(data) if data else None
        status, headers, value = self.server.service.answer(self.command, self.path, self.headers, body)
        self.send_response(status)
        for name, text in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    do_POST = do_PATCH = do_PUT = do_GET

    def log_message(self, *_):
        pass
