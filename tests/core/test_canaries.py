import pytest
from toy import Toy

from mutaflow.core.canaries import plant
from mutaflow.model.program import Probe
from mutaflow.model.text import Span, Text


def test_every_switch_is_found_where_it_was_planted():
    text = Text("/*😀*/ f() {}\r\ng = () => '😀';")
    probes = [Probe(0, Span(11, 13), Span(12, 12), " ", " "), Probe(1, Span(25, 29), Span(25, 29), "{", "return '😀'}")]
    planted, switches = plant(text, probes, ["if(false);", "if(false)x;"])
    assert planted.value == "/*😀*/ f() { if(false);if(false)x; }\r\ng = () => {if(false);if(false)x;return '😀'};"
    assert [[planted.cut(span) for span in spans] for spans in switches] == [["false", "false"]] * 2
    assert len({span for spans in switches for span in spans}) == 4


class TestSmoke:
    @pytest.fixture
    def long(self, tmp_path, monkeypatch):
        monkeypatch.setenv("TOY_LONG", "1")
        return Toy.create(tmp_path / "shop")

    @pytest.mark.parametrize("fault", ["dead switch", "leaks", "times out"])
    def test_it_refuses_before_any_mutant_of_a_long_run_is_tested(self, long, fault):
        assert "[RED-FLAG]" in long.run("baseline", env={"TOY_FAULT": fault}, expect=4).output
        assert long.counts()[0] == 0

    def test_a_pass_is_remembered_until_the_settings_change(self, long):
        long.run("baseline", expect=0)
        assert long.counts() == (4, 0, 2)
        long.edit("src/price.toy", "return 7", "return 3 + 4")
        assert "running canaries" not in long.run("verify", expect=0).output
        long.write("toy.cfg", "another runner")
        assert "running canaries" in long.run("verify", expect=0).output

    def test_asked_for_alone_it_always_runs(self, shop):
        shop.run("smoke", expect=0)
        shop.run("smoke", env={"TOY_FAULT": "dead switch"}, expect=4)

    def test_a_failing_test_is_still_exit_2(self, long):
        long.edit("tests/shop.toy", "== 9", "== 8")
        assert "test_left fails" in long.run("baseline", expect=2).output
