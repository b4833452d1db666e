WRITER = """
def run(context):
    for path in ("site/deep/a.html", "site/edited.html", "site/formatted.md", "mutation-baseline.json", "other.json"):
        (context.root / path).parent.mkdir(exist_ok=True)
        (context.root / path).write_text(str(context.options))
    (context.root / "src/through.html").touch()
"""


def test_clean_removes_only_what_a_stage_created(here):
    mine = ["site/guide.md", "site/formatted.md", "src/a.cs"]
    for path in mine:
        here.write(path, "mine")
    (here.root / "site/link").symlink_to(here.root / "src")
    here.write("write.py", WRITER)
    for version in (1, 2):
        here.stages(f"a: {{uses: ./write.py, with: {{version: {version}}}, outputs: [site, '*.json']}}")
        here.call("a")
    here.write("site/edited.html", "mine")
    here.write("site/draft.md", "mine")
    here.call("forget")

    assert "would remove other.json" in here.call("clean", "--dry-run")
    assert (here.root / "other.json").exists()
    assert "keeping" in here.call("clean")
    assert [(here.root / path).exists() for path in ("site/deep", "other.json")] == [False, False]
    for path in (*mine, "site/edited.html", "site/draft.md", "src/through.html", "mutation-baseline.json"):
        assert (here.root / path).exists(), path


def test_clean_removes_nothing_for_a_stage_that_never_ran(here):
    here.write("site/guide.md", "mine")
    here.stages("a: {run: [x], outputs: [site]}")
    here.call("clean")
    assert here.read("site/guide.md") == "mine"
