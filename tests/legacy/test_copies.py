from mutaflow.legacy.copies import logs_gathered
from mutaflow.system.tree import Tree


def test_the_logfile_holds_the_logs_of_this_run_alone(shop):
    shop.write("StrykerOutput/logs/old.log", "before")
    with logs_gathered(Tree(shop.root), shop.root / "logs/wrapper.log"):
        shop.write("StrykerOutput/logs/shop.log", "9 mutants created")
    assert shop.read("logs/wrapper.log") == "== shop.log\n9 mutants created\n"
