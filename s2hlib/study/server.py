"""A study's page for a browser on this machine, without Jupyter."""

import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from s2hlib.errors import InputError, check_range
from s2hlib.study.sitting import PAGE, Sitting

HTML = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Study</title>
<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">
<style>{style}</style><body><script type="module">{script}
const show = mount(document.body, (message) =>
  fetch(location.pathname, {{ method: "POST", body: JSON.stringify(message) }})
    .then((response) => response.json())
    .catch(() => ({{ error: "The study's server has stopped. Start it again to go on." }}))
    .then((view) => show(view)));
</script></html>"""


def server_for(sitting: Sitting, port: int = 0) -> tuple[ThreadingHTTPServer, str]:
    """A server that is ready to `serve_forever`, and its address, which no other page can guess."""
    check_range("port", port, 0, 65535)
    path, turn = f"/{secrets.token_urlsafe(12)}", threading.Lock()
    style, script = ((PAGE / f"study.{end}").read_text("utf-8") for end in ("css", "js"))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if self.path != path:
                return self.send_error(404)
            return self.send("text/html", HTML.format(style=style, script=script))

        def do_POST(self) -> None:
            if self.path != path:
                return self.send_error(404)
            try:
                length = max(0, min(int(self.headers.get("Content-Length", 0)), 1000))
                message = json.loads(self.rfile.read(length))
            except ValueError:
                return self.send_error(400)
            with turn:
                view = sitting.reply(message)
            return self.send("application/json", json.dumps(view))

        def send(self, kind: str, text: str) -> None:
            self.send_response(200)
            self.send_header("Content-Type", f"{kind}; charset=utf-8")
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    except OSError as error:
        raise InputError(f"port {port}: cannot listen on it ({error.strerror})") from error
    return server, f"http://127.0.0.1:{server.server_port}{path}"
