name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    # The peers' recipes expect root on Debian 12, and the tests make namespaces of their own.
    container:
      image: python:3.11-bookworm
      options: --privileged --volume /proc/sys/kernel:/host-kernel
    steps:
      - name: Let ordinary users make namespaces, which Ubuntu's kernel forbids
        run: echo 0 >/host-kernel/apparmor_restrict_unprivileged_userns
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Install the peers
        run: |
          chown -R root: .
          apt-get update
          scripts/peers
      - run: scripts/lint
      # Not .ci/run, which lets no test skip: the published files that some tests read are not in this repository.
      - run: scripts/test
