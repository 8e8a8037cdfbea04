"""A stand-in for Prolific on loopback.

It follows Prolific's docs on the study object (placeholders, completion codes and their actions),
the study JWKS, and bulk approvals and bonuses, and has the columns of its demographic export.
"""

import csv
import json
import re
import secrets
import threading
import time
from contextlib import contextmanager
from functools import cache
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

WORKSPACE = "61aa00bb11cc22dd33ee44ff"
KEYS = "/.well-known/study/jwks.json"


@cache
def private_key(name):
    return rsa.generate_private_key(65537, 2048)


def new_id():
    return secrets.token_hex(12)


class Prolific:
    """One study. `codes` gives the status that each completion code leads to."""

    def __init__(self):
        self.study_id, self.key_id, self.submissions = new_id(), "first", {}
        self.external_url, self.codes, self.secure = "", {}, False

    def keys(self):
        key = jwt.algorithms.RSAAlgorithm.to_jwk(private_key(self.key_id).public_key(), True)
        return {"keys": [key | {"kid": self.key_id, "alg": "RS256", "use": "sig"}]}

    def start(self, person=None):
        """Open a submission, and return its link's parameters."""
        ids = {"PROLIFIC_PID": person or new_id(), "STUDY_ID": self.study_id}
        ids["SESSION_ID"] = new_id()
        self.submissions[ids["SESSION_ID"]] = {"person": ids["PROLIFIC_PID"], "status": "ACTIVE"}
        return ids | {"prolific_token": self.sign(ids)} if self.secure else ids

    def sign(self, ids, age=0, signer=None, **changes):
        """A token that was issued `age` seconds ago, and lasts two minutes."""
        issued = int(time.time()) - age
        claims = {"iss": "https://www.prolific.com", "iat": issued, "exp": issued + 120}
        claims |= {"aud": self.external_url, "sub": ids["SESSION_ID"]}
        claims["prolific"] = {**ids, "workspace_id": WORKSPACE}
        key = private_key(signer or self.key_id)
        return jwt.encode(claims | changes, key, "RS256", {"kid": self.key_id})

    def set_status(self, ids, status):
        self.submissions[ids["SESSION_ID"]]["status"] = status

    def of(self, person):
        (submission,) = [one for one in self.submissions.values() if one["person"] == person]
        return submission

    def approve_in_bulk(self, text):
        for person in re.split(r"[,\n]", text):
            assert self.of(person)["status"] == "AWAITING REVIEW"
            self.of(person)["status"] = "APPROVED"

    def pay_bonuses(self, text):
        for line in text.split("\n"):
            person, amount = re.fullmatch(r"([0-9a-f]{24}),(\d+\.\d\d)", line).groups()
            self.of(person)["bonus"] = self.of(person).get("bonus", 0) + float(amount)

    def export(self, path):
        with path.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["Submission id", "Participant id", "Status", "Completion code", "Age"])
            for id, one in self.submissions.items():
                age = "CONSENT_REVOKED" if one["status"] == "RETURNED" else 30
                writer.writerow([id, one["person"], one["status"], one.get("code", ""), age])
        return path


@contextmanager
def running():
    """Yield a `Prolific`. At its `url`, /start?as=ID sends a browser to the study."""
    prolific = Prolific()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address = urlsplit(self.path)
            query = dict(parse_qsl(address.query))
            if address.path == KEYS:
                self.reply(200, json.dumps(prolific.keys()))
            elif address.path == "/start":
                ids = prolific.start(query["as"])
                link = re.sub(r"{{%(\w+)%}}", lambda found: ids[found[1]], prolific.external_url)
                if prolific.secure:
                    link += f"&prolific_token={ids['prolific_token']}"
                self.reply(302, "", {"Location": link, "Set-Cookie": f"id={ids['SESSION_ID']}"})
            elif address.path == "/submissions/complete":
                submission = prolific.submissions[SimpleCookie(self.headers["Cookie"])["id"].value]
                submission |= {"code": query["cc"], "status": prolific.codes[query["cc"]]}
                self.reply(200, f"<h1>{submission['status']}</h1>", {"Content-Type": "text/html"})
            else:
                self.reply(404, "")

        def reply(self, status, body, headers=()):
            self.send_response(status)
            for name, value in dict(headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        prolific.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield prolific
        finally:
            server.shutdown()
