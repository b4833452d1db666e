"""A stand-in for one pull request in Azure Repos, on loopback.

It refuses whatever Microsoft's spec of the Git API (vsts-rest-api-specs, git/7.1) does not allow, and answers in the
shapes of the spec's examples. Leaving the block fails the test if it refused anything.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

from ci.azure_facts import check_request

TOKEN = "stand-in-token-0123456789"
BASE = "/org/project-id/_apis/git/repositories/repository-id/pullRequests/7"


class AzureRepos:
    def __init__(self, changed=(), commits=("c1",), page=2000):
        self.changed, self.commits, self.page = list(changed), list(commits), page
        self.threads, self.statuses, self.requests, self.violations = [], [], [], []
        self.faults = []
        """(method, path, status, headers, whether the request takes effect), each used once."""

    def __enter__(self):
        self._server = HTTPServer(("127.0.0.1", 0), _Handler)
        self._server.service = self
        threading.Thread(target=self._server.serve_forever, args=(0.002,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        assert self.violations == []

    @property
    def env(self):
        return {
            "BUILD_BUILDID": "41",
            "BUILD_REPOSITORY_ID": "repository-id",
            "BUILD_REPOSITORY_PROVIDER": "TfsGit",
            "SYSTEM_ACCESSTOKEN": TOKEN,
            "SYSTEM_COLLECTIONURI": f"http://127.0.0.1:{self._server.server_port}/org/",
            "SYSTEM_PULLREQUEST_ISFORK": "False",
            "SYSTEM_PULLREQUEST_PULLREQUESTID": "7",
            "SYSTEM_PULLREQUEST_SOURCECOMMITID": self.commits[-1],
            "SYSTEM_TEAMPROJECTID": "project-id",
            "no_proxy": "127.0.0.1",
        }

    @property
    def on_lines(self):
        return [thread for thread in self.threads if thread["threadContext"]]

    @property
    def writes(self):
        return [request for request in self.requests if request[0] != "GET"]

    def fail(self, method, path, status, times=1, headers=None, acts=False):
        self.faults += [(method, path, status, headers or {}, acts)] * times

    def reply(self, thread, text):
        thread["comments"].append({"id": len(thread["comments"]) + 1, "content": text, "commentType": "text"})

    def answer(self, method, url, headers, body):
        if headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {}, {"message": "TF400813: not authorized"}
        path, query = urlsplit(url).path.removeprefix(BASE), dict(parse_qsl(urlsplit(url).query))
        self.requests.append((method, path, body))
        try:
            check_request(method, path, query, headers, body)
            fault = next((fault for fault in self.faults if fault[:2] == (method, path)), None)
            if fault:
                self.faults.remove(fault)
            value = self._act(method, path.split("/")[1:], query, body) if not fault or fault[4] else None
        except Exception as error:
            self.violations.append(f"{method} {url}: {error!r}")
            return 400, {}, {"message": str(error)}
        return (fault[2], fault[3], {"message": f"TF{fault[2]}: ##vso[task.x] {TOKEN}"}) if fault else (200, {}, value)

    def _act(self, method, path, query, body):
        match method, path:
            case "GET", ["iterations"]:
                return _listed([{"id": n, "sourceRefCommit": {"commitId": c}} for n, c in enumerate(self.commits, 1)])
            case "GET", ["iterations", number, "changes"]:
                assert 1 <= int(number) <= len(self.commits)
                return self._changes(int(query.get("$skip", 0)), min(self.page, int(query.get("$top", 100))))
            case "GET", ["threads"]:
                system = {"id": 0, "comments": [{"id": 1, "commentType": "system"}], "properties": None}
                return _listed([system, *self.threads])
            case "POST", ["threads"]:
                return self._open(body)
            case "PATCH", ["threads", thread]:
                return self.threads[int(thread) - 1].update(body)
            case "PATCH", ["threads", thread, "comments", comment]:
                assert comment == "1", "only its author may edit a comment"
                return self.threads[int(thread) - 1]["comments"][0].update(body)
            case "GET", ["statuses"]:
                return _listed(self.statuses)
            case "POST", ["statuses"]:
                assert body.get("iterationId", 1) <= len(self.commits)
                return self.statuses.append({**body, "id": len(self.statuses) + 1})

    def _changes(self, skip, top):
        entries = [{"changeTrackingId": n, "item": {"path": path}} for n, path in enumerate(self.changed, 1)]
        more = {"nextSkip": skip + top, "nextTop": top} if skip + top < len(entries) else {}
        return {"changeEntries": entries[skip : skip + top], **more}

    def _open(self, body):
        path, context = body.get("threadContext", {}).get("filePath"), body.get("pullRequestThreadContext", {})
        assert context.get("changeTrackingId") == (self.changed.index(path) + 1 if path in self.changed else None)
        comments = [{**comment, "id": n} for n, comment in enumerate(body["comments"], 1)]
        typed = {
            name: {"$type": "System.String", "$value": value} for name, value in body.get("properties", {}).items()
        }
        ours = {"id": len(self.threads) + 1, "comments": comments, "properties": typed, "isDeleted": False}
        self.threads.append({"threadContext": None, **body, **ours})
        return self.threads[-1]


def _listed(values):
    return {"value": values, "count": len(values)}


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

    do_POST = do_PATCH = do_GET

    def log_message(self, *_):
        pass
