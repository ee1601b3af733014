import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftgate.gates.cascade.masking import mask_change
from driftgate.records.secret_signs import holds_secrets
from driftgate.records.secrets import mask_secrets
from driftgate.study.generate.needed import masked_tree
from driftgate.trees.changed import ChangedTree
from driftgate.trees.diff_writer import write_diff
from driftgate.trees.memory import MemoryTree
from tests.support.peers import peer
from tests.support.secret_corpus import corpus, found_by_detect_secrets

# Put together here, so that no scanner takes this file for a leak.
BODY = "a1B2" * 10
PREFIXES = (
    "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- sk-ant- sk_live_ rk_test_ whsec_ xoxb- xapp- ya29. GOCSPX- "
    f"npm_ hf_ dop_v1_ shpat_ pypi-{BODY} SG.{BODY}."
)
KEY_LINE = "MIIEvQIBADANBg/qhkiG9w0BAQEF+ASCBKcwggSjAgEAAoIBAQC7"
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        *(("call('{}')", prefix + BODY) for prefix in PREFIXES.split()),
        *(("-{}", prefix + "A1B2" * 4) for prefix in ("AKIA", "ASIA", "ABIA", "ACCA")),
        ("ñİ😀\n{}\n", "AIza" + BODY[:35]),
        ("post('hooks.slack.com/services/{}')", f"T0/B0/{BODY}"),
        ("// {} expires", f"eyJ{BODY}.eyJ{BODY}.{BODY}"),
        ('connect("postgres://app:{}@db/shop")', "s3cr3t!"),
        ('const dbPassword = "{}";', "correct horse"),
        ('const apiKey: string = "{}";', 'ab\\"cdef'),
        ("SECRET_KEY = '{}'", "django-insecure-x#y"),
        ('{{"client_secret": "{}", "id": 1}}', "abcdef"),
        ('const apiToken =\r\n  "{}";', "correct horse"),
        ('const secrets = {{\n  token:\n    "{}",\n}}', "abcdef"),
        ('SECRET_KEY = (\n    "{}"\n)', "abcdef"),
        ('SECRET = """{}"""', "abcdef"),
        ('const SECRET: Readonly<string> = "{}"', "abcdef"),
        ('client.setPassword("{}")', "hunter2hunter2"),
        ('if (password === "{}") open()', "hunter2hunter2"),
        ("<password>{}</password>", "hunter2hunter2"),
        ("mysql --db-password {} shop", "hunter2hunter2"),
        ("ENV API_TOKEN {}", "hunter2hunter2"),
        ('"Server=db;Password={};"', "letmein"),
        ('config["token"] = "{}"', "abcdef"),
        ("process.env.JWT_SECRET ?? '{}'", "fallback"),
        ('os.environ.get("DB_PASSWORD", "{}")', "fallback"),
        ("const token = `{}`;", "abcdef"),
        ("headers.set('Authorization', 'Bearer {}')", BODY),
        ("+DB_PASSWORD={}\r\n", "letmein"),
        ("KEY={}\n", "letmein"),
        ("  password: {} # staging", "hunter2hunter2"),
        ("//registry.example/:_authToken={}", BODY),
        ("Server=db;Password={};User=app", "hunter2hunter2"),
        (f"+{BEGIN}\n+{{0}}\n+{{0}}\n+{END}\n", KEY_LINE),
        (f'key = "{BEGIN}\\n{{0}}\\n{{0}}\\n{END}\\n"', KEY_LINE),
    ],
)
def test_only_the_secret_is_masked(template, secret):
    assert mask_secrets(template.format(secret)) == template.format("MASKED")


@pytest.mark.parametrize(
    "code",
    [
        'import { token } from "../infra/token";',
        'const password = require("../infra/password");',
        'import token from "./task-scheduler-with-a-very-long-name";',
        "const secret = process.env.SECRET;",
        "password = hash_v2(raw)\ntoken = self.token2",
        "interface User { password: string; token: Token }",
        'def refresh(token):\n    """Calls the database."""',
        'const token =\n  require("../infra/token");',
        'if (typeof token === "undefined") getToken(base64EncodedValue)',
        "  readonly privateKey: Uint8Array",
        "const url = `postgres://app:${password}@db`;",
        'const kind = isToken ? "token" : "number";',
        f"if (pem.startsWith('{BEGIN}')) {{\n  await import('../infrastructure/database/connection');\n}}",
    ],
)
def test_ordinary_code_is_left_alone(code):
    assert mask_secrets(code) == code


@pytest.mark.parametrize(
    "unit",
    ["token=", "token='", "eyJ-", "://a:", "sk-", BEGIN, "token" + " " * 50, "A_", "--token", "token('"],
)
def test_a_megabyte_of_near_misses_keeps_its_lines(unit):
    text = (unit * (500_000 // len(unit)) + "\n") * 2
    assert mask_secrets(text).count("\n") == 2


@pytest.mark.parametrize("is_path_known", [True, False])
@pytest.mark.parametrize(
    ("path", "template", "secret"),
    [
        ("a.py", 'STRIPE_KEY = "{}"', "lettersonly"),
        ("a.py", 'DB_PASSWORD_PROD = "{}"', "lettersonly"),
        ("a.ts", 'login({{user, pass: "{}"}})', "lettersonly"),
        ("a.py", 'connect("host=db password={} dbname=x")', "lettersonly"),
        ("a.py", 'DSN = """\n  host=db\n  password={}\n"""', "lettersonly"),
        ("a.yaml", "db:\n  password: {}\n", "lettersonly"),
        ("a.yaml", "  - POSTGRES_PASSWORD={}\r\n", "supersecret"),
        ("a.yaml", "password: |\n  {}\nuser: app", "correct horse"),
        ("a.sh", 'SMTP_PASS="{}"', "lettersonly"),
        ("a.sh", "PGPASSWORD={} psql shop", "lettersonly"),
        ("a.yaml", "api-key: ${{MAIL_KEY:{}}}", "lettersonly"),
        ("a.sh", "DB_PASSWORD=${{DB_PASSWORD:-{}}}", "lettersonly"),
        ("a.sh", "curl -u user:{} https://example.com", "lettersonly"),
        ("a.ts", 'fetch("https://example.com/?access_token={}&page=2")', "lettersonly"),
        ("a.ts", 'const stripeKey = "{}"', "lettersonly"),
        ("a.ts", 'const passwords = ["{0}", "{0}"]', "hunter2hunter2"),
        ("a.py", 'password = (\n  "{0}"\n  "{0}"\n)', "lettersonly"),
        ("a.py", 'os.getenv("DB_PASSWORD", default="{}")', "lettersonly"),
        ("a.py", 'api_key: SecretStr = SecretStr("{}")', "lettersonly"),
        ("a.go", 'const dbPassword string = "{}"', "lettersonly"),
        ("a.tf", 'variable "db_password" {{\n  default = "{}"\n}}', "lettersonly"),
        ("a.xml", '<property name="password">{}</property>', "lettersonly"),
        ("a.sql", "CREATE USER app WITH PASSWORD '{}';", "lettersonly"),
        ("a.sh", 'sshpass -p {0} ssh host; curl -H "X-Api-Key: {0}"', "lettersonly"),
        ("a.yaml", "password: {}", "$uperS3cret"),
        ("a.ts", 'new Client("{}")', "q7ZxK2pVw9RbT4mYc8LdF3hJ"),
    ],
)
def test_a_secret_is_known_by_the_words_of_its_name_or_by_its_entropy(path, template, secret, is_path_known):
    assert mask_secrets(template.format(secret), path * is_path_known) == template.format("MASKED")


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", "login(password=entered, token=issued)\npassword = entered"),
        ("a.ts", "interface Form {\n  password: Hashed\n}"),
        ("a.ts", 'const bypass = "always", tokenizer = "simple", passwordLabel = "Passwort";'),
        ("a.ts", 'const STORAGE_KEY = "theme", column = { accessorKey: "createdAt" };'),
        ("a.ts", 'const text = { password: "Enter your password" };'),
        ("a.ts", 'import chunk from "./q7ZxK2pVw9RbT4mYc8LdF3hJ";'),
        ("a.ts", 'const name = "createDefaultHttp2ServerWithTls13Options";'),
        ("a.yaml", "token: ${{ secrets.TOKEN }}\nid-token: write\nsha256: " + "9f86d081884c7d65" * 4),
        ("a.py", 'request += b"Proxy-Authorization: " + header + b"\\r\\n"'),
        ("a.ts", "log('password: ' + entered + '!'); log('token=', issued, 'now');"),
        ("a.py", 'auth_token = b"Basic " + encoded'),
        ("a.py", "# from lxml/src/lxml/html/__init__.py"),
        ("a.py", "print(f'read {token:02x}')"),
        ("a.sh", "docker run -u 1000:1000 -e DB_PASSWORD=$DB_PASSWORD app"),
    ],
)
def test_what_only_resembles_a_secret_is_left_alone(path, code):
    assert mask_secrets(code, path) == code


def test_nothing_that_detect_secrets_finds_in_a_generated_corpus_is_missed(tmp_path):
    samples = list(corpus(400))
    theirs = found_by_detect_secrets(samples, peer("detect-secrets"), tmp_path)
    missed = {sample for sample in samples if sample.secret in mask_secrets(sample.text, sample.path)}
    assert len(theirs) > 100
    assert not missed & theirs
    assert len(missed) <= len(samples) / 100


@pytest.mark.parametrize(
    "path", [".env", "web/.env.local", "prod.env", "id_ed25519", "tls/server.KEY", "conf/db-credentials.json"]
)
def test_a_file_that_holds_secrets_is_neither_shown_nor_put_in_a_study(path):
    base = MemoryTree({path: b"first words\n"})
    edited = mask_change(ChangedTree.of(base, {path: b"other words\n"}))
    renamed = mask_change(ChangedTree.of(base, {path: None, "a.txt": b"other words\n"}, {"a.txt": path}))
    assert b"+# its content changed" in write_diff(edited)
    shown = [write_diff(edited), write_diff(renamed), edited.base.read(path), renamed.read("a.txt")]
    assert b"words" not in b"".join([*shown, masked_tree(base, {path: True}).read(path)])


@pytest.mark.parametrize(
    "path", [".env.example", "src/secrets.py", ".env.ts", ".github/workflows/secrets.yml"]
)
def test_code_and_templates_are_not_withheld(path):
    assert not holds_secrets(path)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from([*"=:'\"`\\ \n\r|${}<>(),-", "password", "KEY", "value:", BODY, BEGIN, "</"])),
    st.sampled_from(["", "a.py", "a.yaml"]),
)
def test_masking_keeps_the_number_of_lines(pieces, path):
    text = "".join(pieces)
    assert mask_secrets(text, path).count("\n") == text.count("\n")
