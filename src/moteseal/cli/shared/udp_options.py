"""The options that make `moteseal node` a mote or the sink of a mesh on UDP."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from moteseal.cli.shared.fleet_options import open_fleet
from moteseal.cli.shared.servers import until_interrupted
from moteseal.errors import InputError

if TYPE_CHECKING:
    from moteseal.gateway import Addresses
    from moteseal.tables.readings import Sample

Udp = Annotated[
    str | None, Option(metavar="ADDRESS", help="Join a mesh on UDP, listening on, say, [::1]:7000.")
]
Parent = Annotated[
    str | None, Option(metavar="ADDRESS", help="The --udp of the node to send through.")
]
Interface = Annotated[
    str | None, Option(metavar="NAME", help="Find the mesh's neighbours on this interface.")
]
Sink = Annotated[
    bool, Option("--sink", help="Be the mesh's sink, and print the serial port for its gateway.")
]
Signed = Annotated[
    bool, Option("--signed", help="In a mesh, sign the samples and serve them, and seal none.")
]


@dataclass(frozen=True)
class UdpOptions:
    udp: str | None
    parent: str | None
    interface: str | None
    sink: bool
    signed: bool

    def check(self, *, is_plain: bool, serves: bool, has_rows: bool) -> None:
        """`is_plain` says that no option of the sensor node alone was given."""
        if self.udp is None:
            if self.parent or self.interface or self.sink or self.signed:
                raise InputError("--parent, --interface, --sink and --signed need --udp")
        elif not is_plain:
            raise InputError("--udp goes with none of --board, --compact, --coupons and --no-clock")
        elif self.sink and (self.parent or self.signed or has_rows):
            raise InputError("a sink takes none of --parent, --signed and --readings")
        elif serves and not self.signed:
            raise InputError("a node that signs no samples serves none; see --signed")
        elif not (self.sink or self.parent or self.interface):
            raise InputError("a mote finds its mesh by --parent or --interface; give one")

    def run(
        self,
        storage: Path,
        fleet: tuple[Path | None, Path | None],
        web: "tuple[Addresses, float | None]",
        rows: "Iterable[Sample] | None",
    ) -> None:
        """`fleet` is its folder and passphrase file, and `web` has the interval between nonces."""
        from moteseal.boards.udp_node import MoteSetup, UdpLink, UdpNode
        from moteseal.cli.shared.mesh_feeding import samples_in_lines, samples_in_rows, serve

        link = UdpLink(self.udp or "", self.interface, self.parent)
        if self.sink:
            with until_interrupted(), UdpNode(storage, link, None) as sink:
                print(sink.address, sink.serial_path, sep="\n", flush=True)
                serve(sink)
            return
        folder, passphrase_file = fleet
        if folder is None:
            raise InputError("a mote needs --fleet, for the station's key and its channels")
        with open_fleet(folder, passphrase_file) as opened:
            setup = MoteSetup.of(opened, storage)
        serving = web if self.signed else ()
        with until_interrupted(), UdpNode(storage, link, setup, *serving) as mote:
            urls = (mote.web.coap_url, mote.web.http_url) if mote.web else ()
            print(mote.address, *urls, sep="\n", flush=True)
            if rows is None:
                serve(mote, samples_in_lines(sys.stdin.fileno()), is_live=True)
            else:
                serve(mote, samples_in_rows(rows))
