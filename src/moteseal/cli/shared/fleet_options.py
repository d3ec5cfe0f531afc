"""What the commands that work on a fleet share."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from moteseal.cli.shared import passphrases
from moteseal.cli.shared.printing import print_note

if TYPE_CHECKING:
    from moteseal.fleet import Fleet
    from moteseal.wire.identity import Identity

HERE = Path("fleet")
_NAMES_SHOWN = 5
_CRL_WARNING = timedelta(days=3)

Folder = Annotated[
    Path,
    typer.Option("--fleet", metavar="DIR", envvar="MOTESEAL_FLEET", help="The fleet's folder."),
]
Name = Annotated[str, typer.Argument(metavar="NODE")]
Days = Annotated[int, typer.Option(help="How long the certificate lasts.")]
SecretFile = Annotated[Path, typer.Option(metavar="FILE", help="A new file, which will be secret.")]
IdentityFormat = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="header|eeprom|hex",
        help="The identity as a C header, raw image or Intel HEX."
        " [default: by suffix: .h, .bin, .hex]",
    ),
]


def open_fleet(folder: Path, passphrase_file: Path | None = None) -> "Fleet":
    from moteseal.fleet import Fleet

    return Fleet(folder, passphrases.for_authority(passphrase_file))


def print_export(identity: "Identity", out: Path) -> None:
    from moteseal.wire.c_headers import build_settings

    print(f"Wrote generation {identity.generation} of {identity.name} to {out}. Flash it once.")
    if settings := build_settings(identity.suite):
        print_note(f"its firmware must be compiled with {' '.join(settings)}")
    if layout := identity.layout:
        channels = " ".join(map(str, layout.channels))
        print_note(f"its compact reports have layout {layout.number}: {channels}")


def some(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if names[_NAMES_SHOWN:] else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more


def remind_of_site(fleet: "Fleet") -> None:
    if fleet.aggregation.exported:
        print_note(
            "`moteseal up` follows by itself; for another station, run `moteseal fleet export-site`"
        )


def warn_of_stale_crl(fleet: "Fleet") -> None:
    end = fleet.crl().next_update_utc
    if end and end < datetime.now(UTC) + _CRL_WARNING:
        print_note(f"the CRL lasts only until {end:%Y-%m-%d}; run `moteseal fleet refresh-crl`")
