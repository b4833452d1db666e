# The whole of mutaflow's pipeline: there is no hidden default. Paths and globs start at this file's folder.
version: 1

# What to mutate. Besides the keys below, a target takes:
#   mutate:  ["src/Core/**"]                  only these files
#   exclude: ["**/Program.cs"]                never these
#   slices:  {rules: ["**/Rules/**"]}         named parts, each with a task and a report of its own
#   inputs:  ["data/**"]                      further files that the build or the tests read
#   stryker: {...}                            the engine's own settings
targets:
  billing:
    engine: dotnet
    project: billing/src/Billing/Billing.csproj
    tests:
      - billing/tests/Billing.Tests/Billing.Tests.csproj
  booking:
    engine: js
    project: booking

# Each stage is a task: `mutaflow verify`, or `doit verify`. It is skipped while nothing that it reads has changed.
stages:
  # Checks the SDK, Node and the engines.
  doctor:   {uses: doctor}
  # Builds in a private copy of this tree.
  build:    {uses: build, each: target, needs: [doctor]}
  # Proves that the tests can see a mutant, before any long run.
  smoke:    {uses: smoke, each: target, needs: [build]}
  # Tests the mutants whose verdicts an edit may have changed.
  mutate:   {uses: mutate, each: slice, needs: [smoke]}
  # Writes StrykerOutput/mutation-report.html and .json.
  report:   {uses: report, needs: [mutate]}
  # Accepts today's survivors into mutation-baseline.json. Commit that file.
  baseline: {uses: baseline, needs: [report]}
  # Fails on any survivor that the baseline lacks. Add `with: {min_score: 60}` to fail on a low score too.
  verify:   {uses: verify, needs: [report]}
  # Mutants that Stryker lacks, with a score of their own. To gate them too, add `extras` to the needs of `report`.
  extras:   {uses: extras, each: target, needs: [smoke]}
  # `mutaflow improve` sends code to a model for tests, and keeps the proven ones. To use it, name a provider:
  # improve: {uses: improve, needs: [doctor], with: {llm: {provider: anthropic, max_cost_usd: 5}}}
  # A quick look at what a branch changed: `mutaflow changed --since main`.
  changed:  {uses: changed, needs: [doctor]}
