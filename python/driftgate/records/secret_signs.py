"""What makes a file, a name or a value look like a secret."""

import math
import re
from collections import Counter
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise

_SECRET_FILES = re.compile(
    r"""(?:^|/)(?:
        \.env(?:[.-][^/]*)? | [^/]+\.env | \.envrc | \.flaskenv | \.dev\.vars(?:\.[^/]*)?
      | [._]netrc | \.pgpass | \.my\.cnf | \.npmrc | \.pypirc | \.git-credentials | \.?htpasswd | \.dockercfg
      | \.s3cfg | \.boto | \.vault[-_](?:token|pass\w*) | kubeconfig | id_(?:rsa|dsa|ecdsa|ed25519)(?:_\w+)?
      | [^/]+\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|keytab|secrets?)
      | [^/]+\.(?:tfvars|tfvars\.json|tfstate(?:\.backup)?)
      | (?:[^/]*[._-])?(?:secrets?|credentials|passwords)(?:[._-][^/]*)?
        \.(?:json|ya?ml|toml|ini|cfg|conf|properties|txt|csv|xml)
      | \.?(?:secrets?|credentials) | [^/]*(?:service[-_]?account|adminsdk)[^/]*\.json
      | (?:\.ssh|\.aws|\.gnupg|\.kube|\.secrets)/.+ | secrets/[^/.]+(?:\.txt)? | \.docker/config\.json
    )$""",
    re.VERBOSE | re.IGNORECASE,
)
# Templates, workflows and translations bear such names, and are masked like any other file.
_ABOUT_SECRETS = re.compile(
    r"[._-](?:example|sample|template|dist|schema)\b[^/]*$|(?:^|/)(?:\.github|locales|i18n)/"
)
_CODE_FILES = re.compile(
    r"\.(?:[cm]?[jt]sx?|pyi?|vue|svelte|astro|go|rs|java|kts?|scala|cs|swift|dart|rb|php|exs?|c|h|[ch]pp|cc)$"
)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
# These end a word too, as in PGPASSWORD and authtoken.
_SECRET_ENDINGS = (
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "secret",
    "apikey",
    "accesskey",
    "secretkey",
)
# These have other meanings, so they name a secret only at the end of a name, or in capitals.
_AMBIGUOUS = _words("pass pwd pw psk token credential credentials creds authorization")
_HINTS = _words(
    "key keys auth salt pepper dsn cookie session signature seed pat passwords secrets tokens webhook"
)
_KEY_KINDS = _words(
    "api access private priv account auth signing encryption master license licence secret client app admin"
    " service subscription consumer shared session deploy hmac jwt aes ssh write"
)
# A key of a table or a keyboard.
_LOOKUP_KINDS = _words(
    "accessor column item label filter parent"
    " storage cache query sort primary foreign partition row index map meta metadata context config state"
    " store redis lock group translation message header field data id name type object property attribute"
    " route enter escape tab arrow shift hot public publishable idempotency settings"
)
# After a secret word these name something about the secret, as in PASSWORD_MIN_LENGTH.
_ABOUT = _words(
    "url uri path file dir name names field fields label length len min max size count type kind header"
    " prefix suffix regex re pattern error message msg text title description hint help placeholder policy"
    " reset expiry expires expiration ttl timeout endpoint route page form input param env var variable arn"
    " ref required enabled mode format status provider manager store strength validator validators hashers"
    " class limit usage user username email version algorithm method template id ids event changed column"
)
_DIGESTS = _words(
    "sha hash digest checksum integrity commit rev revision ref etag md fingerprint id uuid guid oid"
)

# Each letter, and those that most often follow it in the words of programs.
_FOLLOWERS = (
    "abcdgiklmnprstuvwy baeilorsuy cacehiklorstu dadeilorsu eabcdefgilmnoprstvwxy faefilorsu gaehilnrsu"
    " haeiot iabcdefglmnoprstvxz jeos keis ladeilostuy mabeimopsu nacdefgiklnostuv obcdfgiklmnoprstuvw"
    " paeiloprstuy qu racdefgiklmnoprstuy sacehiklopstuy tacefhilmoprstuy uabceilmnprst vaei waeior xeipt"
    " ynpst ze"
)
_USUAL_PAIRS = frozenset(each[0] + follower for each in _FOLLOWERS.split() for follower in each[1:])
_HEX = re.compile(r"(?=.*\d)(?=.*[a-fA-F])(?:0x)?[0-9a-fA-F]+(?:-[0-9a-fA-F]+){0,4}")


class Naming(IntEnum):
    """How far a name says that its value is a secret."""

    NONE = 0
    HINT = 1
    LIKELY = 2
    SECRET = 3


def holds_secrets(path: str) -> bool:
    """Whether a file exists to hold secrets, as .env.local and id_rsa do. Source code never does."""
    return bool(_SECRET_FILES.search(path)) and not is_code(path) and not _ABOUT_SECRETS.search(path)


def is_code(path: str) -> bool:
    """Whether a file is in a language whose text values need quotes."""
    return bool(_CODE_FILES.search(path))


def words_of(name: str) -> list[str]:
    """The words of a name in any spelling, in lower case: dbPassword, DB_PASSWORD and db.password agree."""
    return [word.lower() for word in _WORD.findall(name) if not word.isdigit()]


@lru_cache(maxsize=50_000)
def naming(name: str) -> Naming:
    """Judges a name by its words, so `bypass` and `tokenizer` name no secret, and `SMTP_PASS_EU` does."""
    words = words_of(name)
    own_name = name.rpartition(".")[2]
    own_start = len(words) - len(words_of(own_name))
    is_constant = own_name.isupper()
    found = Naming.NONE
    for at, word in enumerate(words):
        before, after = words[at - 1] if at else "", words[at + 1 :]
        if word.endswith(_SECRET_ENDINGS):
            is_secret = True
        elif word in _AMBIGUOUS or word.endswith("token"):
            is_secret = is_constant or set(after) <= {"key", "value", "prod", "dev", "test", "staging"}
        elif word == "key":
            is_secret = before in _KEY_KINDS or (is_constant and before not in _LOOKUP_KINDS)
        elif word in _HINTS or word.endswith(("key", "pass")):
            is_secret = False
        else:
            continue
        names_the_value = at >= own_start and _ABOUT.isdisjoint(after)
        if is_secret and names_the_value:
            return Naming.SECRET
        is_likely = word in _AMBIGUOUS or (word == "key" and before not in ("", *_LOOKUP_KINDS))
        found = max(found, Naming.LIKELY if is_likely and names_the_value else Naming.HINT)
    return found


def names_digest(text: str) -> bool:
    """Whether the text before a value calls it a hash or an identifier, which look random and are public."""
    return not _DIGESTS.isdisjoint(words_of(text))


def looks_random(value: str) -> bool:
    """Whether a value has high entropy, and is not made of words, as a long name with as much entropy is."""
    if _entropy(value) < min(3.0, 0.7 * math.log2(len(value) or 1)):
        return False
    if len(value) >= 16 and _HEX.fullmatch(value):
        return True
    pairs = [pair for pair in map("".join, pairwise(value)) if pair.isalnum() and not pair.isdigit()]
    usual = sum(
        pair.lower() in _USUAL_PAIRS and not (pair[0].islower() and pair[1].isupper()) for pair in pairs
    )
    # A run such as ABCDEF is an alphabet.
    in_order = sum(ord(second) - ord(first) == 1 for first, second in pairwise(value))
    return len(pairs) >= 0.4 * len(value) > in_order and usual < 0.5 * len(pairs)


def _entropy(value: str) -> float:
    """Shannon's, in bits for each character."""
    shares = (count / len(value) for count in Counter(value).values())
    return -sum(share * math.log2(share) for share in shares)
