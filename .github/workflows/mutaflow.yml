# Mutation testing, written by `mutaflow init --ci github`. The check to require is "mutaflow gate".
name: mutaflow

on:
  push:
    branches: ["main"]  # pull requests start from the ledger that these runs save
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  # What pip installs: a git+ address, a wheel or a folder. Empty if the runners have mutaflow.
  MUTAFLOW_INSTALL: "."
  # "full" gates the whole project against its baseline. "changed" gates only what a pull request or a
  # commit changes, and needs no baseline and no full run.
  MUTAFLOW_MODE: full
  # The most runners to use; a small edit takes one or none.
  MUTAFLOW_MOST_PARTS: 4
  # Testing stops after this long, and the next run goes on. Keep it well below the jobs' timeout.
  MUTAFLOW_TIME_BUDGET: 45m
  # true sends the report of main, with your source, to the Stryker dashboard. It takes the secret STRYKER_DASHBOARD_API_KEY.
  MUTAFLOW_DASHBOARD: false
  MUTAFLOW_DOTNET: "10.0.x"
  DOTNET_CLI_TELEMETRY_OPTOUT: 1
  MUTAFLOW_NODE: "24.x"
  MUTAFLOW_PUBLISH: false

defaults:
  run:
    shell: bash

# The names of artifacts and caches hold the attempt, as neither can be written twice.
jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    outputs:
      parts: ${{ steps.plan.outputs.parts }}
      matrix: ${{ steps.plan.outputs.matrix }}
      artifact: plan-${{ github.run_attempt }}
      node: ${{ steps.node.outputs.node-version }}  # the later jobs take this very release
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0  # a build may work its version out from the history; without such a build, 2 is enough
          submodules: recursive
          persist-credentials: false
      - uses: actions/setup-dotnet@v5
        with:
          dotnet-version: ${{ env.MUTAFLOW_DOTNET }}
        env:
          DOTNET_INSTALL_DIR: ${{ runner.temp }}/dotnet  # apart from the image's SDKs, which differ between jobs
      - uses: actions/setup-node@v6
        id: node
        with:
          node-version: ${{ env.MUTAFLOW_NODE }}
          package-manager-cache: false
      - uses: actions/setup-python@v6
        if: env.MUTAFLOW_INSTALL != ''
        with: {python-version: "3.13"}
      - name: Install mutaflow
        run: |
          [ -z "$MUTAFLOW_INSTALL" ] || python -m pip install "$MUTAFLOW_INSTALL"
          mutaflow --version || { echo "Set the workflow's MUTAFLOW_INSTALL to what pip should install."; exit 3; }
      - name: Restore the ledger
        uses: actions/cache/restore@v5
        with:
          path: ".mutaflow"
          key: mutaflow-${{ runner.os }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: mutaflow-${{ runner.os }}-
      - name: Plan the parts
        id: plan
        run: |
          if [ "$MUTAFLOW_MODE" = changed ]; then  # the gate's own job tests all that there is
            mkdir -p .mutaflow && echo "*" > .mutaflow/.gitignore
            echo "parts=0" >> "$GITHUB_OUTPUT"
          else
            mutaflow plan --parts "$MUTAFLOW_MOST_PARTS"
          fi
        working-directory: "."
      - name: Hand on the ledger and the plan
        uses: actions/upload-artifact@v6
        with:
          name: plan-${{ github.run_attempt }}
          path: ".mutaflow"
          include-hidden-files: true
      - name: Publish the error
        if: failure() && steps.plan.outcome == 'failure'
        run: mutaflow publish
        working-directory: "."

  mutate:
    needs: plan
    if: needs.plan.outputs.parts != '0'
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0  # a build may work its version out from the history; without such a build, 2 is enough
          submodules: recursive
          persist-credentials: false
      - uses: actions/setup-dotnet@v5
        with:
          dotnet-version: ${{ env.MUTAFLOW_DOTNET }}
        env:
          DOTNET_INSTALL_DIR: ${{ runner.temp }}/dotnet  # apart from the image's SDKs, which differ between jobs
      - uses: actions/setup-node@v6
        id: node
        with:
          node-version: ${{ needs.plan.outputs.node }}
          package-manager-cache: false
      - uses: actions/setup-python@v6
        if: env.MUTAFLOW_INSTALL != ''
        with: {python-version: "3.13"}
      - name: Install mutaflow
        run: |
          [ -z "$MUTAFLOW_INSTALL" ] || python -m pip install "$MUTAFLOW_INSTALL"
          mutaflow --version || { echo "Set the workflow's MUTAFLOW_INSTALL to what pip should install."; exit 3; }
      - name: Get the ledger and the plan
        id: ledger
        uses: actions/download-artifact@v7
        with:
          name: ${{ needs.plan.outputs.artifact }}
          path: ".mutaflow"
      - name: Test this part's mutants
        run: mutaflow mutate --part "$PART" --time-budget "$MUTAFLOW_TIME_BUDGET"
        working-directory: "."
        env:
          PART: ${{ matrix.part }}/${{ needs.plan.outputs.parts }}
      - name: Hand on the verdicts and the logs
        if: always()
        uses: actions/upload-artifact@v6
        with:
          name: ${{ needs.plan.outputs.artifact }}-part-${{ matrix.part }}-${{ github.run_attempt }}
          path: "StrykerOutput"

  gate:
    name: mutaflow gate
    needs: [plan, mutate]
    if: always()  # a required check that is skipped would count as passed
    runs-on: ubuntu-latest
    timeout-minutes: 60
    outputs:
      reports: ${{ steps.reports.outputs.artifact-id }}
    steps:
      - name: Require a plan
        if: needs.plan.result != 'success'
        run: echo "The job 'plan' did not succeed. Its log says why." && exit 2
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0  # a build may work its version out from the history; without such a build, 2 is enough
          submodules: recursive
          persist-credentials: false
      - uses: actions/setup-dotnet@v5
        with:
          dotnet-version: ${{ env.MUTAFLOW_DOTNET }}
        env:
          DOTNET_INSTALL_DIR: ${{ runner.temp }}/dotnet  # apart from the image's SDKs, which differ between jobs
      - uses: actions/setup-node@v6
        id: node
        with:
          node-version: ${{ needs.plan.outputs.node }}
          package-manager-cache: false
      - uses: actions/setup-python@v6
        if: env.MUTAFLOW_INSTALL != ''
        with: {python-version: "3.13"}
      - name: Install mutaflow
        run: |
          [ -z "$MUTAFLOW_INSTALL" ] || python -m pip install "$MUTAFLOW_INSTALL"
          mutaflow --version || { echo "Set the workflow's MUTAFLOW_INSTALL to what pip should install."; exit 3; }
      - name: Get the ledger and the plan
        id: ledger
        uses: actions/download-artifact@v7
        with:
          name: ${{ needs.plan.outputs.artifact }}
          path: ".mutaflow"
      - name: Get the parts
        if: needs.plan.outputs.parts != '0'
        uses: actions/download-artifact@v7
        with:
          pattern: ${{ needs.plan.outputs.artifact }}-part-*
          path: ${{ runner.temp }}/parts
      - name: Merge the parts, and judge
        run: |
          if [ "$MUTAFLOW_MODE" = changed ]; then  # a pull request's first parent is its target
            mutaflow changed --since HEAD^1 --gate --time-budget "$MUTAFLOW_TIME_BUDGET"
          else
            mutaflow merge "$RUNNER_TEMP/parts"
            mutaflow verify --time-budget "$MUTAFLOW_TIME_BUDGET"
          fi
        working-directory: "."
      - name: Save the ledger
        if: always() && steps.ledger.outcome == 'success'
        uses: actions/cache/save@v5
        with:
          path: ".mutaflow"
          key: mutaflow-${{ runner.os }}-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Publish the result
        id: publish
        if: always() && steps.ledger.outcome == 'success'
        run: mutaflow publish
        working-directory: "."
      - name: Send the report to the Stryker dashboard
        if: always() && steps.ledger.outcome == 'success' && env.MUTAFLOW_DASHBOARD == 'true' && github.event_name == 'push'
        continue-on-error: true
        run: mutaflow dashboard
        working-directory: "."
        env:
          STRYKER_DASHBOARD_API_KEY: ${{ secrets.STRYKER_DASHBOARD_API_KEY }}
      - name: Publish the reports
        id: reports
        if: always() && steps.ledger.outcome == 'success'
        uses: actions/upload-artifact@v6
        with:
          name: reports-${{ github.run_attempt }}
          path: "StrykerOutput"

  # Only this job may write to the pull request, and it runs no test. Delete it if you want no comments.
  comment:
    needs: gate
    if: ${{ !cancelled() && github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read  # with `write`, it also resolves the thread of a survivor that is gone
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v6
        if: env.MUTAFLOW_INSTALL != ''
        with: {python-version: "3.13"}
      - name: Install mutaflow
        run: |
          [ -z "$MUTAFLOW_INSTALL" ] || python -m pip install "$MUTAFLOW_INSTALL"
          mutaflow --version || { echo "Set the workflow's MUTAFLOW_INSTALL to what pip should install."; exit 3; }
      - name: Get the reports
        if: needs.gate.outputs.reports != ''
        uses: actions/download-artifact@v7
        with:
          artifact-ids: ${{ needs.gate.outputs.reports }}
          path: "StrykerOutput"
      - name: Comment on the pull request
        run: mutaflow comment
        working-directory: "."
        env:
          GITHUB_TOKEN: ${{ github.token }}
