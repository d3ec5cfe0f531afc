"""Takes one shipment at a time to the station, and believes only the station's receipt."""

import socket
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from moteseal.errors import InputError
from moteseal.gateway.carriers import Carrier, Chore
from moteseal.gateway.station_key import StationKey
from moteseal.support.plain_text import printable
from moteseal.support.trouble import Trouble
from moteseal.wire.receipts import Outcome, Route, Status
from moteseal.wire.shipments import MAX_NAME_SIZE, Shipment
from moteseal.wire.signed_receipts import Consignment, open_receipt

_SECONDS_A_MESSAGE = 0.01  # for a slow station to check it


class Courier:
    """For one event loop. `trouble` says why the last attempt failed."""

    def __init__(self, carrier: Carrier, key: StationKey, trouble: Trouble) -> None:
        self.carrier, self._key, self._trouble = carrier, key, trouble
        self._unanswered: tuple[Shipment, Consignment] | None = None

    async def deliver(
        self, shipment: Shipment, patience: float, meanwhile: Chore
    ) -> Sequence[Outcome] | None:
        """One attempt. Gives what became of each message, or None."""
        sent = replace(self._consign(shipment), wants_certificate=self._key.wants_certificate)
        patience += len(shipment.items) * _SECONDS_A_MESSAGE
        try:
            signed = open_receipt(await self.carrier.carry(sent, patience, meanwhile), sent)
            self._key.check(signed)
            receipt, self._unanswered = signed.receipt, None
            if receipt.status in (Status.BUSY, Status.REFUSED):
                self._trouble.note(receipt.reason)
                return None
            if len(receipt.outcomes) != len(shipment.items):
                raise InputError("the receipt does not account for each message")
        except TimeoutError:
            self._trouble.note("no receipt has come from the station")
        except Exception as error:  # whatever it is, the messages must not be given up
            self._trouble.note(error)
            self.carrier.look_again()
        else:
            self._trouble.clear()
            return receipt.outcomes
        return None

    def _consign(self, shipment: Shipment) -> Consignment:
        """The same messages go again exactly as before, so that a late receipt still counts."""
        earlier = self._unanswered
        if not (earlier and shipment.items and earlier[0].items == shipment.items):
            earlier = shipment, Consignment.fresh(Route.SHIPMENTS, shipment.encode())
        self._unanswered = earlier
        return earlier[1]


def usual_name(source: str, suffix: str) -> str:
    """Of the machine, and of the serial port. Many gateways may have both in common."""
    words = socket.gethostname().partition(".")[0][: MAX_NAME_SIZE // 2], Path(source).name
    host, port = (printable(word).encode() for word in words)
    size = MAX_NAME_SIZE - len(suffix) - 1
    room = max(size - len(host) - 1, 1)
    stem = (host + b":" + port[-room:])[:size].decode(errors="ignore").rstrip(":")
    return f"{stem}-{suffix}"
