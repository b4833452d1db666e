"""`mutaflow mcp` on the stand-in engine: by its raw protocol, and by the official clients."""

import asyncio
import json
import os
import subprocess
import sys
from shutil import which
from unittest import mock

import psutil
import pytest
from ending import ends
from resident import HELD_TESTS, started, watching
from toy import Toy

from mutaflow.languages import ENGINES
from mutaflow.servers import mcp_work
from mutaflow.servers.agent_answers import Answers
from mutaflow.system.tree import EditedDuringRun

FEATURE = {"src/tax.toy": "def tax(n):\n    return n * 20\n", "tests/tax.toy": "def test_tax():\n    tax(2)\n"}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
IMPATIENT = (
    "import runpy, mutaflow.servers.mcp_server as server; server.SECONDS_A_CALL = 0.05;"
    "runpy.run_module('toy_engine', run_name='__main__', alter_sys=True)"
)


class Client:
    def __init__(self, process):
        self.process = process
        self.request("initialize", HELLO)

    def send(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())

    def request(self, method, params):
        return self.send(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode())

    def start(self, tool, **arguments):
        result = self.request("tools/call", {"name": tool, "arguments": arguments})["result"]
        answer = json.loads(result["content"][0]["text"])
        assert result["isError"] == ("error" in answer)
        return answer

    def call(self, tool, **arguments):
        answer = self.start(tool, **arguments)
        while "running" in answer:
            answer = self.start("poll", job=answer["job"])
        return answer


def with_a_weak_feature(project):
    project.commit()
    for path, content in FEATURE.items():
        project.write(path, content)


@pytest.mark.process
def test_one_server_takes_an_agent_from_a_weak_test_to_a_pass_and_outlives_bad_input(shop, tmp_path):
    with_a_weak_feature(shop)
    baseline, pids, pipe = shop.read("mutation-baseline.json"), tmp_path / "pids", subprocess.PIPE
    env = {**os.environ, **shop.environment({"TOY_CHILD": str(pids)})}
    argv = [sys.executable, "-c", IMPATIENT, "mcp"]
    with subprocess.Popen(argv, cwd=shop.root / "tests", env=env, stdin=pipe, stdout=pipe) as process:
        client = Client(process)
        tools = client.request("tools/list", {})["result"]["tools"]
        assert [tool["name"] for tool in tools] == ["survivors", "check", "tests", "verify", "explain", "poll"]

        [survivor] = client.call("survivors")["survivors"]
        assert survivor["original"] == "20" and client.call("verify")["survivors"] == [survivor]
        assert client.call("survivors", paths=["src"], skip=3)["total"] == 4
        assert client.call("tests")["counts"] == {"KillsNothing": 1}
        shop.edit("tests/tax.toy", "tax(2)", "assert tax(2) == 40")
        assert "test_tax" in " ".join(client.call("explain", file="src/tax.toy")["explanation"])
        assert client.call("check", ids=[survivor["id"]])["mutants"][0]["killed_by"] == "test_tax"
        assert [client.call(tool)["passed"] for tool in ("tests", "survivors", "verify")] == [True] * 3
        shop.edit("pipeline.yaml", "{uses: verify,", "{uses: verify, with: {min_score: 90},")
        assert "min_score" in client.call("verify")["failures"][0]

        bad = [b"{", b'"\xff"', b"[" * 100_000, b"[]", b'{"id": 7}', b'{"jsonrpc": "2.0", "id": [], "method": "ping"}']
        codes = [client.send(line)["error"]["code"] for line in (*bad, b" " * 2_500_000)]
        assert codes == [-32700] * 3 + [-32600] * 4
        assert "error" in client.request("tools/call", {"name": "baseline"})
        for path in ("../event", str(tmp_path), "src/../../*"):
            assert "outside the repository" in client.call("survivors", paths=[path])["error"]
        assert "are wrong" in client.call("tests", paths=["a\0"])["error"]
        assert "no mutant has the id" in client.call("check", ids=["nothing"])["error"]
        assert "no job" in client.call("poll", job="99")["error"]

        shop.edit("tests/tax.toy", "assert tax(2) == 40", "print('noise')")
        client.start("verify")
        process.stdin.close()
        assert (process.stdout.read(), process.wait()) == (b"", 0)
    assert not any(psutil.pid_exists(int(pid)) for pid in pids.read_text().split())
    assert shop.read("mutation-baseline.json") == baseline


@pytest.mark.parametrize(("edits", "key"), [(2, "explanation"), (3, "error")])
def test_an_edit_starts_the_work_again_but_not_for_ever(shop, monkeypatch, edits, key):
    monkeypatch.chdir(shop.root)
    monkeypatch.setitem(ENGINES, "toy", shop.MODULE)
    with mock.patch.object(Answers, "explain", side_effect=[*[EditedDuringRun("x")] * edits, {"explanation": []}]):
        assert list(mcp_work.answer(mcp_work.Question(".", "explain", {}), print)) == [key]


@pytest.mark.matrix
def test_a_running_watch_does_the_work_of_the_server_and_the_hook(shop):
    with_a_weak_feature(shop)
    pipe = subprocess.PIPE
    with watching(shop, {}) as watch, started(shop, "mcp", stdin=pipe, stdout=pipe) as process:
        watch.round()
        assert Client(process).call("tests")["counts"] == {"KillsNothing": 1}
        assert not psutil.Process(process.pid).children()  # it has not even started git
        with shop.start("hook") as hook:
            assert "1 new test that kills nothing" in hook.communicate()[0] and hook.returncode == 2
        process.stdin.close()


@pytest.mark.matrix
@pytest.mark.parametrize("ending", ["terminate", "kill", "hang up"])
def test_no_child_outlives_the_server(shop, tmp_path, ending):
    shop.write("tests/shop.toy", HELD_TESTS)
    pids, hold, pipe = tmp_path / "pids", tmp_path / "hold", subprocess.PIPE
    hold.touch()
    env = {**os.environ, **shop.environment({"TOY_CHILD": str(pids), "TOY_HOLD": str(hold)})}
    argv = [sys.executable, "-c", IMPATIENT, "mcp"]
    with subprocess.Popen(argv, cwd=shop.root, env=env, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        client = Client(process)
        answer = client.start("verify")
        while "testing" not in answer["running"]:
            answer = client.start("poll", job=answer["job"])
        process.stdin.close() if ending == "hang up" else getattr(process, ending)()
        assert all(ends(int(pid)) for pid in pids.read_text().split())
        hold.unlink()
        assert b"Traceback" not in process.stderr.read()


def test_without_the_extra_it_says_what_to_install(tmp_path):
    with mock.patch.dict(sys.modules, mcp=None):
        assert "mutaflow[mcp]" in Toy(tmp_path).run("mcp", expect=3).output


@pytest.mark.matrix
def test_the_sdks_client_can_use_it(shop):
    from mcp import ClientSession, StdioServerParameters, stdio_client

    async def ask():
        arguments, env = ["-m", shop.MODULE, "mcp"], shop.environment(None)
        server = StdioServerParameters(command=sys.executable, args=arguments, env=env, cwd=shop.root)
        async with stdio_client(server, sys.__stderr__) as streams, ClientSession(*streams) as session:
            await session.initialize()
            answer = json.loads((await session.call_tool("tests")).content[0].text)
            while "running" in answer:
                answer = json.loads((await session.call_tool("poll", {"job": answer["job"]})).content[0].text)
            return answer

    with_a_weak_feature(shop)
    assert asyncio.run(ask())["counts"] == {"KillsNothing": 1}


@pytest.mark.engine
@pytest.mark.matrix
def test_the_official_inspector_can_use_it(shop, tmp_path):
    package = "@modelcontextprotocol/inspector-cli"
    subprocess.run([which("npm"), "install", "--ignore-scripts", "--prefix", tmp_path, f"{package}@1"], check=True)
    folder = tmp_path / "node_modules" / package / "build"
    server = [sys.executable, "-m", shop.MODULE, "-f", shop.root, "mcp"]
    call = ["--method", "tools/call", "--tool-name", "survivors", "--tool-arg", 'paths=["src/stock.toy"]']
    env = {**os.environ, **shop.environment(None)}
    output = subprocess.check_output([which("node"), "index.js", *server, *call], cwd=folder, env=env)
    assert json.loads(json.loads(output)["content"][0]["text"])["survivors"][0]["original"] == "4"
