- id: mutaflow
  name: mutaflow
  description: Fails on a new survivor in the changes, and on a new test that kills nothing.
  entry: mutaflow hook --pre-commit
  language: python
  pass_filenames: false
  # A commit that only deletes a test has no file to match.
  always_run: true
  # A check that did not finish blocks nothing, and pre-commit would hide that it says so.
  verbose: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"
