set positional-arguments

# List the recipes
default:
    @just --list

# Run every bundled experiment; needs no key
run-all *arguments:
    scripts/run "$@"

# Run the tests; those that need a peer skip until `just peers`
test *arguments:
    scripts/test "$@"

# Check style, types and our own layers
lint:
    scripts/lint

# Install what the tests compare against
peers *names:
    scripts/peers "$@"

# Time everything beside its peer; run nothing else meanwhile
bench *names:
    scripts/setup dev
    .venv/bin/python -m bench "$@"

# Rewrite docs/commands.md from the commands' own help
docs:
    scripts/setup dev
    .venv/bin/python -m tests.support.reference > docs/commands.md

# Rewrite requirements/*.txt from pyproject.toml
lock:
    scripts/lock
