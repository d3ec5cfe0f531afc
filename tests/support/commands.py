"""Nodes that take commands, and frames for them built from docs/formats/commands.md alone."""

import hmac
import struct
import zlib
from collections import Counter

from moteseal.native import ffi, lib
from support.ibs_model import Network, encode, sha256
from support.motes import Mote, Storage, check

NETWORK_ID = b"greenhouse"
NEVER = 0xFFFFFFFF
LATER = 2_000_000_000
STRANGER = 999
ALL = 0xFFFF


def link_key(*addresses):
    """A pair's key, or with one address that node's key with the station."""
    return sha256(repr(sorted(addresses)).encode())[:16]


def _checked(body):
    return body + zlib.crc32(body).to_bytes(4)


def provisioning(address, neighbours, network_id=NETWORK_ID, cluster=None):
    body = bytes([len(neighbours)]) + network_id + address.to_bytes(2) + link_key(address)
    body += b"".join(other.to_bytes(2) + link_key(address, other) for other in neighbours)
    if cluster is None:
        return _checked(b"\1" + body)
    no_briefing = _checked(network_id + b"\0\1" + bytes(120))
    return _checked(b"\3" + body + cluster.to_bytes(2)) + no_briefing


def mark(frame):
    return frame[7:11] + frame[1:3]


def beacon(sequence, crowded=False, trail=()):
    return struct.pack(">BIB", 0x13, sequence, crowded) + b"".join(map(mark, trail))


def chain(payload):
    """The hash that a signed frame announces, and the chunks."""
    following, chunks = b"", []
    for index in reversed(range((len(payload) + 63) // 64)):
        head = struct.pack(">BH", 0x23, index if chunks else index + 0x8000)
        chunks.insert(0, head + payload[64 * index :][:64] + following)
        following = sha256(chunks[0])[:16]
    return following, chunks


def want(chunk, of_list=False):
    return bytes([0x24, 0x80 if of_list else chunk[1] & 0x7F, chunk[2]]) + sha256(chunk)[:8]


def bitmap_runs(signers):
    """A long list of two literal runs, for signers up to 2,031."""
    bitmap = sum(1 << signer for signer in signers).to_bytes(254, "little")
    return b"\xff" + bitmap[:128] + b"\xfd" + bitmap[128:]


def answer(frame, outcome=0, result=0, to_group=False):
    return frame[1:3] + frame[7:11] + sha256(frame)[:8] + bytes([outcome, result, to_group])


def attestation(author, receivers, command, hint=b""):
    """A voucher, or without a hint an endorsement."""
    head = bytes([0x14 if hint else 0x16]) + author.to_bytes(2) + sha256(command)[:8] + hint
    subject = sha256(head, command if hint else b"")
    return head + b"".join(
        to.to_bytes(2) + hmac.digest(link_key(author, to), subject + to.to_bytes(2), "sha256")[:8]
        for to in receivers
    )


def _terms(to=ALL, verb=0, lifetime=0xFFFF, rights=0xFFFF, scope=ALL, long=False):
    """What an addressed command has before R, and after it."""
    flags = verb + 0x40 * long
    if isinstance(to, tuple):
        to, flags = to[1], flags + 0x10
    if isinstance(scope, tuple):
        scope, flags = scope[1], flags + 0x20
    return struct.pack(">HH", lifetime, to), struct.pack(">BHH", flags, rights, scope)


class Fleet:
    def __init__(self, curve="p256", master_secret=0xC0FFEE):
        self.curve = curve
        self.network = Network(curve, master_secret)
        self.signature_size = 16 + len(self.network.scalar(0))
        self.table = ffi.new("uint8_t[]", 1024)
        make_table = getattr(lib, f"moteseal_{curve}_make_table")
        check(make_table(self.table, 1024, encode(self.network.master_public), 4, 1))

    def unsigned(self, kind, signer, key_expiry, counter, expiry):
        user = self.network.issue(NETWORK_ID + struct.pack(">HI", signer, key_expiry))
        head = struct.pack(">BHIII", kind, signer, key_expiry, counter, expiry)
        return user, head + user.signer[16:]

    def command(self, counter=1, payload=b"open", signer=1, key_expiry=LATER, expiry=NEVER):
        user, head = self.unsigned(0x11, signer, key_expiry, counter, expiry)
        return head + payload + self.network.sign(user, head + payload)

    def addressed(self, counter=1, payload=b"open", signer=1, key_expiry=LATER, **terms):
        """A `to` or a `scope` of ("cluster", n) is a cluster. With `claims`, the frame states other
        terms than the key has."""
        claims = terms | terms.pop("claims", {})
        limits = _terms(**terms)[1][:5]
        change = bytes([limits[0] & 0x20, *(byte ^ 0xFF for byte in limits[1:])])
        network = NETWORK_ID[:5] + bytes(a ^ b for a, b in zip(NETWORK_ID[5:], change, strict=True))
        user = self.network.issue(network + struct.pack(">HI", signer, key_expiry))
        before, after = _terms(**claims)
        message = struct.pack(">BHII", 0x21, signer, key_expiry, counter) + before
        message += user.signer[16:] + after + payload
        return message + self.network.sign(user, message)

    def long_command(self, payload, counter=1, **terms):
        first, chunks = chain(payload)
        return self.addressed(counter, first, long=True, **terms), chunks

    def long_revocation(self, sequence, runs, horizon=0):
        first, chunks = chain(runs.ljust(256, b"\0"))
        return self.revocation(sequence, first, horizon, kind=0x22), chunks

    def revocation(self, sequence, steps=b"", horizon=0, signer=0, key_expiry=NEVER, kind=0x12):
        user, head = self.unsigned(kind, signer, key_expiry, sequence, horizon)
        message = (head + steps).ljust(116 - self.signature_size, b"\0")
        return message + self.network.sign(user, message)

    def hint(self, frame):
        point = frame[15 : 15 + len(self.network.x_of(self.network.generator))]
        signer = NETWORK_ID + frame[1:7] + point
        return encode(self.network.hint(frame[-self.signature_size :], signer))

    def forgery(self, signer=1, key_expiry=LATER):
        """A command and a hint that fits it, made from the signer's public part."""
        user, head = self.unsigned(0x11, signer, key_expiry, 1, NEVER)
        signature, hint = self.network.forge_with_hint(user.signer, head + b"evil")
        return head + b"evil" + signature, hint


def junk(frame, rng):
    """The same signer and counter, under another signature."""
    return frame[:-8] + rng.randbytes(8)


def _name(kind, value, prefix):
    return ffi.string(ffi.cast(kind, value)).removeprefix(prefix)


def _verdict(value):
    return _name("moteseal_command_verdict", value, "MOTESEAL_COMMAND_")


class Node:
    """Records all that the node does, with verdicts and kinds of work by name. It needs no time."""

    def __init__(self, fleet, mode="solo", address=1, neighbours=(), storage=None, **settings):
        self.address = address
        self.storage = storage or Storage(1344)
        self.mote = Mote(self.storage)
        self.mode = getattr(lib, f"moteseal_{fleet.curve}_command_{mode}")()
        self.now = ffi.new("moteseal_command_now *", {"energy": 255})
        self.state = ffi.new("moteseal_commands *")
        self.config = ffi.new("moteseal_command_config *")
        lib.moteseal_command_defaults(self.config)
        sizes = {"queue_size": 3, "cache_size": 2, "suspects_size": 8} | settings
        image = sizes.pop(
            "image", provisioning(address, neighbours, cluster=sizes.pop("cluster", None))
        )
        self._members = sizes | {
            "node": self.mote.node,
            "table": fleet.table,
            "provisioning": ffi.from_buffer("uint8_t[]", image),
            "queue": ffi.new("moteseal_command_slot[]", sizes["queue_size"]),
            "hints": ffi.new("moteseal_command_hint[]", sizes["queue_size"]),
            "cache": ffi.new("moteseal_command_key[]", sizes["cache_size"]),
            "suspects": ffi.new("moteseal_command_suspect[]", sizes["suspects_size"]),
        }
        for name, value in ({"beacon_ms": 0, "clockless": True} | self._members).items():
            setattr(self.config, name, value)
        self.delivered, self.sent, self.reports, self.verdicts = [], [], [], []
        self.answers, self.pieces, self.verbs = [], [], []
        self.result = 0
        self.work = Counter()
        self.reboot()

    def reboot(self):
        self.storage.restore_power()
        self.mote.start()
        check(lib.moteseal_command_start(self.state, self.mode, self.config, self.now))
        return self

    def _count_work(self):
        for kind, count in enumerate(self.state.work):
            if count:
                self.work[_name("moteseal_command_work", kind, "MOTESEAL_WORK_")] += count

    def multiplications(self):
        return {kind: count for kind, count in self.work.items() if kind != "SHA256_BLOCK"}

    def receive(self, frame, sender=STRANGER):
        exact = ffi.new("uint8_t[]", list(frame))  # so that a sanitizer sees a read past its end
        verdict = lib.moteseal_command_receive(self.state, exact, len(frame), sender, self.now)
        self._count_work()
        return _verdict(verdict)

    def poll(self):
        """Polls until the node is idle, and gives how long it may sleep."""
        action = ffi.new("moteseal_command_action *")
        while True:
            check(lib.moteseal_command_poll(self.state, self.now, action))
            self._count_work()
            if action.kind == lib.MOTESEAL_COMMAND_IDLE:
                return action.wait_ms
            if action.kind == lib.MOTESEAL_COMMAND_CHECKED:
                self.verdicts.append(_verdict(action.verdict))
                continue
            logs = {
                lib.MOTESEAL_COMMAND_DELIVER: self.delivered,
                lib.MOTESEAL_COMMAND_BROADCAST: self.sent,
                lib.MOTESEAL_COMMAND_REPORT: self.reports,
                lib.MOTESEAL_COMMAND_ANSWER: self.answers,
                lib.MOTESEAL_COMMAND_PIECE: self.pieces,
            }
            content = bytes(action.bytes[0 : action.size])
            if action.kind == lib.MOTESEAL_COMMAND_PIECE:
                content = action.offset, content, bool(action.is_last)
            logs[action.kind].append(content)
            if action.is_last:
                self.verbs.append(action.verb)
                lib.moteseal_command_set_result(self.state, self.result)

    def last_answer(self):
        found = lib.moteseal_command_last_answer(self.state)
        return bytes(found[0 : lib.MOTESEAL_COMMAND_ANSWER_SIZE]) if found else None

    def summary(self):
        summary = ffi.new("uint8_t[]", lib.MOTESEAL_COMMAND_SUMMARY_SIZE)
        lib.moteseal_command_summarize(self.state, self.now, summary)
        return bytes(summary)

    def compare(self, summary):
        lib.moteseal_command_compare(self.state, summary)
        self.poll()

    def run(self, ms):
        """Lets time pass, waking the node only when it asks."""
        while ms > 0:
            nap = min(self.poll(), ms)
            self.now.ms = (self.now.ms + nap) % 2**32
            ms -= nap
        self.poll()

    def hear(self, frame, sender=STRANGER):
        """Gives the last verdict on the frame that needs no time to pass."""
        verdict, before = self.receive(frame, sender), len(self.verdicts)
        self.poll()
        return self.verdicts[-1] if verdict == "QUEUED" and self.verdicts[before:] else verdict

    def take_sent(self):
        sent, self.sent = self.sent, []
        return sent
