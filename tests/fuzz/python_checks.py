"""What must hold of each Python parser, whatever it is given.

None may raise anything but a MotesealError of one line. Where C or cbor2 reads the same format,
the two must agree.
"""

import binascii
import copy
import zlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import cbor2

from fuzz.seeds import python as examples
from moteseal.aggregate.channels import slot_size
from moteseal.boards.stored import stored_key, stored_name
from moteseal.certificates import parse_certificate
from moteseal.command import wire
from moteseal.errors import InputError, MotesealError
from moteseal.keys import SUITES, PublicKey, pem
from moteseal.keys.pairing import PAIRINGS
from moteseal.keys.structures import read_public_key, read_secret_key
from moteseal.mesh import outcomes
from moteseal.mesh import wire as mesh_wire
from moteseal.mesh.gateway import Reassembly
from moteseal.mesh.records import NodeRecord
from moteseal.mesh.shelf import Shelf
from moteseal.mesh.statements import open_statement
from moteseal.native import curve_function, ffi, lib
from moteseal.report import Batch, Report, Sign1, cbor, parse_payload, split_decimal
from moteseal.report.bundle import Bundle, is_bundle
from moteseal.report.layout import parse_layout
from moteseal.wire.frames import MAX_PAYLOAD_SIZE, Frame, FrameReader
from moteseal.wire.receipts import Receipt, Route
from moteseal.wire.signed_receipts import Consignment, open_receipt
from support.commands import NETWORK_ID
from support.goldens import golden_bytes
from support.mesh_runs import CHANNELS
from support.verifying import verify_frame


def _is_plain(item):
    if isinstance(item, dict):
        return all(map(_is_plain, [*item, *item.values()]))
    if isinstance(item, list):
        return all(map(_is_plain, item))
    return not isinstance(item, cbor.Tagged | cbor.Opaque)


def cbor_item(data):
    item = cbor.decode(data, "item")
    assert not _is_plain(item) or cbor2.loads(data) == item


def envelope(data):
    message = Sign1.parse(data)
    message.verify(examples.KEY.public_key)
    assert message.signed in {Sign1.parse(report).signed for report in examples.envelope()}


def payload(data):
    report = parse_payload(data)
    assert 0 <= report.counter < 2**48
    assert report.nonce is None or 1 <= len(report.nonce) <= lib.MOTESEAL_NONCE_MAX
    for reading in report.readings if isinstance(report, Report) else ():
        split_decimal(reading.value)


def _relayed(message):
    """What a node makes of it, as the start of a bundle."""
    room, size = ffi.new("uint8_t[]", len(message)), ffi.new("size_t *")
    refused = lib.moteseal_bundle_add_bn158(room, size, len(room), message, len(message), ffi.NULL)
    return None if refused else bytes(room)[: size[0]]


def bundle(data):
    relayed = _relayed(data)
    try:
        parsed = Bundle.parse(data)
    except InputError:
        assert not (relayed and is_bundle(data))  # a node does not read a report's whole header
        raise
    example = Bundle.parse(examples.bundle()[0])  # whose signature is known to be a point
    if relayed or (parsed.suite, parsed.signature) == (example.suite, example.signature):
        assert relayed == parsed.encode()
    parsed.envelopes()


def layout(data):
    assert parse_layout(data).extension().value == data


def command(data):
    with suppress(MotesealError):
        wire.open_report(data, examples.STATION_KEY)
        assert data in examples.command()
    with suppress(MotesealError):
        wire.parse(data, "secp160r1")
    shelf = Shelf()
    for frame in filter(None, wire.frames_of(data)):
        shelf.take(frame)
    shelf.reply_to(data)
    verify_frame(data, NETWORK_ID, examples.network().table)
    assert data in examples.command()


def mesh(data):
    """The station gives no reading but those that the nodes sealed."""
    run, _ = examples.mesh_run()
    message, records = (
        mesh_wire.parse(data),
        defaultdict(NodeRecord, copy.deepcopy(run.base.records)),
    )
    for record in records.values():
        record.stored, record.settled = {}, 0
    if isinstance(message, mesh_wire.Piece):
        Reassembly().add(message)
    elif not isinstance(message, mesh_wire.Notice | mesh_wire.Outcomes):
        findings = run.base.station.receive(message, records, run.base.now)
        assert all(reading in run.base.readings for reading in findings.readings)
        assert all(mesh_wire.route_of(reply)[-1] == message.address for reply in findings.replies)


def batch(data):
    parsed = Batch.parse(data)
    for round_, _ in parsed.samples(slot_size(CHANNELS)):
        parsed.time_of(round_)


def outcome(data):
    """Nothing is authentic but what the nodes tagged, and the station signed."""
    golden = golden_bytes("outcomes_1.json")
    with suppress(InputError):
        question = outcomes.parse_question(data)
        assert outcomes.parse_question(question.encode()) == question
    with suppress(InputError):
        assert outcomes.SignedOutcome.parse(data).command in data
    with suppress(MotesealError):
        ca = parse_certificate(golden["ca"])
        told = open_statement(data, golden["inquiry"], ca)
        assert told == open_statement(golden["statement"], golden["inquiry"], ca)
    keys = {address: golden[f"key {address}"] for address in (1, 2, 3)}
    message = mesh_wire.parse(data)
    if isinstance(message, mesh_wire.Outcomes) and outcomes.is_authentic(message, keys):
        true = (mesh_wire.parse(golden[name]) for name in ("signed", "merged"))
        assert (message.command, {*message.entries}) in [(m.command, {*m.entries}) for m in true]


def point(data):
    suite, encoded = SUITES[data[0] % len(SUITES)], data[1:]
    if suite.scheme == "zss":  # its keys are as BLS's, so try the other group
        group = PAIRINGS[suite.curve].signatures
        with suppress(ValueError):
            assert group.encode(group.decode(encoded)) == encoded
        return
    try:
        key = PublicKey.decode(suite.curve, encoded, suite.scheme)
    except InputError:
        key = None
    if key:
        assert PublicKey.decode(suite.curve, key.point, suite.scheme) == key
    if not suite.uses_pairing and len(encoded) == suite.public_size:
        verify = curve_function(suite.curve, f"{suite.scheme}_verify")
        status = verify(bytes(suite.signature_size), encoded, b"", 0, ffi.NULL)
        assert (status == lib.MOTESEAL_BAD_KEY) == (key is None)


def key_file(data):
    for block in pem.blocks(data):
        block.der()
    for key in (read_public_key(data), read_secret_key(data)):
        assert key is None or key.suite in SUITES


def identity(data):
    """An odd first byte mends the checksum."""
    image = data[1:113].ljust(112, b"\xff")
    if data[0] % 2:
        image = image[:108] + zlib.crc32(image[:108]).to_bytes(4)
    storage = Path("storage")
    storage.write_bytes(image)
    stored_name(storage)
    stored_key(storage)
    assert image[8] == 1
    assert image[108:] == zlib.crc32(image[:108]).to_bytes(4)


def receipt(data):
    with suppress(InputError):
        answer = Receipt.decode(data)
        assert Receipt.decode(answer.encode()) == answer
    with suppress(MotesealError):
        assert open_receipt(data, Consignment(Route.REPORTS, b"")).receipt == Receipt.decode(data)


def _heard_by_a_node(line):
    receiver, frame = ffi.new("moteseal_link_receiver *"), ffi.new("moteseal_link_frame *")
    room = ffi.new("uint8_t[]", len(line))
    for byte in line:
        if lib.moteseal_link_receive(receiver, byte, room, len(room), frame):
            content = bytes(room)[: frame.size]
            yield Frame(frame.kind, frame.sequence, frame.peer, content, frame.version)


def link(data):
    """The bytes as they are, and then under a true checksum."""
    cut, body = data[0], data[1:MAX_PAYLOAD_SIZE]
    checked = body + (binascii.crc_hqx(body, 0xFFFF) ^ 0xFFFF).to_bytes(2)
    line = body + b"\xc0" + checked.replace(b"\xdb", b"\xdb\xdd").replace(b"\xc0", b"\xdb\xdc")
    line += b"\xc0"
    reader = FrameReader()
    frames = [*reader.feed(line[:cut]), *reader.feed(line[cut:])]
    assert frames == list(_heard_by_a_node(line))
    assert frames or len(body) < 5


CHECKS = tuple(globals()[kind.__name__] for kind in examples.KINDS)


def check(data):
    if len(data) >= 2 and data[0] < len(CHECKS):
        try:
            CHECKS[data[0]](data[1:])
        except MotesealError as error:
            assert len(str(error).splitlines()) == 1  # noqa: PT017
