"""A broker of the benchmark's own, on loopback."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from moteseal.errors import InputError
from moteseal.support import defaults
from moteseal.wire.broker import Broker


def find_mosquitto() -> str | None:
    return shutil.which("mosquitto", path=f"{os.environ.get('PATH', os.defpath)}:/usr/sbin")


@contextmanager
def running_mosquitto(program: str, folder: Path) -> Iterator[Broker]:
    with socket.create_server((defaults.HOST, 0)) as probe:
        host, port = probe.getsockname()
    settings = folder / "mosquitto.conf"
    settings.write_text(f"set_tcp_nodelay true\nlistener {port} {host}\nallow_anonymous true\n")
    with subprocess.Popen([program, "-c", settings], env={}, stderr=subprocess.DEVNULL) as process:
        try:
            while not _listens(host, port):
                if process.poll() is not None:
                    raise InputError(f"{program} ended with status {process.returncode}")
                time.sleep(0.01)
            yield Broker(host, port)
        finally:
            process.kill()


def _listens(host: str, port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0
