"""Serves an exported site, and keeps what its visitors post.

    choreograph export stroop.xml -o site --post /results
    python collect.py site results

Each visit gets a folder in `results`. Anyone who can reach the server can post, so there is a limit on what it keeps.
"""

import argparse
import os
import re
import threading
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

MAX_FILE_BYTES = 50_000_000
MAX_TOTAL_BYTES = 2_000_000_000


def plain_name(text: str) -> str:
    """A name that cannot lead out of its folder."""
    return re.sub(r"[^\w.-]", "_", text).lstrip(".")[:100]


class Results:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.total = sum(path.stat().st_size for path in folder.glob("*/*"))
        self.lock = threading.Lock()

    def keep(self, visit: str, name: str, content: bytes) -> bool:
        """A file only ever grows, so a post that was overtaken by a later one is dropped."""
        path = self.folder / visit / name
        with self.lock:
            growth = len(content) - (path.stat().st_size if path.exists() else 0)
            if self.total + growth > MAX_TOTAL_BYTES:
                return False
            if growth > 0:
                path.parent.mkdir(parents=True, exist_ok=True)
                draft = path.with_name(".draft")
                draft.write_bytes(content)
                os.replace(draft, path)
                self.total += growth
        return True


class Handler(SimpleHTTPRequestHandler):
    def __init__(self, results: Results, *args: Any, directory: str) -> None:
        self.results = results
        super().__init__(*args, directory=directory)

    def do_POST(self) -> None:
        query, length = (
            parse_qs(urlsplit(self.path).query),
            self.headers.get("Content-Length", ""),
        )
        visit, name = (plain_name(query.get(key, [""])[0]) for key in ("visit", "file"))
        if not (
            visit and name and length.isdecimal() and int(length) <= MAX_FILE_BYTES
        ):
            return self.send_error(HTTPStatus.BAD_REQUEST)
        content = self.rfile.read(int(length))
        if len(content) < int(length) or not self.results.keep(visit, name, content):
            return self.send_error(HTTPStatus.INSUFFICIENT_STORAGE)
        self.send_response(HTTPStatus.NO_CONTENT)
        # The page may come from another server.
        self.send_header("Access-Control-Allow-Origin", "*")
        self.end_headers()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("site", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument(
        "--host", default="127.0.0.1", help="0.0.0.0 is open to other machines"
    )
    parser.add_argument("--port", type=int, default=8000)
    args = parser.parse_args()
    if args.results.resolve().is_relative_to(args.site.resolve()):
        parser.error(
            "the results would be served with the site; keep them in another folder"
        )
    handler = partial(Handler, Results(args.results), directory=str(args.site))
    with ThreadingHTTPServer((args.host, args.port), handler) as server:
        print(f"listening on http://{args.host}:{server.server_port}/", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
