"""`moteseal gateway` as a process, and stations that are not what they seem."""

import hashlib
import json
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress

import aiocoap

from moteseal.wire.frames import Frame, Kind, LinkOutcome
from moteseal.wire.shipments import Shipment
from support.command import MOTESEAL
from support.stations import wait_until
from support.web import decode, encode


class GatewayProcess:
    """In front of a scripted mote that has only radio frames. It is killed at the end."""

    def __init__(self, mote, station, log, *options):
        self._mote, self._log = mote, log
        command = [MOTESEAL, "gateway", mote.path, "--coap-port=0", "--http-port=0"]
        with log.open("w") as errors:
            self.process = subprocess.Popen(
                [*command, "--station", station, *options], stdout=subprocess.PIPE, stderr=errors
            )
        with self.process.stdout as printed:
            self.url = printed.readline().decode().strip()
            printed.readline()  # or its second URL could meet a closed pipe
        assert self.url, log.read_text()

    def hear(self, *messages):
        self._mote.write(b"".join(Frame(Kind.RADIO, 0, 0xFFFF, m).encode() for m in messages))

    def await_log(self, words):
        wait_until(lambda: words in self._log.read_text())

    def __enter__(self):
        self._mote.answer(self._mote.next_frame(), outcome=LinkOutcome.UNKNOWN_KIND)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()


def unsigned_receipt(message):
    digest = hashlib.sha256(message).hexdigest()[:32]
    fields = {"version": 1, "digest": digest, "status": "stored", "reason": "", "orders": []}
    return json.dumps(fields).encode()


@contextmanager
def impostor(port, answer=lambda request: unsigned_receipt(request.payload)):
    """Answers each POST to this CoAP port. Gives the list of the messages that were shipped."""
    posted, stopping = [], threading.Event()

    def serve():
        while not stopping.is_set():
            with suppress(TimeoutError):
                datagram, client = listener.recvfrom(2048)
                request = decode(datagram)
                content = answer(request) if request.code == aiocoap.POST else b""
                reply = aiocoap.ACK, aiocoap.CHANGED, request.token, request.mid
                listener.sendto(encode(*reply, payload=content, content_format=50), client)
                if content:
                    posted.extend(item.message for item in Shipment.decode(request.payload).items)

    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", port))
        listener.settimeout(0.05)
        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield posted
        finally:
            stopping.set()
            thread.join()
