"""Generates lines that each hold one made-up secret: in many settings, under many names, in many shapes."""

import json
import random
import string
import subprocess
from typing import NamedTuple

ALPHANUMERIC = string.ascii_letters + string.digits
NAMES = [
    "db password", "db password prod", "smtp pass", "api key", "stripe key", "client secret", "auth token",
    "access token", "jwt secret old", "private key", "redis pwd", "admin passphrase", "aws secret access key",
]  # fmt: skip
SETTINGS = [
    ("a.py", '{CONSTANT} = "{value}"'),
    ("a.py", "connect(host='db', {snake}='{value}')"),
    ("a.py", 'value = os.environ.get("{CONSTANT}", "{value}")'),
    ("a.py", 'dsn = "host=db {snake}={value} dbname=x"'),
    ("a.ts", 'const {camel}: string = "{value}";'),
    ("a.ts", "const options = {{ user, {camel}: '{value}' }};"),
    ("a.ts", "const value = process.env.{CONSTANT} ?? '{value}';"),
    ("a.go", '{camel} := "{value}"'),
    ("a.json", '{{"{camel}": "{value}"}}'),
    ("a.yaml", "{snake}: {value}"),
    ("a.yaml", "{kebab}: ${{FROM_OUTSIDE:{value}}}"),
    ("a.yaml", "- name: {CONSTANT}\n  value: {value}"),
    ("a.toml", '{snake} = "{value}"'),
    ("a.properties", "app.{kebab}={value}"),
    ("a.xml", "<{camel}>{value}</{camel}>"),
    ("a.sh", "export {CONSTANT}={value}"),
    ("a.sh", "{CONSTANT}=${{{CONSTANT}:-{value}}}"),
    ("a.sh", "deploy --{kebab} {value} --yes"),
    ("a.sh", "curl -u deploy:{value} https://example.com"),
    ("Dockerfile", "ENV {CONSTANT}={value}"),
    ("a.ts", 'connect("postgres://app:{value}@db/shop");'),
]
UNNAMED = [("a.ts", 'const client = new Client("{value}");'), ("a.py", 'VENDOR = "{value}"')]


class Sample(NamedTuple):
    path: str
    text: str
    secret: str
    shape: str


def corpus(size, seed=0):
    """One sample in ten has no telling name. Its value is then a long random one."""
    rng = random.Random(seed)

    def draw(alphabet, length):
        return "".join(rng.choices(alphabet, k=length))

    long_shapes = {
        "base62": lambda: draw(ALPHANUMERIC, rng.randint(24, 48)),
        "base64": lambda: draw(ALPHANUMERIC, 20) + rng.choice("+_") + draw(ALPHANUMERIC, 22) + "=",
        "hex": lambda: draw("0123456789abcdef", rng.choice([32, 40, 64])),
        "vendor": lambda: (
            rng.choice(["ghp_", "sk_live_", "npm_", "lin_api_", "dapi"]) + draw(ALPHANUMERIC, 36)
        ),
    }
    shapes = long_shapes | {
        "letters": lambda: "".join(rng.sample(["blue", "horse", "winter", "staple", "orange", "river"], 3)),
        "typed": lambda: (
            rng.choice(["Summer", "hunter", "Tiger"]) + draw(string.digits, 4) + rng.choice("!*%")
        ),
    }
    for number in range(size):
        is_named = number % 10 > 0
        path, setting = rng.choice(SETTINGS if is_named else UNNAMED)
        shape = rng.choice(sorted(shapes if is_named else long_shapes))
        first, *others = words = rng.choice(NAMES).split()
        secret = shapes[shape]()
        text = setting.format(
            value=secret,
            snake="_".join(words),
            CONSTANT="_".join(words).upper(),
            kebab="-".join(words),
            camel=first + "".join(map(str.capitalize, others)),
        )
        yield Sample(path, text + "\n", secret, shape if is_named else "unnamed")


def detect_secrets(installed, folder):
    """The peer's findings by file. --no-verify keeps it from trying each secret at its service."""
    command = [installed / "env/bin/detect-secrets", "--cores=1", "scan", "--all-files", "--no-verify", "."]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=True)
    return json.loads(done.stdout)["results"]


def found_by_detect_secrets(samples, installed, folder):
    for number, sample in enumerate(samples):
        (folder / str(number)).mkdir()
        (folder / str(number) / sample.path).write_text(sample.text)
    return {samples[int(path.partition("/")[0])] for path in detect_secrets(installed, folder)}
