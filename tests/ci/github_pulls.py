"""A stand-in for one pull request on GitHub, on loopback.

Its fields are those of GitHub's OpenAPI description and GraphQL schema. As there, a comment must be on the diff.
"""

import json
import re
from itertools import count

from ci.loopback import TOKEN, Loopback

REPOSITORY = "acme/shop"
_PAGE = 2


class GitHubPulls(Loopback):
    def __init__(self, folder, patches):
        super().__init__()
        self.patches, self.commits, self.source = patches, ["c1"], REPOSITORY
        self.threads, self.comments, self.queries = [], [], set()
        self.may_resolve = True
        self._ids = count()
        self._event = folder / "event.json"

    @property
    def env(self):
        head = {"sha": self.commits[-1], "repo": {"full_name": self.source}}
        self._event.write_text(json.dumps({"pull_request": {"number": 7, "head": head}}))
        return {
            "GITHUB_API_URL": f"{self.url}/api/v3",
            "GITHUB_BASE_REF": "main",
            "GITHUB_EVENT_PATH": str(self._event),
            "GITHUB_GRAPHQL_URL": f"{self.url}/api/graphql",
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_RUN_ID": "41",
            "GITHUB_SERVER_URL": self.url,
            "GITHUB_TOKEN": TOKEN,
            "no_proxy": "127.0.0.1",
        }

    @property
    def writes(self):
        return [request for request in super().writes if not request[2].get("query", "").startswith("query")]

    def comment(self, body, is_ours=False):
        return {"id": f"comment-{next(self._ids)}", "body": body, "viewerDidAuthor": is_ours}

    def is_authorized(self, headers):
        return headers["Authorization"] == f"Bearer {TOKEN}"

    def path_of(self, url):
        return url.removeprefix(f"/api/v3/repos/{REPOSITORY}")

    def act(self, method, path, query, headers, body):
        assert headers["User-Agent"] and headers["X-GitHub-Api-Version"] == "2022-11-28"
        match method, path:
            case "GET", "/pulls/7":
                return {"number": 7, "head": {"sha": self.commits[-1], "repo": {"full_name": self.source}}}
            case "GET", "/pulls/7/files":
                size, page = min(100, int(query["per_page"])), int(query["page"])
                files = [{"filename": name, "patch": patch} for name, patch in self.patches.items()]
                return files[(page - 1) * size : page * size]
            case "POST", "/issues/7/comments":
                assert body.keys() == {"body"}
                return self.comments.append(self.comment(body["body"], is_ours=True))
            case "POST", "/pulls/7/comments":
                return self._open(body)
            case "POST", "/api/graphql":
                self.queries.add(body["query"])
                return self._graph(body["query"], body["variables"])
        raise LookupError("there is no such call")

    def _open(self, body):
        assert body["commit_id"] in self.commits
        hunks = re.findall(r"\+(\d+),(\d+) @@", self.patches[body["path"]])
        if body.get("subject_type") != "file":
            assert body["side"] == "RIGHT"
            assert any(body["line"] in range(int(start), int(start) + int(length)) for start, length in hunks)
        thread = {"id": f"thread-{len(self.threads)}", "isResolved": False, "path": body["path"]}
        comments = {"nodes": [self.comment(body["body"], is_ours=True)]}
        self.threads.append({**thread, "line": body.get("line"), "comments": comments})

    def _graph(self, query, variables):
        if query.startswith("query"):
            assert (f"{variables['owner']}/{variables['name']}", variables["number"]) == (REPOSITORY, 7)
            nodes, start = self.threads if "reviewThreads" in query else self.comments, int(variables.get("after", 0))
            more = {"hasNextPage": start + _PAGE < len(nodes), "endCursor": str(start + _PAGE)}
            page = {"nodes": nodes[start : start + _PAGE], "pageInfo": more}
            return {"data": {"repository": {"pullRequest": {"page": page}}}}

        openings = [thread["comments"]["nodes"][0] for thread in self.threads]
        match re.search(r"\{ (\w+)\(", query)[1], variables["input"]:
            case "resolveReviewThread" | "unresolveReviewThread", _ if not self.may_resolve:
                return {"errors": [{"type": "FORBIDDEN", "message": "Resource not accessible by integration"}]}
            case "resolveReviewThread" | "unresolveReviewThread" as name, {"threadId": id}:
                _with_id(self.threads, id)["isResolved"] = name == "resolveReviewThread"
            case "updatePullRequestReviewComment", {"pullRequestReviewCommentId": id, "body": body}:
                _with_id(openings, id)["body"] = body
            case "updateIssueComment", {"id": id, "body": body}:
                _with_id(self.comments, id)["body"] = body
            case _:
                raise LookupError("there is no such mutation")
        return {"data": {}}


def _with_id(nodes, id):
    [node] = [node for node in nodes if node["id"] == id]
    return node
