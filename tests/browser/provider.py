"""A stand-in for an OpenID Connect provider, on this machine. It signs in whoever its `claims` describe."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.key = f"http://127.0.0.1:{self.server_port}", RSAKey.generate_key(auto_kid=True)
        self.claims, self.nonce = {}, ""
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, (_, _, path, query, _) = self.server, urlsplit(self.path)
        if path == "/authorize":
            asked = dict(parse_qsl(query))
            provider.nonce = asked["nonce"]
            self.send_response(302)
            self.send_header("Location", f"{asked['redirect_uri']}?{urlencode({'code': 'x', 'state': asked['state']})}")
            self.end_headers()
            return
        endpoints = {
            "authorization_endpoint": "/authorize",
            "token_endpoint": "/token",
            "jwks_uri": "/keys",
            "issuer": "",
        }
        keys = {"keys": [provider.key.as_dict(private=False)]}
        self._send(keys if path == "/keys" else {name: provider.url + end for name, end in endpoints.items()})

    def do_POST(self):
        provider, now = self.server, int(time.time())
        self.rfile.read(int(self.headers["Content-Length"]))
        claims = {
            "iss": provider.url,
            "aud": "lacuna",
            "sub": "1",
            "iat": now,
            "exp": now + 600,
            "nonce": provider.nonce,
        }
        token = jwt.encode({"alg": "RS256", "kid": provider.key.kid}, claims | provider.claims, provider.key)
        self._send({"access_token": "x", "token_type": "Bearer", "id_token": token})

    def _send(self, content):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_):
        pass
