"""One sender cannot take a server from the others, and our own clients wait when refused."""

import http.client
import itertools
import socket
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import urlsplit

import aiocoap
import pytest

from moteseal.client import UncheckedError
from moteseal.errors import InputError
from moteseal.fleet import Fleet
from moteseal.fleet.key_server import serve_keys
from moteseal.gateway import Gateway
from moteseal.gateway import coap as gateway_coap
from moteseal.gateway.sending import Verdict, send_frame
from moteseal.gateway.uplink import Uplink
from moteseal.station import coap as station_coap
from moteseal.station.server import Doors
from moteseal.support.database import writing
from moteseal.support.serving import asgi, quota
from moteseal.support.serving import coap as serving_coap
from moteseal.support.serving.quota import Quota, RateLimit
from moteseal.support.serving.senders import FairTable, sender_of
from moteseal.support.transport import Transport
from support.mock_servers import coap_server, http_server
from support.nodes import PATIENCE
from support.serial_line import mote_fixture
from support.stations import LiveFarm
from support.web import decode, encode, get

RATE, BURST = 20, 40
GREEDY, MODEST = "127.0.0.1", "127.0.0.2"
REQUEST = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"


class Clock:
    seconds = 0

    def __call__(self):
        return self.seconds


@pytest.fixture
def limit():
    return RateLimit(RATE, Clock())


mote = mote_fixture()


@pytest.fixture
def send():
    """From a new socket at one of two loopback addresses."""

    def send(url, source, data):
        parts = urlsplit(url)
        kind = socket.SOCK_STREAM if parts.scheme == "http" else socket.SOCK_DGRAM
        client = stack.enter_context(socket.socket(type=kind))
        client.settimeout(PATIENCE)
        client.bind((source, 0))
        client.connect((parts.hostname, parts.port))
        client.sendall(data)
        return client

    with ExitStack() as stack:
        yield send


def http_refused(client):
    with http.client.HTTPResponse(client) as response:
        response.begin()
        return (response.status, response.headers["Retry-After"]) == (429, "1")


def coap_refused(client):
    reply = decode(client.recv(2048))
    return (reply.code.dotted, reply.opt.max_age, reply.token) == ("4.29", 1, b"tk")


def admitted(quota, sender):
    return sum(quota.admit(sender) for _ in range(1000))


def test_a_sender_has_a_burst_and_then_its_rate_however_often_it_is_refused(limit):
    rated = Quota(limit, 10_000)
    for limit.timer.seconds, count in (0, BURST), (0.5, RATE // 2), (1.5, RATE), (99, BURST):
        assert admitted(rated, "a") == count


def test_a_sender_has_half_of_the_places_unless_there_is_no_limit(limit):
    shared = Quota(limit, 10)
    assert (admitted(shared, "a"), admitted(shared, "b")) == (5, 5)
    shared.release("a")
    assert admitted(shared, "a") == 1
    assert admitted(Quota(RateLimit(0), 10), "a") == 1000


def test_idle_senders_are_forgotten_but_not_one_that_keeps_asking(limit, monkeypatch):
    monkeypatch.setattr(quota, "SENDERS_KEPT", 3)
    rated = Quota(limit, 10_000)
    assert admitted(rated, "idle") == admitted(rated, "busy") == BURST
    for visitor in "abc":
        assert rated.admit(visitor)
        assert not rated.admit("busy")
    assert rated.admit("idle")


@pytest.mark.parametrize("rate", [-1, 19, 10**400])
def test_an_unusable_rate_is_refused(rate):
    with pytest.raises(InputError, match="or 0 for none"):
        RateLimit(rate)


def test_a_sender_is_an_ipv4_address_or_an_ipv6_network():
    groups = [
        ["192.0.2.1", "::ffff:192.0.2.1"],
        ["192.0.2.2", "::ffff:192.0.2.2"],
        ["2001:db8:0:1::1", "2001:db8:0:1:ffff::2"],
        ["2001:db8:0:2::1"],
        ["fe80::1%eth0", "fe80::2"],
    ]
    senders = [{sender_of((host, port)) for port, host in enumerate(group)} for group in groups]
    assert [len(each) for each in senders] == [1] * 5
    assert len(set().union(*senders)) == 5


def test_in_a_full_table_the_sender_with_the_most_gives_way():
    table = FairTable(3)
    evicted = [table.put(key, key[0], key) for key in ("a1", "b1", "b2", "b1", "b3", "c1", "d1")]
    assert [entry and entry[0] for entry in evicted] == [None] * 4 + ["b2", "b1", "a1"]


@contextmanager
def key_server(folder, limit, _):
    with Fleet.create(folder / "fleet") as fleet, serve_keys(fleet, limit=limit) as url:
        yield url, REQUEST, http_refused


@contextmanager
def station_over_http(folder, limit, _):
    with LiveFarm(folder) as farm, farm.serving(Doors(limit=limit)) as server:
        yield server.http_url, REQUEST, http_refused


@contextmanager
def station_over_coap(folder, limit, _):
    with LiveFarm(folder) as farm, farm.serving(Doors(limit=limit)) as server:
        yield server.coap_url, get(uri_path=["reports"]), coap_refused


@contextmanager
def gateway_over_http(_, limit, mote):
    with Gateway(mote.path, limit=limit, timeout=0) as gateway:
        yield gateway.http_url, REQUEST, http_refused


@contextmanager
def gateway_over_coap(_, limit, mote):
    with Gateway(mote.path, limit=limit) as gateway:
        yield gateway.coap_url, get(uri_path=["failures"]), coap_refused


@pytest.mark.parametrize(
    "server",
    [key_server, station_over_http, station_over_coap, gateway_over_http, gateway_over_coap],
)
def test_each_server_refuses_only_the_greedy_and_only_for_a_time(
    server, tmp_path, limit, mote, send
):
    with server(tmp_path, limit, mote) as (url, request, refused):
        refusals = [refused(send(url, GREEDY, request)) for _ in range(BURST + 1)]
        assert refusals == [False] * BURST + [True]
        assert not refused(send(url, MODEST, request))
        limit.timer.seconds = 1
        assert not refused(send(url, GREEDY, request))


@pytest.mark.parametrize("server", [key_server, gateway_over_http])
def test_silent_connections_push_out_only_their_own(
    server, tmp_path, limit, mote, send, monkeypatch
):
    monkeypatch.setattr(asgi, "MAX_CLIENTS", 3)
    with server(tmp_path, limit, mote) as (url, request, refused):
        slow = send(url, MODEST, request[:-1])
        silent = [send(url, GREEDY, b"") for _ in range(6)]
        assert silent[3].recv(1) == b""
        slow.sendall(request[-1:])
        assert not refused(slow)


def test_a_sender_cannot_fill_the_queue_for_the_mote(mote, send, monkeypatch):
    monkeypatch.setattr(gateway_coap, "_MAX_WAITING", 2)
    with Gateway(mote.path) as gateway:
        send(gateway.coap_url, GREEDY, get())
        assert coap_refused(send(gateway.coap_url, GREEDY, get()))
        modest = send(gateway.coap_url, MODEST, b"request")
        mote.answer(mote.next_frame())
        mote.answer(mote.next_frame(), b"reply")
        assert modest.recv(99) == b"reply"


def test_a_sender_cannot_fill_the_stations_queue(tmp_path, send, monkeypatch):
    monkeypatch.setattr(station_coap, "MAX_WAITING", 2)
    with LiveFarm(tmp_path) as farm, farm.serving() as server:
        post = encode(code=aiocoap.POST, uri_path=["failures"], payload=farm.failure(10))
        with writing(farm.engine):
            waiting = [send(server.coap_url, source, post) for source in (GREEDY, MODEST)]
            assert coap_refused(send(server.coap_url, GREEDY, post))
        assert not any(map(coap_refused, waiting))
        assert not coap_refused(send(server.coap_url, GREEDY, post))


def test_a_commands_verdict_is_repeated_even_beyond_the_quota(mote, limit, send):
    command = encode(code=aiocoap.POST, uri_path=["command"], payload=b"frame")
    with Gateway(mote.path, limit=limit) as gateway:
        client = send(gateway.coap_url, GREEDY, command)
        mote.answer(mote.next_frame(), b"\0")
        verdict = client.recv(99)
        flood = (send(gateway.coap_url, GREEDY, get(uri_path=["failures"])) for _ in range(BURST))
        assert any(map(coap_refused, flood))
        client.send(command)
        assert client.recv(99) == verdict


def test_only_a_request_is_told_to_wait():
    for datagram in b"", b"\x48\1\0", encode(aiocoap.ACK), encode(code=aiocoap.CONTENT):
        assert serving_coap.too_many_requests(datagram) is None
    refusal = decode(serving_coap.too_many_requests(encode(aiocoap.NON) + b"\xf0 junk"))
    assert (refusal.mtype, refusal.code.dotted) == (aiocoap.NON, "4.29")


def test_a_refused_gateway_loses_nothing_and_keeps_its_order(tmp_path, monkeypatch, caplog):
    clock, stored, refuse = Clock(), [], station_coap.too_many_requests

    def refuse_and_let_time_pass(datagram):
        clock.seconds += 1
        return refuse(datagram)

    monkeypatch.setattr(serving_coap, "RETRY_SECONDS", 0)
    monkeypatch.setattr(station_coap, "too_many_requests", refuse_and_let_time_pass)
    with LiveFarm(tmp_path) as farm, farm.serving(Doors(limit=RateLimit(RATE, clock))) as server:
        reports = [farm.report(1, counter, count=150) for counter in range(1, 31)]  # in blocks
        with Uplink(server.coap_url, on_receipt=lambda message, _: stored.append(message)) as link:
            assert all(map(link.send, reports))
            assert link.flush(PATIENCE)
        assert (stored, farm.stored()) == (reports, sorted(farm.expected))
    assert clock.seconds
    assert "trying again" not in caplog.text


def every_other(seconds, reply):
    refusals = itertools.cycle([{"code": aiocoap.TOO_MANY_REQUESTS, "max_age": seconds}, None])
    return coap_server(lambda request: next(refusals) or reply(request))


def test_coap_clients_ask_again_for_each_block_a_registration_and_a_command():
    def block(request):
        number = request.opt.block2.block_number if request.opt.block2 else 0
        return {"payload": bytes(16), "block2": (number, not number, 0), "observe": 1}

    with every_other(0, block) as node, closing(Transport(PATIENCE)) as transport:
        assert transport.get(node.url, 99) == next(transport.observe(node.url, 99)) == bytes(32)
    with every_other(0, lambda _: {"payload": b"\0"}) as node:
        assert send_frame(node.url, b"frame") is Verdict.ACTED
    with every_other(31, block) as node, pytest.raises(UncheckedError, match=r"4\.29"):
        send_frame(node.url, b"frame", timeout=30)


def test_the_http_client_waits_only_if_it_has_the_time():
    waits = iter(["0", None, "31", "soon"])

    def answer(handler):
        if (wait := next(waits)) is None:
            return b"report"
        handler.wfile.write(f"HTTP/1.0 429 No\r\nRetry-After: {wait}\r\n\r\n".encode())
        return None

    with http_server({"/": answer}) as node, closing(Transport(30)) as transport:
        assert transport.get(node.url, 99) == b"report"
        for _ in range(2):
            with pytest.raises(UncheckedError, match="429"):
                transport.get(node.url, 99)
