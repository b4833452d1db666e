import pytest

from mutaflow.languages.js.built_copies import built_files
from mutaflow.languages.js.projects import packages_of
from mutaflow.model.config import Target


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"dist/bundle.js": "", "dist/rows.json": ""}, ["dist/bundle.js"]),
        ({"lib/a.js": "", "tsconfig.json": {"compilerOptions": {"outDir": "./lib"}}}, ["lib/a.js"]),
        ({"out/a.js": "1;"}, ["out/a.js"]),
        ({"lib/a.js": "", "tsconfig.json": {"compilerOptions": {"lib": ["es5"]}}}, []),
        ({"build/release.js": "", ".gitignore": "build/\n"}, []),
    ],
)
def test_a_folder_counts_as_built_only_with_a_sign_of_it(tree_of, files, expected):
    tree = tree_of({"package.json": {}, "src/a.ts": "1;"} | files)

    assert built_files(tree, packages_of(tree, Target("app", "js", ".")), ["src/a.ts"]) == expected
