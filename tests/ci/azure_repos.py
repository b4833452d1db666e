"""A stand-in for one pull request in Azure Repos, on loopback.

It refuses whatever Microsoft's spec of the Git API (vsts-rest-api-specs, git/7.1) does not allow, and answers in the
shapes of the spec's examples. Leaving the block fails the test if it refused anything.
"""

from ci.azure_facts import check_request
from ci.loopback import TOKEN, Loopback

BASE = "/org/project-id/_apis/git/repositories/repository-id/pullRequests/7"


class AzureRepos(Loopback):
    def __init__(self, changed=(), commits=("c1",), page=2000):
        self.changed, self.commits, self.page = list(changed), list(commits), page
        self.threads, self.statuses = [], []
        super().__init__()

    @property
    def env(self):
        return {
            "BUILD_BUILDID": "41",
            "BUILD_REPOSITORY_ID": "repository-id",
            "BUILD_REPOSITORY_PROVIDER": "TfsGit",
            "SYSTEM_ACCESSTOKEN": TOKEN,
            "SYSTEM_COLLECTIONURI": f"{self.url}/org/",
            "SYSTEM_PULLREQUEST_ISFORK": "False",
            "SYSTEM_PULLREQUEST_PULLREQUESTID": "7",
            "SYSTEM_PULLREQUEST_SOURCECOMMITID": self.commits[-1],
            "SYSTEM_TEAMPROJECTID": "project-id",
            "no_proxy": "127.0.0.1",
        }

    @property
    def on_lines(self):
        return [thread for thread in self.threads if thread["threadContext"]]

    def reply(self, thread, text):
        thread["comments"].append({"id": len(thread["comments"]) + 1, "content": text, "commentType": "text"})

    def is_authorized(self, headers):
        return headers["Authorization"] == f"Bearer {TOKEN}"

    def path_of(self, url):
        return url.removeprefix(BASE)

    def act(self, method, path, query, headers, body):
        check_request(method, path, query, headers, body)
        return self._act(method, path.split("/")[1:], query, body)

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
