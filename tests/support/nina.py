"""Packs the stand-in for nina as npm would."""

import base64
import hashlib
import io
import json
import tarfile
from pathlib import Path

_HOOK = """\
import fs from "node:fs";
const mark = `${process.env.NINA_DATA}/mark`;
console.log(`The stand-in's hook found ${Number(fs.existsSync(mark))} earlier runs.`);
fs.writeFileSync(mark, "");
"""


def package_files(version="0.34.0"):
    return {
        "package.json": json.dumps({"name": "@xhulz/nina", "version": version}),
        "bin/nina.mjs": Path(__file__).with_name("nina_stand_in.mjs").read_text(),
        "hook.mjs": _HOOK,
    }


def pack(tarball, files):
    """Writes the tarball, and returns its integrity value."""
    with tarfile.open(tarball, "w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"package/{path}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return f"sha512-{base64.b64encode(hashlib.sha512(tarball.read_bytes()).digest()).decode()}"
