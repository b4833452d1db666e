import time

from mutaflow.compat.logfile import following


def test_the_logfile_grows_during_the_run_with_the_logs_of_this_run_alone(shop):
    shop.write("logs/old.log", "before")
    shop.write("out/wrapper.log", "the last run")
    with following(shop.root / "logs", shop.root / "out/wrapper.log"):
        shop.write("logs/shop.log", "9 mutants created")
        deadline = time.monotonic() + 30
        while "created" not in shop.read("out/wrapper.log") and time.monotonic() < deadline:
            time.sleep(0.02)
        assert shop.read("out/wrapper.log") == "== shop.log\n9 mutants created"
        shop.write("logs/build.log", "built")
    assert shop.read("out/wrapper.log") == "== shop.log\n9 mutants created\n== build.log\nbuilt"
