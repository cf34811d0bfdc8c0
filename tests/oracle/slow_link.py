"""An ssh ProxyCommand to a port on loopback, with a delay each way.

slow_link.py PORT SECONDS FOLDER. It is down while FOLDER/cut exists.
It adds a byte to FOLDER/traffic for each that it carries.
"""

import os
import queue
import socket
import sys
import threading
import time
from pathlib import Path

port, delay, folder = int(sys.argv[1]), float(sys.argv[2]), Path(sys.argv[3])


def carry(read, write):
    waiting = queue.Queue()

    def deliver():
        while True:
            due, data = waiting.get()
            time.sleep(max(0, due - time.monotonic()))
            if not data:
                os._exit(0)
            write(data)

    threading.Thread(target=deliver, daemon=True).start()
    with open(folder / "traffic", "ab", buffering=0) as traffic:
        while data := read(1 << 16):
            traffic.write(bytes(len(data)))
            waiting.put((time.monotonic() + delay, data))
    waiting.put((0, b""))


def to_ssh(data):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


if not (folder / "cut").exists():
    server = socket.create_connection(("127.0.0.1", port))
    server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for ends in ((lambda size: os.read(0, size), server.sendall), (server.recv, to_ssh)):
        threading.Thread(target=carry, args=ends, daemon=True).start()
while not (folder / "cut").exists():
    time.sleep(0.02)
os._exit(1)
