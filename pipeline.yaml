# Mutation-tests the two libraries in examples/. `./dev doit verify` passes until a test there gets weaker.
version: 1

targets:
  billing:
    engine: dotnet
    project: examples/billing/src/Billing/Billing.csproj
    tests: [examples/billing/tests/Billing.Tests/Billing.Tests.csproj]
    slices:
      validators: ["**/Validators/**"]  # the other files fall into a slice named after the target
  booking:
    engine: js
    project: examples/booking  # the folder of package.json; its Stryker config is honoured
    exclude: ["src/**", "tests/**"]  # mutaflow's own code, which pytest tests

stages:
  doctor:   {uses: doctor}
  build:    {uses: build, each: target, needs: [doctor]}
  smoke:    {uses: smoke, each: target, needs: [build]}
  mutate:   {uses: mutate, each: slice, needs: [smoke]}
  report:   {uses: report, needs: [mutate]}
  baseline: {uses: baseline, needs: [report]}
  verify:   {uses: verify, needs: [report], with: {min_score: 80}}
  extras:   {uses: extras, each: target, needs: [smoke]}
  changed:  {uses: changed, needs: [doctor]}
