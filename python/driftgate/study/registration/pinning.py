"""Which files a registration pins, and whether they still are what it pinned."""

from collections.abc import Iterator, Mapping, Set

from driftgate.records.pins import broken_pins, dump_pin_list, parse_pin_list, pin
from driftgate.study import layout
from driftgate.study.files import StudyFiles

_SOURCES = (*layout.RULE_FILES, layout.RULES_TEXT, layout.QUESTION, layout.MANIFEST, layout.OWN_LABELS)


def corpus_files(files: StudyFiles) -> set[str]:
    """All that the labels and the inputs depend on."""
    named = {*_SOURCES, layout.LABELS}
    return {path for path in files.paths() if path in named or path.startswith(layout.PINNED_FOLDERS)}


def pin_lists(files: StudyFiles) -> dict[str, bytes]:
    return {
        layout.CORPUS_PINS: dump_pin_list(pin(corpus_files(files), files.read)),
        layout.INPUTS_PINS: dump_pin_list(pin([layout.INPUTS], files.read)),
    }


def pinned_by_registration(files: StudyFiles) -> Set[str]:
    derived = (layout.LABELS, layout.INPUTS, layout.BASELINES, layout.CORPUS_PINS, layout.INPUTS_PINS)
    return files.paths() & {*_SOURCES, *derived}


def registration_pins(files: StudyFiles) -> dict[str, str]:
    return pin(pinned_by_registration(files), files.read)


def pin_mismatches(
    files: StudyFiles, pins: Mapping[str, str], unpinned: tuple[str, ...] = ()
) -> Iterator[str]:
    """Each changed, missing or extra file. `pins` are the registration's, by paths inside the folder."""
    broken = list(broken_pins(pins, files.read))
    yield from broken
    for name in (layout.CORPUS_PINS, layout.INPUTS_PINS):
        if name not in pins:
            yield f"{name}: the registration does not pin it"
        elif not any(message.startswith(f"{name}: ") for message in broken):
            listed = parse_pin_list(files.read(name), name)
            yield from (each for each in broken_pins(listed, files.read) if each not in broken)
            if name == layout.CORPUS_PINS:
                extra = {
                    path for path in corpus_files(files) - listed.keys() if not path.startswith(unpinned)
                }
                yield from (f"{path}: extra: {name} does not list it" for path in sorted(extra))
