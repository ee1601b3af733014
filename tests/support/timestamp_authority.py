"""A time-stamping authority on loopback. `openssl ts` makes its tokens."""

import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

CONFIG = """
[req]
distinguished_name = name
[name]
[authority]
basicConstraints = critical, CA:true
keyUsage = critical, keyCertSign
[signer]
basicConstraints = CA:false
extendedKeyUsage = critical, timeStamping
[tsa]
default_tsa = service
[service]
serial = serial
signer_cert = signer.pem
signer_key = signer.key
certs = chain.pem
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256, sha384, sha512
ess_cert_id_alg = sha256
"""


class Authority:
    """Its root signs an intermediate, which signs the signer. Each token carries all three."""

    def __init__(self, folder, name):
        self.folder, self.root = folder, folder / "root.pem"
        self.requests = []
        self.answer = self.sign
        (folder / "openssl.cnf").write_text(CONFIG)
        (folder / "serial").write_text("01")
        issuer = []
        for role, extensions in (("root", "authority"), ("middle", "authority"), ("signer", "signer")):
            self.openssl(
                *("req", "-x509", "-config", "openssl.cnf", "-extensions", extensions, "-days", "2", *issuer),
                *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-keyout", f"{role}.key"),
                *("-subj", f"/CN={name} {role}", "-out", f"{role}.pem"),
            )
            issuer = ["-CA", f"{role}.pem", "-CAkey", f"{role}.key"]
        (folder / "chain.pem").write_text((folder / "middle.pem").read_text() + self.root.read_text())
        authority = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                authority.requests.append(query := self.rfile.read(int(self.headers["Content-Length"])))
                is_query = self.headers["Content-Type"] == "application/timestamp-query"
                reply = authority.answer(query) if is_query else 415
                self.send_response(reply if isinstance(reply, int) else 200)
                self.end_headers()
                self.wfile.write(b"" if isinstance(reply, int) else reply)

            def log_message(self, *_):
                pass

        self._server = HTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/"

    def openssl(self, *arguments):
        done = subprocess.run(["openssl", *arguments], cwd=self.folder, check=True, capture_output=True)
        return done.stdout

    def sign(self, query):
        (self.folder / "query.tsq").write_bytes(query)
        return self.openssl("ts", "-reply", "-config", "openssl.cnf", "-queryfile", "query.tsq")

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
