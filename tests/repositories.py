"""Repositories for `init` and the front ends to look at. Nothing in them can be built."""

import json

from driving import Project

from mutaflow.languages import engine_for
from mutaflow.onboarding.first_files import draft
from mutaflow.system.tree import Tree


class Repository(Project):
    """Projects and packages, made in a line each."""

    def library(self, path, *references, body=""):
        items = "".join(f'<ProjectReference Include="{each}" />' for each in references)
        self.write(path, f'<Project Sdk="Microsoft.NET.Sdk"><ItemGroup>{items}</ItemGroup>{body}</Project>')

    def suite(self, path, *references):
        self.library(path, *references, body='<ItemGroup><PackageReference Include="xunit" /></ItemGroup>')

    def shop(self):
        self.library("src/Shop/Shop.csproj")
        self.suite("tests/Shop.Tests/Shop.Tests.csproj", r"..\..\src\Shop\Shop.csproj")
        self.touch("src/Shop/Program.cs", "src/Shop/Rules/Tax.cs", "src/Shop/Rules/Fee.cs", "src/Shop/Web/Page.cs")

    def package(self, folder, *files, runner="vitest", **keys):
        self.json(f"{folder}/package.json", {"devDependencies": {runner: "1"} if runner else {}, **keys})
        self.touch(*(f"{folder}/{file}" for file in files))

    def json(self, path, value):
        self.write(path, json.dumps(value))

    def touch(self, *paths):
        for path in paths:
            self.write(path, "")

    def draft(self):
        return draft(Tree(self.root, top=self.root))

    def mutated(self, targets=None):
        """The files that these targets would mutate now. By default they are those of a new draft."""
        tree = Tree(self.root, top=self.root)
        targets = targets or self.draft().targets
        return sorted(path for target in targets for path in engine_for(target.engine).likely_sources(tree, target))

    def found(self):
        return {target.project: list(target.tests) for target in self.draft().targets}
