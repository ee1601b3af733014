"""Sorts what an instruction file says: rules about code, instructions that no diff can show, and facts.

The sorting goes by English wording, and errs toward a rule: a warning is cheap to delete.
"""

import re
from collections.abc import Iterator
from hashlib import sha256
from typing import Literal, NamedTuple

from driftgate.compat.instructions.passages import Passage, passages

Sort = Literal["code", "conduct", "fact"]
MAX_RULE_CHARACTERS = 1500


def _any_of(words: str) -> str:
    return "(?:" + "|".join(word.replace("_", " ") for word in words.split()) + ")"


_CODE_VERBS = _any_of(
    "use prefer avoid favou?r keep write name prefix suffix put place define declare export import return"
    " throw raise handle validate sanitize escape wrap add include omit implement create separate split"
    " extract group organi[sz]e order sort follow apply limit minimi[sz]e document annotate log catch pass"
    " store mark make ensure treat test mock cover remove delete replace reuse colocate structure format"
    " indent provide set specify call access inject extend derive expose encapsulate leverage utili[sz]e"
    " employ enforce maintain preserve update register load cache guard normali[sz]e convert encode hash"
    " encrypt initiali[sz]e close fail stick rely depend model represent compose design adhere optimi[sz]e"
    " enable disable configure support emit send filter paginate assert comment type give move focus reject"
)
_CONDUCT_VERBS = _any_of(
    "run re-?run execute install ask commit push rebase merge read re-?read review think explain respond"
    " reply answer say tell suggest propose plan consult see refer look search open start stop wait confirm"
    " apologi[sz]e summari[sz]e analy[sz]e understand investigate identify clarify discuss guess assume"
    " lint deploy publish release clone navigate visit cd report mention offer recommend research monitor"
    " inspect decide verify speak talk communicate present act assist help learn gather evaluate"
    " assess coordinate"
)
_ADVERBS = r"(?:(?:please|always|never|do not|don['\u2019]t|only|first|then|also|just|\w+ly|try to),? )*"
# A label or a condition may come first: "Errors: wrap them", "When it fails, return null".
_OPENING = r"(?:^\W*|[:;,] +| [-\u2013\u2014] )"
_NOT_A_NOUN = r"(?=[ /](?!(?:is|are|has|have|lives?|cases?|files?|of|[-\u2013\u2014])\s))"
_IMPERATIVE = re.compile(rf"{_OPENING}{_ADVERBS}{_CODE_VERBS}{_NOT_A_NOUN}", re.IGNORECASE)
_DEMAND = re.compile(
    r"\b(?:must(?:n['\u2019]t)?|should(?:n['\u2019]t)?|shall|never|always|do not|don['\u2019]t|avoid"
    r"|prefer(?:red)?"
    r"|may (?:not|only)|(?:is|are) (?:required|forbidden|banned|prohibited|mandatory)|not allowed|needs? to"
    rf"|ha(?:s|ve) to|belongs? in|go(?:es)? (?:in|through)|only \w+ may)\b|{_OPENING}no \S"
    r"|^\W*(?:every|all) ",
    re.IGNORECASE,
)
_CONDUCT = re.compile(
    rf"(?:^\W*|^[^:]{{1,40}}: |^(?:if|when|before|after|for|once)\b[^,]{{1,120}}, |\b(?:you|we|agents?)"
    rf" (?:must|should)(?: not)? |\b(?:sure|remember|forget) to ){_ADVERBS}{_CONDUCT_VERBS}(?:$|[ .,])"
    r"(?!(?:sql|raw|quer|with (?:a )?(?:json|status|http|\d)|.{0,30}\b(?:env|secrets?|keys"
    r"|credentials|config)))"
    r"|\b(?:commit (?:messages?|titles?|subjects?)|conventional commits?|pull requests?|PRs?|force[- ]push"
    r"|branch names?|(?:feature|main|new) branch|sign-?off|your (?:responses?|answers?|repl(?:y|ies)|work)"
    r"|(?:ask|tell|with|inform) the user|before (?:you )?(?:commit|push|finish|submitt|start|open|mak)\w*"
    r"|step[- ]by[- ]step|(?:tests|checks|CI) (?:must |should )?pass|be (?:concise|brief|terse|honest)"
    r"|shell commands?|skills?|package manager|dev server|this file|sub-?agents?|MCP tools?)\b"
    r"|(?:^|\W)(?:git|gh|npm|npx|pnpm|yarn|bun|uv|pip|poetry|cargo|docker)(?:`|[,.]?$| (?:run"
    r"|install|add|test"
    r"|build|commit|push|sync|dev|lint|exec|for|instead|not)\b)|`(?:git|gh|npm|npx|pnpm|yarn|make"
    r"|just|nx|uv) ",
    re.IGNORECASE,
)
_NO_DEMAND = re.compile(
    r"\W*(?:you are|you're|as an? |this (?:file|document|guide)|these instructions|(?:for )?example)", re.I
)
_CODE_NOUN = re.compile(
    r"\b(?:imports?|exports?|functions?|methods?|class(?:es)?|components?|variables?|handlers?"
    r"|modules?|types?"
    r"|hard-?cod\w+|secrets?|exceptions?|queries|SQL)\b"
)
_CONDUCT_HEADING = re.compile(
    r"\b(?:commands?|setup|install\w*|getting started|quick ?start|workflows?|git|commits?"
    r"|pull requests?|PRs?"
    r"|communicat\w+|responses? (?:style|format)|tone|persona|role|releas\w+|troubleshooting|debugging"
    r"|how to work|CI|running|verification|contribut\w+|playbook)\b",
    re.IGNORECASE,
)
_RULE_HEADING = re.compile(
    r"\b(?:rules?|conventions?|style|standards?|guidelines?|naming|practices|principles|constraints"
    r"|do|don.?ts?"
    r"|dos|avoid|never|always|forbidden|anti-?patterns?|requirements|formatting|must)\b",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(
    r"`[^`]*`|(?<!\be\.g)(?<!\bi\.e)(?<!\betc)(?<!\bvs)([.!?]\s+"
    r"|(?<=[a-z)`])\n(?=[A-Z][a-z]+ [a-z`]))(?=[A-Z`])"
)
_GOES_ON = re.compile(
    r"(?:It|They|This|That|These|Those|Instead|Otherwise|But|Then)\b|.*\b(?:instead|them)\W*$"
)
# A heading that says nothing about the rules under it.
_TITLE = re.compile(r"\.md$|\b(?:agents?|instructions)\b|^(?:project |general )?(?:rules|guidelines)$", re.I)
_ENGLISH = re.compile(r"\b(?:the|and|for|with|use|of|to|is|are|not|never|always|must|no)\b", re.IGNORECASE)


class Statement(NamedTuple):
    line: int
    sort: Sort
    own_text: str
    context: str
    """Its heading and lead-in, without which "Default exports" under "Avoid" would mean its opposite."""

    @property
    def text(self) -> str:
        return f"{self.context} {self.own_text}".strip()

    @property
    def digest(self) -> str:
        """Stays the same when the statement is moved or wrapped anew."""
        return sha256(self.text.encode()).hexdigest()[:8]


def statements(text: str) -> Iterator[Statement]:
    """Everything that a document says, in order."""
    is_english = len(_ENGLISH.findall(text)) * 400 > len(text) or text.isascii()
    for passage in passages(text):
        heading = passage.headings[-1].rstrip(":") if passage.headings else ""
        is_telling = heading and not _TITLE.search(heading)
        context = " ".join(f"{heading[:80] + ':' if is_telling else ''} {passage.lead_in}".split())
        for line, sort, said in _grouped(passage, is_english):
            yield Statement(line, sort, said, context)


def _grouped(passage: Passage, is_english: bool) -> list[tuple[int, Sort, str]]:
    """Each instruction, with the sentences around it that explain it."""
    groups: list[tuple[int, Sort, str]] = []
    for line, sentence in _sentences(passage):
        sort = _sort(sentence, passage, is_english, is_first=not groups)
        if groups:
            first_line, earlier, said = groups[-1]
            explains = sort == "fact" or (sort == earlier and bool(_GOES_ON.match(sentence)))
            if explains or (earlier == "fact" and sort == "code"):
                whole = f"{said} {sentence}"
                if len(whole) <= MAX_RULE_CHARACTERS / 3:
                    groups[-1] = first_line, earlier if explains else sort, whole
                    continue
        groups.append((line, sort, sentence))
    return groups


def _sentences(passage: Passage) -> Iterator[tuple[int, str]]:
    text, line, start = passage.text, passage.line, 0
    ends = [] if passage.is_whole else [found.end() for found in _SENTENCE_END.finditer(text) if found[1]]
    for end in [*ends, len(text)]:
        if text[start:end].strip():
            yield line, " ".join(text[start:end].split())
        line, start = line + text.count("\n", start, end), end


def _sort(sentence: str, passage: Passage, is_english: bool, *, is_first: bool) -> Sort:
    sentence = sentence[:MAX_RULE_CHARACTERS]
    if not is_english:
        return "code" if passage.is_item and is_first else "fact"
    if (
        _NO_DEMAND.match(sentence)
        or sentence.endswith("?")
        or passage.lead_in.endswith((" can:", " includes:"))
    ):
        return "fact"
    if passage.shows_commands or _CONDUCT.search(sentence):
        return "conduct"
    # Only the nearest heading and a short lead-in say what kind of list this is.
    heading = passage.headings[-1] if passage.headings else ""
    titles = f"{heading} {passage.lead_in if len(passage.lead_in.split()) < 8 else ''}"
    is_listed_rule = passage.is_item and is_first and _RULE_HEADING.search(titles)
    if not (is_listed_rule or _DEMAND.search(sentence) or _IMPERATIVE.search(sentence)):
        return "fact"
    if _CONDUCT_HEADING.search(titles) and not _CODE_NOUN.search(sentence):
        return "conduct"
    return "fact" if sentence.endswith(":") or (len(sentence.split()) < 2 and not is_listed_rule) else "code"
