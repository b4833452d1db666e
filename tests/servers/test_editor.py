"""`serve` as a process of its own, on the stand-in engine."""

import json
import socket
import subprocess

import pytest
from ending import ends
from resident import HELD_TESTS, Editor, serving, started, watching
from toy import SHOP, Toy

NOISY = "def test_noise():\n    print('Content-Length: 2')\n"


@pytest.fixture
def shop(tmp_path):
    return Toy.create(tmp_path / "shop", {**SHOP, "tests/shop.toy": HELD_TESTS + NOISY})


def column(answer, key):
    return {file: [mutant[key] for mutant in entry["mutants"]] for file, entry in answer["result"]["files"].items()}


@pytest.mark.process
def test_an_editor_discovers_and_tests_and_verify_reuses_that(shop):
    with serving(shop) as editor:
        assert editor.call("configure")["result"] == {"version": "0.4.0"}
        everything = editor.call("discover")
        assert column(everything, "replacement") == {
            "src/price.toy": ["8", "1", "51", "4"],
            "src/stock.toy": ["11", "5"],
        }

        fifty = everything["result"]["files"]["src/price.toy"]["mutants"][2]
        one = editor.call("mutationTest", files=[{"path": "src/price.toy", "range": fifty["location"]}])
        assert (column(one, "id"), column(one, "status")) == (
            {"src/price.toy": [fifty["id"]]},
            {"src/price.toy": ["Survived"]},
        )
        assert "`50`" in column(one, "description")["src/price.toy"][0]
        assert column(editor.call("mutationTest", files=[{"path": "src/"}, {"path": "gone/"}]), "id") == column(
            everything, "id"
        )
        assert len(editor.progress) == 3  # a fourth was killed in the place of canaries

        (shop.root / "link").symlink_to(shop.root.parent / "elsewhere")
        for path in ("../other.toy", "link/a.toy", str(shop.root.parent), "a\0b"):
            assert editor.call("discover", files=[{"path": path}])["error"]["code"] == -32602
        editor.process.stdin.close()
        assert editor.process.wait() == 0
    shop.run("baseline", expect=0)
    assert shop.counts() == (0, 6, 0)


@pytest.mark.matrix
class TestFurther:
    def test_errors_are_answers_and_a_source_without_mutants_is_listed(self, shop):
        good = shop.read("pipeline.yaml")
        shop.write("pipeline.yaml", "targets: [")
        with serving(shop) as editor:
            editor.write(b"Content-Length: 1\r\n\r\n{")
            assert editor.answer()["error"]["code"] == -32700
            assert "pipeline.yaml" in editor.call("discover")["error"]["message"]
            shop.write("other.yaml", good)
            assert editor.call("configure", configFilePath="../other.yaml")["error"]["code"] == -32602
            assert "result" in editor.call("configure", configFilePath="other.yaml")

            shop.write("src/stock.toy", "def left(n):\n    return len('nine nine')\n")
            files = [{"path": str(shop.root / path)} for path in ("src/stock.toy", "tests/shop.toy")]
            assert column(editor.call("discover", files=files), "id") == {"src/stock.toy": []}
            shop.edit("src/price.toy", "return 7", "return 8")
            assert "test_price fails" in editor.call("mutationTest")["error"]["message"]

    def test_discover_overtakes_a_test_which_goes_on_afterwards(self, shop, tmp_path):
        (hold := tmp_path / "hold").touch()
        with serving(shop, {"TOY_HOLD": str(hold)}) as editor:
            before = editor.call("discover")["result"]
            test = editor.ask("mutationTest", mutants=before["files"])
            while len(editor.progress) < 3:
                editor.next()
            assert editor.call("discover")["result"] == before
            shop.edit("src/stock.toy", "return 4", "return 4 + 6")
            assert column(editor.call("discover", files=[{"path": "src/stock.toy"}]), "replacement") == {
                "src/stock.toy": ["11", "5", "7"]
            }
            hold.unlink()
            answer = editor.answer()
        assert (answer["id"], column(answer, "status")["src/stock.toy"]) == (test, ["Killed", "NoCoverage"])
        assert len(editor.progress) == 4

    def test_a_socket_is_on_loopback_and_a_clients_children_end_with_it(self, shop, tmp_path):
        (hold := tmp_path / "hold").touch()
        env = {"TOY_HOLD": str(hold), "TOY_CHILD": str(tmp_path / "children")}
        with started(
            shop, "--log", "json", "serve", "socket", "--port", "0", env=env, stderr=subprocess.PIPE
        ) as server:
            listening = json.loads(server.stderr.readline())
            assert listening["address"] == "127.0.0.1"
            assert "cannot be opened" in shop.run("serve", "socket", "--port", str(listening["port"]), expect=3).output
            for is_cancelled in (False, True):
                with socket.create_connection((listening["address"], listening["port"])) as connection:
                    editor = Editor(connection.makefile("rb"), connection.makefile("wb"))
                    shop.write("src/price.toy", SHOP["src/price.toy"].replace("7", f"7 + 0 * {is_cancelled:d}"))
                    test = editor.ask("mutationTest")
                    editor.next()
                    if is_cancelled:
                        editor.send(method="$/cancelRequest", params={"id": test})
                        assert editor.answer()["error"]["code"] == -32800
                    connection.shutdown(socket.SHUT_RDWR)
                assert ends(int((tmp_path / "children").read_text().split()[-1]))
            assert server.poll() is None

    def test_a_running_watch_does_the_work(self, shop):
        shop.write("tests/shop.toy", HELD_TESTS)
        with watching(shop) as watch, serving(shop, {"TOY_VERSION": "2"}) as editor:
            watch.round()
            answer = editor.call("mutationTest", files=[{"path": "src/stock.toy"}])
            assert (column(answer, "status"), len(editor.progress)) == ({"src/stock.toy": ["Killed", "NoCoverage"]}, 1)
            assert "another terminal or program" in watch.until(lambda line: True)[0]["event"]
            shop.edit("src/price.toy", "return 7", "return 8")
            assert "test_price fails" in editor.call("mutationTest")["error"]["message"]

    @pytest.mark.parametrize("flags", [("stdio", "--port", "1"), ("socket",), ("socket", "--port", "70000"), ("pipe",)])
    def test_wrong_flags_are_refused(self, shop, flags):
        shop.run("serve", *flags, expect=3)
