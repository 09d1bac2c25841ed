"""Just enough of the Hugging Face Hub, on loopback, to publish to and to load from."""

import base64
import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

COMMIT = "0" * 40
API = re.compile(r"/api/(model|dataset|space)s/([^/]+/[^/]+)(?:/([\w-]+)(?:/[^/]+/?(.*))?)?")
FILE = re.compile(r"/(?:(dataset|space)s/)?([^/]+/[^/]+)/resolve/[^/]+/(.+)")


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, content, status=200, **headers):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def handle_any(self):
        path, repositories = unquote(urlsplit(self.path).path), self.server.repositories
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path == "/api/validate-yaml":
            return self.reply({})
        if path == "/api/repos/create":
            request = json.loads(body)
            kind, name = request.get("type", "model"), f"{request['organization']}/{request['name']}"
            repositories.setdefault((kind, name), {})
            self.server.created.append(request)
            return self.reply({"url": f"{self.server.url}/{'' if kind == 'model' else kind + 's/'}{name}"})
        match = API.fullmatch(path) or FILE.fullmatch(path)
        files = repositories.get((match[1] or "model", match[2])) if match else None
        if files is None:
            return self.reply({}, 404, X_Error_Code="RepoNotFound")
        if match.re is FILE:
            return self.send_file(files.get(match[3]))
        return self.answer_api(files, match[2], match[3], match[4], body)

    do_GET = do_HEAD = do_POST = handle_any  # noqa: N815

    def send_file(self, content):
        if content is None:
            return self.reply({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=COMMIT)
        headers = {"ETag": hashlib.sha1(content).hexdigest(), "X_Repo_Commit": COMMIT}
        if wanted := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", "")):
            return self.reply(content[int(wanted[1]) : int(wanted[2]) + 1], 206, **headers)
        return self.reply(content, **headers)

    def answer_api(self, files, name, action, folder, body):
        entries = [
            {"type": "file", "path": path, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}
            for path, content in files.items()
        ]
        if action == "preupload":
            return self.reply(
                {
                    "files": [
                        {"path": file["path"], "uploadMode": "regular", "shouldIgnore": False}
                        for file in json.loads(body)["files"]
                    ]
                }
            )
        if action == "commit":
            added = [line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"]
            files.update({file["path"]: base64.b64decode(file["content"]) for file in added})
            return self.reply({"commitUrl": f"{self.server.url}/{name}/commit/{COMMIT}", "commitOid": COMMIT})
        if action == "tree":
            return self.reply({}, 404, X_Error_Code="EntryNotFound") if folder else self.reply(entries)
        if action == "paths-info":
            return self.reply([entry for entry in entries if entry["path"] in unquote(body.decode())])
        return self.reply({"id": name, "sha": COMMIT, "siblings": [{"rfilename": path} for path in files]})


@contextmanager
def stand_in_hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.repositories, server.created = f"http://127.0.0.1:{server.server_port}", {}, []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
