# What needs nixpkgs, bce-engine, nina, Laya's weights or a Mac. No job has a key, and none calls a hosted model.
name: Real tools

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  flake:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: cachix/install-nix-action@v31
      - run: nix flake check --no-update-lock-file --print-build-logs
      - run: nix run .#label
      - run: nix develop --command just run-all --offline
      # The checks have no weights, so they never load the flake's model runtime.
      - name: Answer the suite's cases with the flake's Laya runtime
        run: |
          suite=experiments/matched-suite
          nix run . -- suite run "$suite" --configuration laya-typed-decisions
          nix run . -- suite score "$suite" --json |
            jq --exit-status '.configurations."laya-typed-decisions" | [.choice, .noul, .score] | all(.valid == .n)'

  # Two machines that share no store each build the image.
  image:
    strategy:
      matrix:
        build: [first, second]
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: cachix/install-nix-action@v31
      - name: Build it
        run: |
          nix build .#image --no-update-lock-file --print-build-logs
          sha256sum <result | tee digest.txt
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.build }}
          path: digest.txt
      - name: Run it as its own user, with and without the options that the sandbox needs
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          image=$(docker load --quiet <result | sed 's/^Loaded image: //')
          test "$(docker run --rm --entrypoint id "$image" -u)" = 1000
          docker run --rm --network none "$image" run-all --offline
          sandbox() {
            docker run --rm "$@" "$image" doctor --json | jq --raw-output '.checks[] | select(.name == "sandbox").status'
          }
          test "$(sandbox)" = wrong
          test "$(sandbox --security-opt={seccomp,apparmor,systempaths}=unconfined)" = present

  same-digest:
    needs: image
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v4
      - run: diff first/digest.txt second/digest.txt

  npm-locks:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: scripts/setup run
      - name: Install each lock on its own
        run: |
          for tool in bce-engine claude-code nina; do
            npm ci --prefix "node/$tool"
            .venv/bin/driftgate doctor --json |
              jq --exit-status --arg tool "$tool" '.checks[] | select(.name == $tool).status == "present"'
          done
      - name: Hold the native engine and the committed labels to bce-engine
        run: .venv/bin/driftgate label experiments/jev-gate --engine both --check

  laya-parity:
    strategy:
      fail-fast: false
      matrix:
        model: [typed-decisions, english]
    runs-on: macos-15
    timeout-minutes: 60
    env:
      MODEL: ${{ matrix.model }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: Install driftgate and upstream
        run: |
          scripts/setup run
          python3 -m venv "$RUNNER_TEMP/upstream"
          "$RUNNER_TEMP/upstream/bin/pip" install laya==0.4.15
      - name: Compare MLX with upstream on the real weights
        run: |
          for precision in fp32 fp16; do
            .venv/bin/driftgate parity --model "$MODEL" --precision "$precision" \
              --upstream-python "$RUNNER_TEMP/upstream/bin/python"
          done
