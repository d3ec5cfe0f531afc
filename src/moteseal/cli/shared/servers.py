"""What the commands that run until they are interrupted have in common."""

import logging
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from moteseal.errors import InputError
from moteseal.support.log_lines import JsonLines, TextLines

LOG_VARIABLE = "MOTESEAL_LOG"

Host = Annotated[str, Option(help="The address to listen on.")]
Port = Annotated[int, Option(metavar="PORT", min=0, max=65535, help="0 takes any free port.")]
RequestRate = Annotated[
    int,
    Option(metavar="COUNT", help="Requests a second from each address. 0 turns its quota off."),
]
MqttPasswordFile = Annotated[
    Path | None,
    Option(metavar="FILE", help="The broker's password. [default: $MOTESEAL_MQTT_PASSWORD]"),
]
MqttCa = Annotated[
    Path | None, Option(metavar="FILE", help="For mqtts://, if the system does not know its CA.")
]


@contextmanager
def until_interrupted() -> Iterator[None]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield


def show_log(*, as_json: bool = False) -> None:
    form = os.environ.get(LOG_VARIABLE) or "text"
    if form not in ("text", "json"):
        raise InputError(f"{LOG_VARIABLE} must be text or json")
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines() if as_json or form == "json" else TextLines())
    logging.basicConfig(handlers=[handler])
    logging.getLogger("coap").setLevel(logging.CRITICAL)  # we say ourselves what has failed
