name: driftgate
description: Report the violations of your architecture rules that a pull request adds, as annotations.

inputs:
  base:
    description: >-
      The branch or commit to compare with. Default: what a pull request or merge queue merges into, or
      what a push replaced. With none of these, the whole tree is checked.
    default: ""
  rules:
    description: A rule file or a blueprint, read from the checkout. Without it, each driftgate.toml of the base.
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
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        PULL_REQUEST_HEAD: ${{ github.event.pull_request.head.sha }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        RULES: ${{ inputs.rules }}
        EXACT_ONLY: ${{ inputs.exact-only }}
        ALLOW_SPEND: ${{ inputs.allow-spend }}
      run: |
        fetch() { git fetch --quiet --no-tags "$@" 2>/dev/null || true; }
        is_shallow() { [[ $(git rev-parse --is-shallow-repository) == true ]]; }
        has_merge_base() { git merge-base --end-of-options "$1" HEAD >/dev/null 2>&1; }
        # Fetches as little as it takes to find where HEAD's history left that of a commit or branch.
        reach() {
          local head wanted=$1
          has_merge_base "$1" && return
          head=$(git rev-parse HEAD)
          if [[ $1 == origin/* ]]; then wanted="+refs/heads/${1#origin/}:refs/remotes/$1"; fi
          if [[ $1 == HEAD[~^]* ]]; then wanted=$head; fi
          if is_shallow; then
            for depth in --depth=2 --depth=100 --unshallow; do
              fetch "$depth" -- origin "$head" "$wanted"
              has_merge_base "$1" && return
            done
          fi
          fetch -- origin "$wanted"
          has_merge_base "$1"
        }
        # A checkout has neither the other branches nor the tags under their own names.
        known_as() {
          local name id
          for name in "$1" "origin/$1"; do
            if git rev-parse --quiet --verify --end-of-options "$name" >/dev/null; then echo "$name"; return; fi
          done
          id=$(git ls-remote -- origin "refs/heads/$1" "refs/tags/$1" 2>/dev/null | awk 'NR == 1 { print $1 }') || true
          echo "${id:-$1}"
        }
        # A push that merges the default branch, or is rebased on it, brings commits that are not its own.
        took_in_default() {
          [[ ${GITHUB_REF_NAME:-} != "$DEFAULT_BRANCH" ]] && reach "origin/$DEFAULT_BRANCH" &&
            ! git merge-base --is-ancestor "$(git merge-base "origin/$DEFAULT_BRANCH" HEAD)" "$EVENT_BASE"
        }

        # A shallow clone hides HEAD's parents from everything but the commit's own text.
        read -r first second _ <<<"$(git cat-file commit HEAD | sed -n '1,/^$/s/^parent //p' | tr '\n' ' ')"
        if [[ -n $BASE ]]; then
          [[ $BASE =~ ^0+$ ]] || { BASE=$(known_as "$BASE"); reach "$BASE"; } || true
        elif [[ -n $PULL_REQUEST_HEAD ]]; then
          # The event's base can be older than what GitHub merged into, and lack the rules added since.
          if [[ $second == "$PULL_REQUEST_HEAD" ]]; then BASE=$first; else BASE=origin/${GITHUB_BASE_REF:-}; fi
          reach "$BASE" || { BASE=$EVENT_BASE; reach "$BASE"; } || true
        elif [[ -n $EVENT_BASE ]]; then
          # A push that creates a branch replaces forty zeros, and a force-push may replace a lost commit.
          if [[ ! $EVENT_BASE =~ ^0+$ ]] && reach "$EVENT_BASE" && ! took_in_default && reach "$EVENT_BASE"; then
            BASE=$EVENT_BASE
          elif [[ ${GITHUB_REF_NAME:-} != "$DEFAULT_BRANCH" ]] && reach "origin/$DEFAULT_BRANCH"; then
            BASE=origin/$DEFAULT_BRANCH
          elif [[ ! $EVENT_BASE =~ ^0+$ && -n $first ]] && reach "$first"; then
            echo "::warning title=driftgate::What this push replaced is gone, so only its last commit is checked."
            BASE=$first
          fi
        fi

        flags=(--format github)
        if [[ $BASE =~ ^0*$ ]]; then flags+=(--all); else flags+=("--base=$BASE"); fi
        if [[ -n $RULES ]]; then flags+=("--rules=$RULES"); fi
        if [[ $EXACT_ONLY == true ]]; then flags+=(--exact-only); fi
        if [[ $ALLOW_SPEND == true ]]; then flags+=(--allow-spend); fi
        "$RUNNER_TEMP/driftgate/bin/driftgate" check "${flags[@]}"
