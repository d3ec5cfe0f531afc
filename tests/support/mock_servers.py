"""Loopback servers that say whatever a test tells them to."""

import socketserver
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import aiocoap


class _HttpHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.clients.add(self.client_address)
        reply = self.server.replies.get(urlsplit(self.path).path, 404)
        with suppress(ConnectionError):
            if callable(reply) and (reply := reply(self)) is None:
                self.close_connection = True
                return
            status, body = (reply, b"") if isinstance(reply, int) else (200, reply)
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


class _CoapHandler(socketserver.BaseRequestHandler):
    def handle(self):
        request = aiocoap.Message.decode(self.request[0])
        if not request.code.is_request():
            return
        server = self.server

        def send(kind, message_id, payload=b"", code=aiocoap.CONTENT, **options):
            reply = aiocoap.Message(code=code, payload=payload, **options)
            reply.mtype, reply.mid, reply.token = kind, message_id, request.token
            server.socket.sendto(reply.encode(), self.client_address)

        server.requests.append(request)
        if request.opt.observe == 0:
            server.notify = lambda number, payload: send(
                aiocoap.NON, number, payload, observe=number
            )
        if (reply := server.answer(request)) is not None:
            send(aiocoap.ACK, request.mid, **reply)


@contextmanager
def _serving(server, scheme):
    server.url = f"{scheme}://127.0.0.1:{server.server_address[1]}"
    server.requests = []
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    with server:
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


def http_server(replies):
    """`replies` maps a path to a body, a status, or a function of the handler that gives either.

    A function that gives None has written its own reply.
    """
    server = ThreadingHTTPServer(("127.0.0.1", 0), _HttpHandler)
    server.replies, server.clients = replies, set()
    return _serving(server, "http")


def coap_server(answer):
    """`answer(request)` gives a reply's fields or None. `.notify(n, payload)` tells an observer."""
    server = socketserver.UDPServer(("127.0.0.1", 0), _CoapHandler)
    server.answer = answer
    return _serving(server, "coap")
