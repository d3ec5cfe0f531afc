"""Takes a door's messages to the desk, and signs the receipts."""

from concurrent.futures import Future

from moteseal.mesh.site import Site
from moteseal.station.desk import Desk
from moteseal.station.metrics import Door
from moteseal.wire.receipts import Receipt
from moteseal.wire.signed_receipts import Consignment, ReceiptSigner


class Notary(ReceiptSigner):
    """The key comes from the site, so it is the same for every worker and at any address."""

    def __init__(self, desk: Desk, site: Site) -> None:
        super().__init__(site.receipt_key(), site.certificate)
        self._desk = desk

    def submit(self, door: Door, sent: Consignment) -> Future[Receipt]:
        return self._desk.submit(door, sent.route, sent.message, sent.received)
