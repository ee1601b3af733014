"""`python -m bench.masking CLONE...`: secrets missed beside detect-secrets, and real code that is masked."""

import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from bench.harness import peer
from driftgate.records.secret_signs import is_code
from driftgate.records.secrets import mask_secrets
from tests.support.secret_corpus import corpus, found_by_detect_secrets

SIZE = 2000


def print_misses():
    samples = list(corpus(SIZE, seed=1))
    with tempfile.TemporaryDirectory() as folder:
        theirs = found_by_detect_secrets(samples, peer("detect-secrets"), Path(folder))
    all_ = Counter(each.shape for each in samples)
    we_miss = Counter(each.shape for each in samples if each.secret in mask_secrets(each.text, each.path))
    they_miss = Counter(each.shape for each in samples if each not in theirs)
    print("| Value | Secrets | We miss | detect-secrets misses |\n|---|---|---|---|")
    for shape in sorted(all_):
        print(f"| {shape} | {all_[shape]} | {we_miss[shape]} | {they_miss[shape]} |")


def print_masked(clone):
    lines, masked = Counter(), Counter()
    for path in subprocess.check_output(["git", "ls-files", "-z"], cwd=clone, text=True).split("\0"):
        if is_code(path) and (clone / path).is_file():
            text = (clone / path).read_text(errors="replace")
            pairs = list(zip(text.split("\n"), mask_secrets(text, path).split("\n"), strict=True))
            kind = "tests" if "test" in path.lower() or ".spec." in path else "other"
            lines[kind] += len(pairs)
            masked[kind] += sum(before != after for before, after in pairs)
    print(f"| {clone.name} | " + " | ".join(f"{masked[k]} of {lines[k]}" for k in ("other", "tests")) + " |")


if __name__ == "__main__":
    print_misses()
    print("\n| Clone | Lines of code masked | Lines of tests masked |\n|---|---|---|")
    for each in sys.argv[1:]:
        print_masked(Path(each))
