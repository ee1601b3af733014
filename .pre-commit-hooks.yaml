- id: driftgate
  name: driftgate
  description: Report the violations of your architecture rules that the staged change adds.
  entry: driftgate check --staged
  # Prose rules need a model. To ask about them on each commit, set `args: [--allow-spend]`.
  args: [--exact-only]
  language: python
  # Deleting a file or editing a tsconfig can break a rule too, so the hook runs whatever is staged.
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
