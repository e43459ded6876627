"""A web service on one prepared graph: GET /?source=17 gives that vertex's summary as JSON.

python examples/service.py GRAPH [--profile FILE] [--port N]

Each request has a thread of its own, and the graph answers those that wait in batches.
"""

import argparse
import json
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import eegraph_tune


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        try:
            status, body = HTTPStatus.OK, self.summary()
        except (eegraph_tune.InputError, ValueError) as error:
            status, body = HTTPStatus.BAD_REQUEST, {"error": str(error)}
        except eegraph_tune.Overloaded as error:
            status, body = HTTPStatus.SERVICE_UNAVAILABLE, {"error": str(error)}
        except eegraph_tune.CutOff as error:
            status, body = HTTPStatus.GATEWAY_TIMEOUT, {"error": str(error)}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def summary(self):
        graph, source = (
            self.server.graph,
            parse_qs(urlsplit(self.path).query).get("source", [""])[0],
        )
        source = int(source) if graph.ids.dtype.kind in "iu" else source
        result = graph.query_many([source], summary=True, timeout=self.server.seconds)
        return result.to_arrow().to_pylist()[0]

    def log_request(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph")
    parser.add_argument("--algorithm", default="bfs")
    parser.add_argument("--profile", help="from `recommend --summary --rate R`")
    parser.add_argument("--port", type=int, default=8000, help="0 takes any that is free")
    parser.add_argument("--timeout", type=float, default=10, help="of a request, in seconds")
    options = parser.parse_args()
    with (
        eegraph_tune.prepare(
            options.graph, options.algorithm, profile=options.profile, summary=True
        ) as graph,
        Server(("127.0.0.1", options.port), Handler) as server,
        suppress(KeyboardInterrupt),
    ):
        server.graph, server.seconds = graph, options.timeout
        print(f"Serving on http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
