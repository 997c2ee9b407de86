"""Stands in for the APIs of GitHub and GitLab on loopback, for as long as a command runs.

usage: service.py FOLDER COMMAND...

A GET is answered from FOLDER/files, or else from the paths in FOLDER/state.json. A POST adds to the
list at its path, and a PUT or PATCH edits the item with its id. FOLDER/writes.log lists them all.
"""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

PORT = 8099
folder = Path(sys.argv[1])
state = json.loads((folder / "state.json").read_text())


def is_wanted(run, key, value):
    if key != "created":
        return run.get(key) == value
    first, last = ("", value[2:]) if value.startswith("<=") else value.split("..")
    return first <= run["created"] <= last


class Service(BaseHTTPRequestHandler):
    def answer(self, status, body):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def token(self):
        return self.headers["PRIVATE-TOKEN"] or self.headers.get("Authorization", "").removeprefix("Bearer ")

    def do_GET(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        file = folder / "files" / query.get("job", "").replace("/", "-") / unquote(url.path).split("/")[-1]
        if file.is_file():
            return self.answer(200, file.read_bytes())
        if self.token() not in state["readers"] + state["writers"]:
            return self.answer(401, {})
        body = state.get(url.path)
        if body is None:
            return self.answer(404, {})
        if isinstance(body, list):
            size = int(query.get("per_page", 20))
            body = body[size * (int(query.get("page", 1)) - 1) :][:size]
        elif "workflow_runs" in body:
            runs = [run for run in body["workflow_runs"] if all(is_wanted(run, *it) for it in query.items())]
            body = {"workflow_runs": sorted(runs, key=lambda run: run["created"], reverse=True)}
        self.answer(200, body)

    def write(self):
        sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        if self.token() not in state["writers"]:
            return self.answer(403, {})
        with open(folder / "writes.log", "a") as log:
            print(self.command, self.path, file=log)
        comments = state[state["comments"]]
        if self.command != "POST":
            next(it for it in comments if str(it["id"]) == self.path.split("/")[-1]).update(sent)
        elif self.path == state["comments"]:
            comments.append({"id": len(comments) + 1, **state["poster"], **sent})
        elif self.path.endswith("/cancel"):
            state[self.path.removesuffix("/cancel")]["conclusion"] = "cancelled"
        (folder / "state.json").write_text(json.dumps(state))
        self.answer(200, {})

    do_POST = do_PUT = do_PATCH = write

    def log_message(self, *_):
        pass


server = HTTPServer(("127.0.0.1", PORT), Service)
threading.Thread(target=server.serve_forever, daemon=True).start()
sys.exit(subprocess.run(sys.argv[2:]).returncode)
