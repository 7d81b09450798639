"""A DICOMweb server that answers as a test tells it to, on loopback."""

import json
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

STORED = {"00081199": {"vr": "SQ", "Value": [{}]}}


def dicom_json(value, status=200):
    return status, {"Content-Type": "application/dicom+json"}, json.dumps(value).encode()


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.headers, body))
        ending = self.path.partition("?")[0].rpartition("/")[2]
        status, headers, content = self.server.answers.get((self.command, ending), (405, {}, b""))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_OPTIONS = answer  # noqa: N815

    def log_message(self, *_):
        pass


@contextmanager
def web_pacs(certificate=None):
    """Set `answers[method, last part of the path]`; `requests` holds what it was sent."""
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.requests = []
        server.answers = {("POST", "studies"): dicom_json(STORED)}
        url = f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}/rs"
        server.connection = {"name": "Web", "protocol": "dicomweb", "url": url, "may_query": True}
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
