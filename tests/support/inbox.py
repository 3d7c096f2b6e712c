"""A server on this computer that takes notifications."""

import contextlib
import http.server
import json
import threading

SECRET = "s3cr3t-t0ken"


@contextlib.contextmanager
def open_inbox():
    """Gives its URL, and the list of what has come."""
    messages = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["message"])
            self.send_response(200)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"json://127.0.0.1:{server.server_port}/{SECRET}", messages
        server.shutdown()
