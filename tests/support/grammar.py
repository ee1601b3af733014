"""Seeded random text from a grammar whose rules are named as `«rule»`."""

import itertools
import re


def generate(grammar, start, random, depth=6):
    """Past the depth, only a rule's first choice is taken, which must not recur. `«n»` counts up."""
    counter = itertools.count()

    def expand(rule, left):
        if rule == "n":
            return str(next(counter))
        choice = random.choice(grammar[rule]) if left > 0 else grammar[rule][0]
        return re.sub("«([\\w-]+)»", lambda name: expand(name[1], left - 1), choice)

    return expand(start, depth)


def damaged(text, random, pieces):
    """The text with a few spans cut, repeated or replaced."""
    for _ in range(random.randint(1, 4)):
        start = random.randrange(len(text) + 1)
        end = start + random.choice((0, 0, 1, 3, 20))
        text = text[:start] + random.choice(("", text[start:end] * 2, random.choice(pieces))) + text[end:]
    return text
