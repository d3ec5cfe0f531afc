"""Where a signed frame goes: to a node, to a file, or to both."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from moteseal.errors import InputError, NotAuthenticError
from moteseal.support import files

if TYPE_CHECKING:
    from moteseal.wire.verdicts import Verdict

To = Annotated[str | None, typer.Option(metavar="URL", help="A node's or gateway's coap:// URL.")]
FrameFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Save the frame, for `command forward`.")
]
Timeout = Annotated[float, typer.Option(metavar="SECONDS", help="To wait for an answer.")]

_CAVEAT = "This answer is not authenticated: a gateway could give any."


def check_route(
    url: str | None, out: Path | None, timeout: float, *, required: bool = False
) -> None:
    """Finds mistakes before anything is signed."""
    from moteseal.support.transport import check_url

    if required and url is None and out is None:
        raise InputError("give --to URL, --out FILE or both")
    if url is not None:
        check_url(url, ("coap",))
    if out is not None:
        files.check_absent(out)
    if not 0 < timeout < math.inf:
        raise InputError("the timeout must be a number of seconds above 0")


def pass_on(frame: bytes, url: str | None, out: Path | None, timeout: float) -> None:
    from moteseal.gateway.sending import send_frame

    if out is not None:
        print(save_frame(frame, out))
    if url is not None:
        print(judge(frame, send_frame(url, frame, timeout=timeout)))


def save_frame(frame: bytes, out: Path) -> str:
    """Gives a line that says so."""
    # Whoever holds an unsent command chooses when it takes effect.
    with files.new_files({out: files.SECRET_MODE}) as drafts:
        drafts[out].write_bytes(frame)
    return f"Wrote the {'revocation' if is_revocation(frame) else 'command'} to {out}."


def is_revocation(frame: bytes) -> bool:
    from moteseal.command import wire

    return isinstance(wire.parse(frame), wire.Revocation)


def judge(frame: bytes, verdict: "Verdict") -> str:
    """Gives a line for a verdict that is good news, and raises for any other."""
    from moteseal.wire.verdicts import Verdict

    revocation = is_revocation(frame)
    if verdict is Verdict.FLOODED:
        return f"It was handed over to the sink, which floods it through the mesh. {_CAVEAT}"
    if revocation and verdict is Verdict.REPLAYED:
        return f"The node already has this revocation or a later one. {_CAVEAT}"
    if verdict.accepted:
        return f"The node {'took the revocation' if revocation else verdict.text}. {_CAVEAT}"
    if verdict is Verdict.REPLAYED:
        hint = "If the command is new, check this computer's clock."
        raise NotAuthenticError(f"the node {verdict.text}. {_CAVEAT} {hint}")
    if verdict is Verdict.QUEUED:
        raise InputError(f"the node {verdict.text}. {_CAVEAT}")
    raise NotAuthenticError(f"the node {verdict.text}. {_CAVEAT}")
