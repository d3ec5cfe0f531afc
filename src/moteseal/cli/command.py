"""`moteseal command`: signs commands, sends them, and checks what nodes report."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from moteseal.cli.shared import passphrases
from moteseal.cli.shared.fleet_options import HERE, Folder, open_fleet
from moteseal.cli.shared.passphrases import AuthorityPassphraseFile, KeyPassphraseFile
from moteseal.cli.shared.printing import AsJson, print_note
from moteseal.cli.shared.sending import FrameFile, Timeout, To, check_route, save_frame
from moteseal.cli.shared.suite_options import Insecure
from moteseal.errors import InputError, NotAuthenticError, naming
from moteseal.support import defaults
from moteseal.support.files import read_file

if TYPE_CHECKING:
    from moteseal.fleet import Fleet

app = typer.Typer(help="Send signed commands to nodes, and check their failure reports.")


Ca = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        envvar="MOTESEAL_CA",
        help="The authority's certificate, if no key file has it.",
    ),
]
Keys = Annotated[
    str | None,
    typer.Option(
        metavar="URL|DIR",
        envvar="MOTESEAL_KEYS",
        help="A key server, exported certificates or the fleet. With it, only proof is success.",
    ),
]
SensorNode = Annotated[
    bool,
    typer.Option("--sensor-node", help="The peer is in no mesh. Take its unauthenticated word."),
]
Patience = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS", help="To wait for all answers. [default: 60, more for a long payload]"
    ),
]


@app.command()
def send(
    context: typer.Context,
    key: Annotated[Path, typer.Option(metavar="FILE", help="From `moteseal user issue`.")],
    payload: Annotated[
        str | None,
        typer.Argument(metavar="[PAYLOAD]", help="Text, sent as UTF-8. Anyone can read it."),
    ] = None,
    to: To = None,
    out: FrameFile = None,
    in_hex: Annotated[bool, typer.Option("--hex", help="PAYLOAD is hexadecimal.")] = False,
    file: Annotated[
        Path | None, typer.Option("--file", metavar="FILE", help="Send its bytes, up to 64 KB.")
    ] = None,
    node: Annotated[str | None, typer.Option(metavar="NAME", help="Only for this node.")] = None,
    cluster: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Only for this cluster.")
    ] = None,
    right: Annotated[
        str | None, typer.Option(metavar="R", help="The right that it needs, by name or number.")
    ] = None,
    expires_in: Annotated[
        int, typer.Option(metavar="SECONDS", min=1, help="How long nodes may obey it.")
    ] = defaults.COMMAND_SECONDS,
    state: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", envvar="MOTESEAL_COMMAND_STATE", help="Where counters are kept."
        ),
    ] = None,
    ca: Ca = None,
    keys: Keys = None,
    sensor_node: SensorNode = False,
    timeout: Patience = None,
    insecure: Insecure = False,
    as_json: AsJson = False,
    key_passphrase_file: KeyPassphraseFile = None,
) -> None:
    """Sign a command, and send or save it. The exit status is 0 if every target acted."""
    from moteseal.cli.shared.dispatch import Dispatch
    from moteseal.command import wire
    from moteseal.command.key_file import load_user_key
    from moteseal.command.signing import sign_command

    if node is not None and cluster is not None:
        raise InputError("give --node or --cluster, not both")
    wire.check_payload(content := _content(payload, file, in_hex=in_hex))
    check_route(to, out, defaults.TIMEOUT_SECONDS if timeout is None else timeout, required=True)
    target = None if cluster is None else wire.Target.cluster(cluster)
    user = load_user_key(key, passphrases.for_key(key_passphrase_file))
    authority, insists = ca or user.authority, as_json or _gives_keys(context)
    with Dispatch(
        to,
        authority,
        keys,
        timeout,
        insists=insists,
        is_sensor_node=sensor_node,
        insecure=insecure,
        as_json=as_json,
        has_mesh=user.has_mesh,
    ) as dispatch:
        if node is not None:
            known = user.nodes.get(node)
            target = wire.Target.node(dispatch.address_of(node) if known is None else known)
        frame = sign_command(
            user, content, lifetime=expires_in, state=state, target=target, right=right
        )
        if out is not None:
            dispatch.say(save_frame(frame, out))
        dispatch.send(frame, node or (None if target else user.scope_name))


@app.command()
def forward(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A command or revocation saved with --out.")],
    to: Annotated[str, typer.Option(metavar="URL", help="A node's or gateway's coap:// URL.")],
    ca: Ca = None,
    keys: Keys = None,
    sensor_node: SensorNode = False,
    timeout: Patience = None,
    insecure: Insecure = False,
    as_json: AsJson = False,
) -> None:
    """Send a saved frame. It needs no key."""
    from moteseal.cli.shared.dispatch import Dispatch
    from moteseal.command import wire

    check_route(to, None, defaults.TIMEOUT_SECONDS if timeout is None else timeout)
    frame = read_file(file, wire.MESSAGE_MAX)
    with naming(file):
        wire.parse(frame)
    insists = as_json or _gives_keys(context)
    with Dispatch(
        to,
        ca,
        keys,
        timeout,
        insists=insists,
        is_sensor_node=sensor_node,
        insecure=insecure,
        as_json=as_json,
    ) as dispatch:
        dispatch.send(frame)


@app.command()
def failures(
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help="A report's frame in each.")
    ] = None,
    source: Annotated[
        str | None, typer.Option("--from", metavar="URL", help="A node's or gateway's coap:// URL.")
    ] = None,
    timeout: Timeout = defaults.TIMEOUT_SECONDS,
    folder: Folder = HERE,
    passphrase_file: AuthorityPassphraseFile = None,
) -> None:
    """Check and print nodes' failure reports. The exit status is 1 if any is not authentic."""
    from moteseal.command import wire
    from moteseal.gateway.sending import fetch_failure_reports

    if bool(files) == bool(source):
        raise InputError("give either files or --from URL")
    check_route(source, None, timeout)
    with open_fleet(folder, passphrase_file) as fleet:
        if source:
            frames = fetch_failure_reports(source, timeout=timeout)
        else:
            frames = [read_file(file, wire.FRAME_MAX) for file in files or ()]
        refusals = [cause for frame in frames if (cause := _show_report(fleet, frame))]
    if refusals:
        raise NotAuthenticError(f"refused {len(refusals)} of {len(frames)}; first, {refusals[0]}")
    if not frames:
        print_note("no failure reports came, but a gateway or a jammer can withhold them")


def _gives_keys(context: typer.Context) -> bool:
    """As an option, and not through its variable."""
    source = context.get_parameter_source("keys")
    return source is not None and source.name == "COMMANDLINE"


def _content(payload: str | None, file: Path | None, *, in_hex: bool) -> bytes:
    from moteseal.command.wire import PAYLOAD_MAX

    if file is not None and payload is None and not in_hex:
        return read_file(file, PAYLOAD_MAX)
    if file is not None or payload is None:
        raise InputError("give either PAYLOAD, perhaps with --hex, or --file")
    try:
        return bytes.fromhex(payload) if in_hex else payload.encode()
    except ValueError:
        form = "pairs of hexadecimal digits" if in_hex else "text; give other bytes with --hex"
        raise InputError(f"the payload is not {form}") from None


def _show_report(fleet: "Fleet", frame: bytes) -> str | None:
    """Returns the cause of a refusal, so that junk cannot hide the reports after it."""
    from moteseal.command import wire

    try:
        wire.report_address(frame)
    except InputError as error:
        return str(error)
    try:
        checked = fleet.network.check_report(frame)
    except NotAuthenticError as error:
        return str(error)
    report = checked.report
    print(
        f"{checked.node}, report {report.counter}{' (seen before)' if checked.replayed else ''}:"
        f" failures {report.failures}, disagreements {report.disagreements},"
        f" last under the address {report.suspect}"
        + (f" of {checked.suspect}" if checked.suspect else "")
    )
    return None
