"""Ties the name that a package is installed by, such as PyYAML, to the name that it is imported by."""

import re
from collections.abc import Collection
from functools import cache

from driftgate.languages.target import normalised

# A module, then the distributions that provide it under another name.
_KNOWN = """
    Bio biopython; Crypto pycryptodome pycrypto; Cryptodome pycryptodomex; MySQLdb mysqlclient mysql-python
    OpenGL pyopengl; OpenSSL pyopenssl; PIL pillow pillow-simd; _pytest pytest; allauth django-allauth
    airflow apache-airflow apache-airflow-core; attr attrs; bs4 beautifulsoup4; bson pymongo; cairo pycairo
    cassandra cassandra-driver scylla-driver; consul python-consul; corsheaders django-cors-headers
    crispy_forms django-crispy-forms; cv2 opencv-python opencv-python-headless opencv-contrib-python
    dateutil python-dateutil; debug_toolbar django-debug-toolbar; decouple python-decouple
    discord discord-py; django_filters django-filter; dns dnspython; docx python-docx; dotenv python-dotenv
    djgeojson django-geojson; djmoney django-money
    engineio python-engineio; environ django-environ; faiss faiss-cpu faiss-gpu; fitz pymupdf; gi pygobject
    git gitpython; github pygithub; gitlab python-gitlab; google.api_core google-api-core
    google.auth google-auth; google.oauth2 google-auth; google.protobuf protobuf
    googleapiclient google-api-python-client; graphql graphql-core; gridfs pymongo; grpc grpcio
    grpc_tools grpcio-tools; haystack haystack-ai django-haystack; imblearn imbalanced-learn
    jose python-jose; jwt pyjwt; kafka kafka-python; ldap python-ldap; magic python-magic
    markdown_it markdown-it-py; mpl_toolkits matplotlib; mptt django-mptt; multipart python-multipart
    mysql mysql-connector-python; nacl pynacl; nats nats-py; opensearchpy opensearch-py
    opentelemetry opentelemetry-api; osgeo gdal; paho paho-mqtt; pdfminer pdfminer-six
    pkg_resources setuptools; pptx python-pptx; psycopg psycopg-binary psycopg-c; psycopg2 psycopg2-binary
    pulsar pulsar-client; pylab matplotlib; pythonjsonlogger python-json-logger; pywt pywavelets
    rest_framework djangorestframework; rest_framework_simplejwt djangorestframework-simplejwt
    serial pyserial; skimage scikit-image; sklearn scikit-learn; skopt scikit-optimize
    slugify python-slugify; snappy python-snappy; social_core social-auth-core
    social_django social-auth-app-django; socketio python-socketio; socks pysocks; storages django-storages
    strawberry strawberry-graphql
    strawberry_django strawberry-graphql-django; edx_rest_framework_extensions edx-drf-extensions
    tables pytables; taggit django-taggit; telegram python-telegram-bot
    tortoise tortoise-orm; tensorflow tensorflow-cpu tensorflow-gpu; umap umap-learn; usb pyusb; vcr vcrpy
    weaviate weaviate-client; websocket websocket-client; win32api pywin32; win32com pywin32; wx wxpython
    xdist pytest-xdist; yaml pyyaml; zmq pyzmq
"""
# Distributions that are imported by their own name, or are only run.
_PLAIN = """
    aiofiles aiohttp alembic anyio arrow asyncpg bcrypt black boto3 botocore cachetools celery certifi click
    colorama coverage cryptography django docker fastapi filelock flake8 flask grpcio gunicorn hatchling httpx
    hypothesis isort jinja2 jsonschema loguru lxml markdown marshmallow mkdocs mypy networkx numpy openai
    openpyxl orjson packaging pandas paramiko pendulum platformdirs polars pre-commit psutil pyarrow pydantic
    pydantic-settings pygments pylint pyright pytest-asyncio pytest-cov pytest-mock pytz redis requests rich
    ruff scipy seaborn sentry-sdk six sphinx sqlalchemy starlette stripe structlog sympy tabulate tenacity
    toml tomli tomlkit torch tornado tox tqdm transformers typer typing-extensions urllib3 uvicorn
    websockets werkzeug wheel
"""
_NAMESPACES = (
    "azure",
    "backports",
    "databricks",
    "google",
    "jaraco",
    "opentelemetry",
    "ruamel",
    "sphinxcontrib",
    "zope",
)
"""Each package below one of these is a distribution of its own, as `google-cloud-storage` is."""
_AFFIXES = (
    r"^(?:python3?|py|django|apache)-?|-?(?:python3?|py|binary|sdk|client|api|core|lib|headless|[cg]pu)$"
)
_MODULES_WITH_CAPITALS = ("PyInstaller", "PyPDF", "PyQt", "PySide")
_DEEPEST = 4


@cache
def _known() -> dict[str, list[str]]:
    entries = (entry.split() for entry in re.split(r"[;\n]", _KNOWN))
    return {entry[0]: entry[1:] for entry in entries if entry}


def distributions_of(parts: list[str], declared: Collection[str]) -> tuple[str, ...]:
    """The normalised names of the distributions that may provide a module, the most specific first."""
    names = []
    for depth in range(min(len(parts), _DEEPEST), 0, -1):
        dotted = ".".join(parts[:depth])
        name = normalised(dotted)
        if depth == 1 or parts[0] in _NAMESPACES or name in declared:
            names.append(name)
        names += _known().get(dotted, [])
    if not any(name in declared for name in names):
        bare = _bare(normalised(parts[0]))
        names += [name for name in declared if _bare(name) == bare and name not in _known_distributions()]
        if parts[0] in _NAMESPACES:  # google-cloud-secret-manager has google.cloud.secretmanager_v1.
            joined = {re.sub(r"-v\d\w*$|-", "", name) for name in names}
            names += [name for name in declared if name.replace("-", "") in joined]
    return tuple(dict.fromkeys(names))


def why_maybe_declared(providers: Collection[str], declared: Collection[str]) -> str:
    """Why a module that none of `declared` is named for may still come with one. Empty if it cannot."""
    if any(map(_has_known_modules, providers)):
        return ""
    others = sorted(name for name in declared if not _has_known_modules(name))
    more = " or another dependency" if others[3:] else ""
    return f"it may come with {', '.join(others[:3])}{more}" if others else ""


@cache
def _has_known_modules(name: str) -> bool:
    is_listed = name in _known_distributions() or name in _PLAIN.split()
    return is_listed or name.partition("-")[0] in (*_NAMESPACES, "types") or name == "python"


def doubt_about(package: str) -> str:
    """Why a name that is spelled as a distribution's may match no import."""
    name = normalised(package)
    is_module_name = all(part.isidentifier() for part in re.split(r"[./]", package))
    is_module_name &= not package.startswith("Py") or package.startswith(_MODULES_WITH_CAPITALS)
    if is_module_name or "*" in package:
        return ""
    if name in _known_distributions() or name.partition("-")[0] in _NAMESPACES:
        return ""
    module = name.replace("-", "_")
    return f"it is taken to be `import {module}`; if its module has another name, write that name"


@cache
def _known_distributions() -> frozenset[str]:
    return frozenset(name for names in _known().values() for name in names)


@cache
def _bare(name: str) -> str:
    """A name without the words that packagers add to a module's, as in `python-foo` and `foo-binary`."""
    return re.sub(_AFFIXES, "", name).replace("-", "").removesuffix("s") or name
