# pipeline.yaml as its owner changed it: the gate judges extras too.
version: 1
targets:
  billing:
    engine: dotnet
    project: billing/src/Billing/Billing.csproj
    tests: [billing/tests/Billing.Tests/Billing.Tests.csproj]
  booking:
    engine: js
    project: booking
stages:
  doctor:   {uses: doctor}
  build:    {uses: build, each: target, needs: [doctor]}
  mutate:   {uses: mutate, each: slice, needs: [build]}
  report:   {uses: report, needs: [mutate, extras]}
  baseline: {uses: baseline, needs: [report]}
  verify:   {uses: verify, needs: [report]}
  extras:
    uses: extras
    each: target
    needs: [build]
    with:
      heuristics: {operators: [CallArgumentTweak, NamedConstantValue]}
      llm: {enabled: true, command: [python, tools/ask.py], prices: {input: 0, output: 0}, min_risk: 2, functions_per_file: 3}
