"""A web service that routes tickets while its store is being updated, by itself or by any other process.

python examples/service.py tickets.db 8000
curl localhost:8000/route -d '{"text": "my parcel is late"}'
curl localhost:8000/learn -d '{"id": "t1", "text": "my parcel is late", "labels": ["shipping"]}'
"""

import json
import sys
from dataclasses import asdict
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from ngstore import NgstoreError, Store
from ngstore.errors import InputError


def make_server(store: Store, port: int) -> ThreadingHTTPServer:
    """Its threads share one store. It has no access control, so it listens on this machine only."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            if "Origin" in self.headers:  # or any page open in a browser here could teach the store
                return self.reply(HTTPStatus.FORBIDDEN, {"error": "requests from web pages are refused"})
            try:
                ticket = dict(json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0)))))
                if self.path == "/route":
                    return self.reply(HTTPStatus.OK, asdict(store.classify([ticket])[0]))
                if self.path == "/learn":
                    return self.reply(HTTPStatus.OK, asdict(store.train([ticket], source="service")))
                return self.reply(HTTPStatus.NOT_FOUND, {"error": "POST to /route or /learn"})
            except (ValueError, TypeError, InputError) as error:
                return self.reply(HTTPStatus.BAD_REQUEST, {"error": str(error)})
            except NgstoreError as error:
                return self.reply(HTTPStatus.SERVICE_UNAVAILABLE, {"error": str(error)})

        def reply(self, status: HTTPStatus, body: object) -> None:
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    return ThreadingHTTPServer(("127.0.0.1", port), Handler)


if __name__ == "__main__":
    with Store(sys.argv[1]) as opened:
        make_server(opened, int(sys.argv[2])).serve_forever()
