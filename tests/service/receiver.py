"""A webhook receiver on loopback, and a network in which nothing else can be reached."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_network

import pytest

HOST = "receiver.test"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.got.append(self)
        self.server.reply(self)

    def send(self, status, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass


class Receiver(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://{HOST}:{self.server_port}/hook?key=1"
        self.got, self.lookups, self.connections = [], [], []
        self.reply = lambda request: request.send(204)
        self.released = threading.Event()

    def server_bind(self):
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def handle_error(self, request, client_address):
        """Senders hang up on purpose."""

    @property
    def messages(self):
        return [json.loads(request.body) for request in self.got]

    def look_up(self, host, port, **options):
        self.lookups.append(host)
        if host == "unknown.test":
            raise socket.gaierror
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", port))]


@pytest.fixture(name="receiver")
def receiver_fixture(monkeypatch, settings):
    """Every name leads to it, and the operator has allowed its address."""
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.1/32")]
    connect = socket.socket.connect
    with Receiver() as server:

        def connect_to_it_alone(line, address):
            server.connections.append(address)
            assert address == ("127.0.0.1", server.server_port)
            connect(line, address)

        monkeypatch.setattr(socket, "getaddrinfo", server.look_up)
        monkeypatch.setattr(socket.socket, "connect", connect_to_it_alone)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.released.set()
        join_senders()
        server.shutdown()


def join_senders():
    for thread in threading.enumerate():
        if thread.name == "webhook":
            thread.join()
