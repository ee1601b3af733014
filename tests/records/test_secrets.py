import pytest

from driftgate.records.secrets import mask_secrets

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
