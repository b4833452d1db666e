import pytest

from mutaflow.core.target_model import named_files

SEEN = {"web/src/a.ts", "web/test/a.test.ts"}
FILES = [*SEEN, "README.md", "web/README.md", "docs/guide.md", "docs/api/b.md", "src/Lib/A.cs", "../shared/rates.csv"]


@pytest.mark.parametrize(
    ("literal", "expected"),
    [
        ("../README.md", {"web/README.md"}),
        (r"..\..\..\docs\guide.md", {"docs/guide.md"}),
        ("docs", {"docs/guide.md", "docs/api/b.md"}),
        ("docs/api/*.md", {"docs/api/b.md"}),
        ("b.md", {"docs/api/b.md"}),
        ("shared/rates.csv", {"../shared/rates.csv"}),
        ("../src", set()),
        ("..", set()),
        ("guide", set()),
    ],
)
def test_a_string_names_the_nearest_file_or_folder_that_fits(literal, expected):
    assert named_files({"web/test/a.test.ts": [literal]}, FILES, SEEN) == expected
