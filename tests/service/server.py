"""The real server on loopback, inside the test's process and without a worker."""

import socket
import threading
from contextlib import contextmanager

from waitress import wasyncore

from labeling.api.server import server_on


@contextmanager
def serving():
    """Gives its host and port."""
    listener, stop = socket.create_server(("127.0.0.1", 0)), threading.Event()
    server = server_on(listener)

    def serve():
        while not stop.is_set():
            wasyncore.loop(0.05, map=server._map, count=1)

    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield listener.getsockname()
    finally:
        stop.set()
        thread.join()
        server.task_dispatcher.shutdown()
        wasyncore.close_all(server._map)
