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
