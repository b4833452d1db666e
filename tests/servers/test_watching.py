"""`watch` as a process of its own, on the stand-in engine."""

import json
import os
import signal
import stat
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from driving import STAGES
from ending import ends
from resident import HELD_TESTS, started, watching
from toy import SHOP, Toy

from mutaflow.system.files import digest

PROBE = """
import os, subprocess, sys

def run(context):
    print(os.getpid(), os.environ.get("COLOUR"), sys.stdin.read(), flush=True)
    subprocess.run([sys.executable, "-S", "-c", "import sys; print('from a child', file=sys.stderr)"])
"""


def create(folder):
    shop = Toy.create(folder / "shop", {**SHOP, "tests/shop.toy": HELD_TESTS, "probe.py": PROBE, ".gitignore": "tmp\n"})
    shop.declare(STAGES + "  probe: {uses: ./probe.py}\n", shop={"engine": "toy", "project": "."})
    return shop


def hold(shop):
    return {"TOY_HOLD": str(shop.root.parent / "hold")}


@contextmanager
def held(shop):
    file = Path(hold(shop)["TOY_HOLD"])
    file.touch()
    yield
    file.unlink(missing_ok=True)


def is_testing(line):
    return "mutants to test" in line["event"]


def card_of(shop):
    return shop.root.parent / "cache/workspaces" / f"{digest(str(shop.root))[:16]}.watch"


@pytest.mark.process
def test_a_day_of_edits(tmp_path):
    shop = create(tmp_path)
    with watching(shop, hold(shop)) as watch:
        assert (watch.round().code, shop.last_run()["command"]) == (0, "report")
        shop.run("baseline", expect=0)
        assert (watch.round().changed, shop.last_run()["command"]) == (["mutation-baseline.json"], "verify")

        # A save cancels the round, and the latest edit comes first.
        with held(shop):
            shop.write("tmp/noise", "")
            shop.edit("src/stock.toy", "10 - n", "10 - n + 0 * 5")
            assert watch.until(is_testing)[1]["changed"] == ["src/stock.toy"]
            shop.edit("src/price.toy", "return 7", "return 3 + 4")
            watch.until(lambda line: line.get("round") == "cancelled")
        edited = watch.round()
        assert edited.shown == [("rate", "Killed")] * 2 + [("left", "Killed")] * 2 + [("left", "Survived")]
        assert (edited.code, shop.last_run()["exit_code"]) == (1, 1)

        assert "1 new survivor" in shop.run("verify", expect=1).output
        assert "another terminal" in watch.until(lambda line: True)[0]["event"]

        shop.edit("src/stock.toy", "10 - n + 0 * 5", "11 - n")
        red = watch.round().text
        assert red.index("test_left fails before any mutation") < red.index("a file that git ignores")
        shop.edit("src/stock.toy", "11 - n", "10 - n")
        assert watch.round().code == 0

        watch.process.send_signal(signal.SIGINT)
        assert watch.process.wait() == 130
    assert not card_of(shop).exists()


@pytest.mark.matrix
class TestRounds:
    def test_a_broken_or_missing_pipeline_is_waited_out(self, tmp_path):
        shop = create(tmp_path)
        good = shop.read("pipeline.yaml")
        shop.write("pipeline.yaml", good.replace("uses: report", "uses: reprot"))
        with watching(shop) as watch:
            assert ("reprot" in watch.round().text, shop.last_run()["exit_code"]) == (True, 3)
            (shop.root / "pipeline.yaml").unlink()
            assert "is gone" in watch.round().text
            shop.write("pipeline.yaml", good)
            assert watch.round().code == 0

    def test_a_branch_that_was_seen_needs_no_engine(self, tmp_path):
        shop = create(tmp_path)
        shop.commit()
        shop.git("switch", "--create", "other")
        shop.git("mv", "tests", "checks")
        shop.write("src/new/tax.toy", "def tax():\n    return 2\n")
        shop.commit()
        with watching(shop) as watch:
            other = watch.round().code, shop.verdicts()
            shop.git("switch", "main")
            assert (watch.round().code, len(shop.verdicts())) == (0, 6)
            shop.git("switch", "other")
            assert ((watch.round().code, shop.verdicts()), shop.counts()) == (other, (0, 7, 0))
            shop.edit("src/new/tax.toy", "2", "3")
            assert watch.round().shown == [("tax", "NoCoverage")]

    def test_the_edited_target_comes_first(self, tmp_path):
        shop = Toy.create(tmp_path / "shop", {f"{name}/{path}": SHOP[path] for name in "ab" for path in SHOP})
        shop.declare(a={"engine": "toy", "project": "a"}, b={"engine": "toy", "project": "b"})
        with watching(shop) as watch:
            watch.round()
            shop.edit("b/src/stock.toy", "10 - n", "9 + 1 - n")
            text = watch.round().text
        assert text.index("Killed") < text.index("mutate:a")

    def test_its_own_log_and_a_stages_output_start_no_round(self, tmp_path):
        shop = create(tmp_path)
        clock = f"[{sys.executable}, -c, \"import time; open('made.txt', 'w').write(str(time.time()))\"]"
        stages = STAGES.replace("needs: [doctor]}", "needs: [doctor, make]}", 1) + f"  make: {{run: {clock}}}\n"
        shop.declare(stages, shop={"engine": "toy", "project": "."})
        with watching(shop) as watch:
            banner = watch.round().lines[0]["event"]
            shop.write("logs/watch.txt", banner)
            shop.run("explain", expect=0)
            shop.edit("src/stock.toy", "10 - n", "9 + 1 - n")
            assert watch.round().changed == ["src/stock.toy"]

    def test_a_stage_that_writes_what_it_does_not_declare_starts_few_rounds(self, tmp_path):
        shop = create(tmp_path)
        shop.run("baseline", expect=0)
        shop.write("clock.py", "import time\ndef run(context):\n    open('made.txt', 'w').write(str(time.time()))\n")
        stages = STAGES.replace("verify, needs: [report]", "verify, needs: [clock]")
        shop.declare(stages + "  clock: {uses: ./clock.py, needs: [report]}\n", shop={"engine": "toy", "project": "."})
        with watching(shop) as watch:
            watch.until(lambda line: "each round changes made.txt" in line["event"])
            shop.edit("src/stock.toy", "10 - n", "9 + 1 - n")
            assert watch.round().changed == ["src/stock.toy"]

    def test_killing_it_ends_its_children_and_loses_no_verdict(self, tmp_path):
        shop, children = create(tmp_path), tmp_path / "children"
        with held(shop), watching(shop, {**hold(shop), "TOY_CHILD": str(children)}) as watch:
            watch.until(is_testing)
            journal = shop.root / ".mutaflow/ledger/shop/journal"
            while not journal.exists() or journal.read_bytes().count(b"\n") < 3:
                assert watch.process.poll() is None
            watch.process.kill()
        assert all(ends(int(pid)) for pid in children.read_text().split())
        assert card_of(shop).exists()
        assert "watch" not in shop.run("baseline", expect=0).output.replace(str(tmp_path), "")
        assert shop.counts()[0] == 1

    def test_memory_stays_level_over_200_edits(self, tmp_path):
        shop, sizes = create(tmp_path), []
        shop.run("baseline", expect=0)
        with watching(shop) as watch:
            watch.round()
            process = psutil.Process(watch.process.pid)
            for number in range(1, 201):
                shop.write("src/stock.toy", f"def left(n):\n    return {10 + number} - {number} - n\n")
                assert watch.round().shown == [("left", "Killed")] * 2
                if number % 20 == 0:
                    shop.run("explain", expect=0)
                sizes.append((process.memory_info().rss, process.num_fds()))
        print(*(f"{number} edits: {sizes[number - 1][0] / 1e6:.1f} MB" for number in (20, 50, 100, 150, 200)), sep="\n")
        assert sizes[-1][0] < 1.05 * sizes[39][0]
        assert sizes[-1][1] <= max(descriptors for _, descriptors in sizes[:40])


@pytest.fixture(scope="class")
def watched(tmp_path_factory):
    shop = create(tmp_path_factory.mktemp("watched"))
    shop.write("dodo.py", "from mutaflow.pipeline.dodo import *\n")
    shop.run("baseline", expect=0)
    with watching(shop, hold(shop)) as watch:
        watch.round()
        yield shop, watch


@pytest.mark.matrix
class TestOtherTerminals:
    def finish(self, shop, *arguments, env=None, feed=""):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with started(shop, *arguments, env=env, text=True, **pipes) as process:
            return (*process.communicate(feed), process.returncode)

    def test_a_stage_gets_the_callers_variables_and_streams(self, watched):
        shop, watch = watched
        output, errors, code = self.finish(shop, "probe", env={"COLOUR": "red"}, feed="typed")
        assert (f"{watch.process.pid} red typed" in output, errors, code) == (True, "from a child\n", 0)
        assert f"{watch.process.pid} None " in self.finish(shop, "probe")[0]

    def test_doit_uses_it_too(self, watched):
        shop, watch = watched
        env = {**os.environ, **shop.environment(None)}
        argv = [sys.executable, "-m", "doit", "probe"]
        assert f"{watch.process.pid} None" in subprocess.check_output(argv, cwd=shop.root, env=env, input="", text=True)

    @pytest.mark.parametrize(
        "arguments",
        [("survivors", "price.toy", "--json"), ("check", "93042da6e5"), ("check", "nothing"), ("check", "--wrong")],
    )
    def test_a_command_ends_as_it_does_by_itself(self, watched, arguments):
        shop, watch = watched
        below = Toy(shop.root / "src")
        env = shop.environment(None)
        by_itself = self.finish(below, *arguments, env={**env, "MUTAFLOW_RUNS": "<1>"})
        assert self.finish(below, *arguments, env=env) == by_itself
        watch.until(lambda line: line.get("command") == list(arguments))

    def test_another_installation_runs_by_itself(self, watched):
        shop, watch = watched
        path = shop.environment(None)["PYTHONPATH"] + os.pathsep + "plug-ins"
        output, errors, _ = self.finish(shop, "probe", env={"PYTHONPATH": path})
        assert (f"{watch.process.pid} None" in output, "another version" in errors) == (False, True)

    def test_only_its_owner_can_reach_it_and_there_is_one_at_a_time(self, watched):
        shop, watch = watched
        folder = Path(json.loads(card_of(shop).read_bytes())["address"]).parent
        assert [stat.S_IMODE(place.stat().st_mode) for place in (card_of(shop), folder)] == [0o600, 0o700]
        _, errors, code = self.finish(shop, "watch")
        assert (f"(pid {watch.process.pid})" in errors, code) == (True, 3)

    @pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
    def test_a_signal_stops_the_command_and_not_the_watch(self, watched, number):
        shop, watch = watched
        env = {**hold(shop), "TOY_VERSION": str(number)}
        with held(shop), shop.start("verify", "-n", "2", env=env) as process:
            next(line for line in process.stdout if "mutants to test" in line)
            process.send_signal(number)
            assert ("interrupted" if number == signal.SIGINT else "terminated") in process.stdout.read()
        assert (process.returncode, shop.last_run()["exit_code"], watch.process.poll()) == (128 + number,) * 2 + (None,)

    def test_a_long_round_is_put_off_for_a_command(self, watched):
        shop, watch = watched
        with held(shop):
            shop.edit("src/stock.toy", "10 - n", "9 + 1 - n")
            watch.until(is_testing)
            assert "Survived" in shop.run("check", "93042da6e5", expect=1).output
        assert (watch.round().code, len(shop.verdicts())) == (0, 7)

    def test_a_command_goes_on_by_itself_if_the_watch_ends(self, watched):
        shop, watch = watched
        with held(shop), shop.start("verify", env={**hold(shop), "TOY_VERSION": "last"}) as process:
            next(line for line in process.stdout if "mutants to test" in line)
            watch.process.terminate()
            next(line for line in process.stdout if "goes on by itself" in line)
            os.unlink(hold(shop)["TOY_HOLD"])
            assert "The gate passed" in process.stdout.read()
        assert (process.returncode, watch.process.wait()) == (0, 143)
