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
    " infer refactor"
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
    rf"|ha(?:s|ve) to|belongs? in|go(?:es)? (?:in|at|through)|only \w+ may)\b|{_OPENING}no \S"
    r"|^\W*(?:\w+: )?(?:every|all|forbidden|banned|required)\b",
    re.IGNORECASE,
)
_CONDUCT = re.compile(
    rf"(?:^\W*|^[^:]{{1,40}}: |^(?:if|when|before|after|for|once)\b[^,]{{1,120}}, |\b(?:you|we|agents?)"
    rf" (?:must|should)(?: not)? |\b(?:sure|remember|forget) to ){_ADVERBS}{_CONDUCT_VERBS}(?:$|[ .,])"
    r"(?!(?:sql|raw|quer|with (?:a )?(?:json|status|http|\d)|.{0,30}\b(?:env|secrets?|keys"
    r"|credentials|config|comments?|docstrings?)))"
    r"|^(?:if|when|before|for)\b.{1,300}, (?:read|see|consult|check the \w* ?docs?|inspect|run|ask) "
    r"|\b(?:commit (?:messages?|titles?|subjects?)|conventional commits?|force[- ]push"
    r"|(?<!same )(?:pull requests?|PRs?)|final (?:response|answer|message)|wait for the user"
    r"|branch names?|(?:feature|main|new) branch|sign-?off|your (?:responses?|answers?|repl(?:y|ies)|work)"
    r"|(?:ask|tell|with|inform) the user|before (?:you )?(?:commit|push|finish|submitt|start|open|mak)\w*"
    r"|step[- ]by[- ]step|(?:tests|checks|CI) (?:must |should )?pass|be (?:concise|brief|terse|honest)"
    r"|shell commands?|skills?|package manager|dev server|this file|sub-?agents?|MCP tools?)\b"
    r"|(?:^|\W)(?:git|gh|npm|npx|pnpm|yarn|bun|uv|pip|poetry|cargo|docker)(?:`|[,.]?$| (?:run"
    r"|install|add|test"
    r"|build|commit|push|sync|dev|lint|exec|for|instead|not)\b)|`(?:git|gh|npm|npx|pnpm|yarn|make"
    r"|just|nx|uv) |`\$[a-z]+-|\b(?:pass|with|add) `--",
    re.IGNORECASE,
)
_NO_DEMAND = re.compile(
    r"\W*(?:you are|you're|as an? |this (?:file|document|guide)|these instructions|(?:for )?example)", re.I
)
_CODE_NOUN = re.compile(
    r"\b(?:imports?|exports?|functions?|methods?|class(?:es)?|components?|variables?|handlers?"
    r"|modules?|types?"
    r"|hard-?cod\w+|secrets?|exceptions?|queries|SQL)\b|`[\w.]*[a-z][A-Z(]"
)
_CONDUCT_HEADING = re.compile(
    r"\b(?:commands?|setup|install\w*|getting started|quick ?start|git|commits?"
    r"|(?:^|dev\w* |agent |review )workflows?"
    r"|pull requests?|PRs?"
    r"|communicat\w+|responses? (?:style|format)|tone|persona|role|releas\w+|troubleshooting|debugging"
    r"|how to work|CI|running|verification|contribut\w+|playbook|skills?|reporting|\w*plans?"
    r"|(?:code )?review (?:rules|guidelines|process)|^(?:code )?reviews?$)\b",
    re.IGNORECASE,
)
_RULE_HEADING = re.compile(
    r"\b(?:rules?|conventions?|style|standards?|guidelines?|naming|practices|principles|constraints"
    r"|do|don.?ts?"
    r"|dos|avoid|never|always|forbidden|anti-?patterns?|requirements|formatting|must)\b",
    re.IGNORECASE,
)
_DESCRIBING_TITLE = re.compile(
    r" (?:can|includes|has|means?):\s*$|^why\b|^(?:examples?|see also):", re.IGNORECASE
)
_EXCEPTION = re.compile(
    r"\W*(?:the )?(?:only |one )?(?:exceptions?:|except (?:when|for|in)\b|unless\b)", re.I
)
_UNTOUCHABLE = re.compile(r"\W*(?:do not|don['\u2019]t|never) (?:\w+ly |hand-)?(?:edit|modify) `", re.I)
_CODE_SPAN = re.compile(r"`[^`]*`")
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


def statements(text: str) -> list[Statement]:
    """Everything that a document says, in order."""
    is_english = len(_ENGLISH.findall(text)) * 400 > len(text) or text.isascii()
    found: list[Statement] = []
    for passage in passages(text):
        heading = passage.headings[-1].rstrip(":") if passage.headings else ""
        is_telling = heading and not _TITLE.search(heading)
        context = " ".join(f"{heading[:80] + ':' if is_telling else ''} {passage.lead_in}".split())
        for line, sort, said in _grouped(passage, is_english):
            if found and _is_exception_to(found[-1], said, context):
                found[-1] = found[-1]._replace(own_text=f"{found[-1].own_text} {said}")
            else:
                found.append(Statement(line, sort, said, context))
    return found


def _is_exception_to(rule: Statement, said: str, context: str) -> bool:
    """Without its exception, a rule would accuse the code that its author allows."""
    fits = len(rule.text) + len(said) < MAX_RULE_CHARACTERS
    return rule.sort == "code" and context.startswith(rule.context) and fits and bool(_EXCEPTION.match(said))


def _grouped(passage: Passage, is_english: bool) -> list[tuple[int, Sort, str]]:
    """Each instruction, with the sentences around it that explain it. A list item is one instruction."""
    groups: list[tuple[int, Sort, str]] = []
    room = MAX_RULE_CHARACTERS * 2 / 3 if passage.is_item else MAX_RULE_CHARACTERS / 3
    for line, sentence in _sentences(passage):
        sort = _sort(sentence, passage, is_english, is_first=not groups)
        if groups:
            first_line, earlier, said = groups[-1]
            goes_on = passage.is_item or bool(_GOES_ON.match(sentence))
            explains = sort == "fact" or (sort == earlier and goes_on)
            if explains or (earlier == "fact" and sort == "code"):
                whole = f"{said} {sentence}"
                if len(whole) <= room:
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
    heading = _telling_heading(passage)
    describes = _DESCRIBING_TITLE.search(passage.lead_in) or _DESCRIBING_TITLE.search(heading)
    if describes or _NO_DEMAND.match(sentence) or sentence.endswith("?"):
        return "fact"
    if _UNTOUCHABLE.match(sentence):
        return "code"
    if (passage.shows_commands and sentence.endswith(":")) or _CONDUCT.search(sentence):
        return "conduct"
    # A long lead-in says too much to tell what kind of list this is.
    titles = f"{heading} {passage.lead_in if len(passage.lead_in.split()) < 8 else ''}"
    is_listed_rule = passage.is_item and is_first and _RULE_HEADING.search(titles)
    words = _CODE_SPAN.sub("`code`", sentence)
    if not (is_listed_rule or _DEMAND.search(words) or _IMPERATIVE.search(words)):
        return "fact"
    if _CONDUCT_HEADING.search(titles.strip()) and not _CODE_NOUN.search(sentence):
        return "conduct"
    return "fact" if sentence.endswith(":") or (len(sentence.split()) < 2 and not is_listed_rule) else "code"


def _telling_heading(passage: Passage) -> str:
    """The nearest heading. One that only names a tool or a command takes its meaning from the one above."""
    plain = [each for each in passage.headings if not _CODE_SPAN.fullmatch(each)]
    return plain[-1] if plain else ""
