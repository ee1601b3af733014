name: driftgate
description: Report the violations of your architecture rules that a pull request adds, as annotations.

inputs:
  base:
    description: >-
      The branch or commit to compare with. Default: a pull request's or merge queue's base, or what a
      push replaced. With none of these, the whole tree is checked.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
  rules:
    description: A rule file or a blueprint, read from the checkout. Without it, the base side's driftgate.toml.
    default: ""
  exact-only:
    description: Set to "true" to leave prose rules unasked.
    default: "false"
  allow-spend:
    description: Set to "true" to let prose rules go to the cascade, which sends code away and costs money.
    default: "false"
  working-directory:
    description: The folder to run in.
    default: .
  python:
    description: The Python, 3.11 or newer, that driftgate is installed with.
    default: python3

runs:
  using: composite
  steps:
    - name: Install driftgate
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      # -I keeps Python from importing anything from the checkout under review.
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/driftgate"
        "$RUNNER_TEMP/driftgate/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
    - name: Check the change
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs reach the script as variables, so that none is ever read as shell code.
      env:
        BASE: ${{ inputs.base }}
        RULES: ${{ inputs.rules }}
        EXACT_ONLY: ${{ inputs.exact-only }}
        ALLOW_SPEND: ${{ inputs.allow-spend }}
      run: |
        flags=(--format github)
        # A push that creates a branch replaces forty zeros.
        if [[ $BASE =~ ^0*$ ]]; then flags+=(--all); else flags+=("--base=$BASE"); fi
        if [[ -n $RULES ]]; then flags+=("--rules=$RULES"); fi
        if [[ $EXACT_ONLY == true ]]; then flags+=(--exact-only); fi
        if [[ $ALLOW_SPEND == true ]]; then flags+=(--allow-spend); fi
        "$RUNNER_TEMP/driftgate/bin/driftgate" check "${flags[@]}"
