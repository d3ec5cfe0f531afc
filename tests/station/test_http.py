import asyncio
import socket
import threading
from contextlib import contextmanager

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from moteseal.errors import InputError
from moteseal.station import access, http, readers, snapshots
from moteseal.station.listing import Listing
from moteseal.station.metrics import Metrics
from moteseal.station.schema import open_database
from moteseal.station.state.lists import LISTS
from moteseal.support.database import writing
from moteseal.support.serving import asgi
from moteseal.wire.receipts import Route, Status
from support.stored import insert_readings, reading_row

TOKEN = "correct-horse-battery"


@pytest.fixture
def engine(tmp_path):
    engine = open_database(tmp_path / "station.db")
    insert_readings(
        engine,
        reading_row("a", 0, "t", "1.50"),
        reading_row("a", 1, "t", "no_reading"),
        reading_row("b", 2, "t", "2.50"),
    )
    yield engine
    engine.dispose()


def serve(engine, token=None, health=dict, metrics=None):
    return http.build_app(engine, token, health, (metrics or Metrics()).registry)


def get(app, path, address="127.0.0.1", **headers):
    """Calls the application in this process, as if it had been reached at `address`."""

    async def ask():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            return await client.get(f"http://{address}:8000{path}", headers=headers)

    return asyncio.run(ask())


def test_readings_and_summaries(engine):
    app = serve(engine)
    answer = get(app, "/readings?node=a&format=csv")
    assert answer.text == "node,time,name,value\na,2030-01-31T00:00:00Z,t,1.50\n"
    assert answer.headers["content-type"] == "text/csv; charset=utf-8"
    assert "no_reading" in get(app, "/readings?format=csv&details=true").text
    assert [row["value"] for row in get(app, "/readings").json()] == [1.5, None, 2.5]
    assert len(get(app, "/readings?since=2030-01-31T01:01+01:00").json()) == 2
    [row] = get(app, "/summary?by=cluster&node=a&node=b&name=t").json()
    assert (row["cluster"], row["count"], row["median"], row["no_reading"]) == (1, 2, 2, 1)
    for path in ("/reports", "/faults", "/absences", "/failures"):
        assert get(app, path).json() == []


@pytest.mark.parametrize(
    "path",
    [
        "/readings?nodes=a",
        "/readings?since=yesterday",
        "/readings?since=1h&since=2h",
        "/readings?node=%00",
        "/readings?%0a=1",
        "/readings?format=",
        "/readings?details=2",
        "/summary?by=unit",
        "/summary?every=0s",
        "/summary?cluster=x%0ay",
        "/faults?name=t",
    ],
)
def test_bad_parameters_get_400_and_one_line(engine, path):
    answer = get(serve(engine), path)
    assert (answer.status_code, len(answer.text.splitlines())) == (400, 1)


def test_with_a_token_every_route_but_health_needs_it(engine):
    app = serve(engine, TOKEN)
    wrong = ["", "Bearer", TOKEN, f"Basic {TOKEN}", f"Bearer {TOKEN}x", b"Bearer \xff"]
    assert get(app, "/console/static/console.css").status_code == 200
    paths = {route.path for route in app.routes if "GET" in route.methods}
    for path in paths - {"/health", "/console/static/{name}"}:
        assert get(app, f"{path}?token={TOKEN}").status_code == 401
        assert {get(app, path, authorization=each).status_code for each in wrong} == {401}
        is_lacking = path in ("/series", "/console/commands/{id}")
        status = 400 if is_lacking else 404 if "{" in path or path == "/evidence" else 200
        assert get(app, path, authorization=f"bearer {TOKEN}", host="a.test").status_code == status
    assert get(app, "/health").json() == {"healthy": True, "database": True}


def test_without_a_token_only_loopback_is_served(engine):
    app = serve(engine)
    for route in app.routes:
        assert get(app, route.path, host="rebound.test:8000").status_code == 403
    for host in ["", "localhost.a.test", "127.0.0.1.a.test", "localhost:1@a.test", "0.0.0.0"]:
        assert get(app, "/readings", host=host).status_code == 403
    assert get(app, "/readings", "192.0.2.1", host="localhost").status_code == 403
    for host in ["LOCALHOST:1", "127.0.0.2", "[::1]:8000"]:
        assert get(app, "/readings", host=host).status_code == 200
    access.check_exposure("::1", None)
    access.check_exposure("0.0.0.0", TOKEN)
    for host in ["0.0.0.0", "::", "", "station.test"]:
        with pytest.raises(InputError, match="needs a token"):
            access.check_exposure(host, None)


def test_a_token_comes_from_a_file_or_the_environment(tmp_path, monkeypatch):
    monkeypatch.delenv(access.TOKEN_VARIABLE, raising=False)
    assert access.load_token(None) is None
    monkeypatch.setenv(access.TOKEN_VARIABLE, TOKEN)
    assert access.load_token(None) == TOKEN
    for encoding in ("ascii", "utf-8-sig"):
        (tmp_path / "token").write_bytes(f"{TOKEN}2\r\n".encode(encoding))
        assert access.load_token(tmp_path / "token") == f"{TOKEN}2"
    for weak in ("", "hunter2", "hunter2 hunter2 hunter2"):
        monkeypatch.setenv(access.TOKEN_VARIABLE, weak)
        with pytest.raises(InputError, match="use 16 to") as caught:
            access.load_token(None)
        assert "hunter2" not in str(caught.value)


def test_health_and_metrics_follow_the_broker_and_the_database(engine, tmp_path):
    parts, metrics = {"broker": True}, Metrics()
    app = serve(engine, health=parts.copy, metrics=metrics)
    assert get(app, "/health").status_code == 200
    parts["broker"] = False
    answer = get(app, "/health")
    assert answer.status_code == 503
    assert answer.json() == {"healthy": False, "database": True, "broker": False}

    parts["broker"] = True
    with writing(engine) as connection:
        connection.exec_driver_sql("DROP TABLE readings")
    assert get(app, "/health").json() == {"healthy": False, "database": False, "broker": True}
    for path in ("/readings?format=csv", "/summary"):
        answer = get(app, path)
        assert answer.status_code == 503
        assert str(tmp_path) not in answer.text

    metrics.count_message("coap", Route.REPORTS, Status.STORED)
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(get(app, "/metrics").text)
        for sample in family.samples
    }
    assert samples["moteseal_messages_total", "coap", "reports", "stored"] == 1
    assert (samples["moteseal_healthy", "database"], samples["moteseal_healthy", "broker"]) == (
        0,
        1,
    )


def test_a_database_that_hangs_is_unhealthy_and_is_probed_once(engine, monkeypatch):
    released, probes = threading.Event(), []

    @contextmanager
    def hanging(engine):
        probes.append(engine)
        released.wait()
        with engine.connect() as connection:
            yield connection

    monkeypatch.setattr(http, "reading", hanging)
    monkeypatch.setattr(http, "PROBE_SECONDS", 0.05)
    app = serve(engine)
    try:
        assert [get(app, "/health").status_code for _ in range(3)] == [503] * 3
    finally:
        released.set()
    monkeypatch.setattr(http, "PROBE_SECONDS", 60)
    assert get(app, "/health").status_code == 200
    assert len(probes) <= 2


def test_stalled_readers_hold_up_neither_writers_nor_other_readers(engine, monkeypatch):
    monkeypatch.setattr(snapshots, "PAGE_SIZE", 1)
    app = serve(engine)
    request = {"type": "http", "method": "GET", "path": "/readings", "query_string": b""}
    request |= {"headers": [(b"host", b"localhost")], "server": ("127.0.0.1", 8000)}

    async def stall(readers):
        stalled, never = asyncio.Barrier(readers + 1), asyncio.Event()

        async def send(message):
            if message.get("body"):
                await stalled.wait()
                await never.wait()

        tasks = [asyncio.create_task(app(dict(request), never.wait, send)) for _ in range(readers)]
        await stalled.wait()
        insert_readings(engine, reading_row("c", 3, "t", "3"))
        with engine.connect() as connection:  # any open read would keep the log from emptying
            assert connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one() == (0, 0, 0)
        assert len((await asyncio.to_thread(get, app, "/readings")).json()) == 4
        assert not any(task.done() for task in tasks)

    asyncio.run(stall(50))


def test_surplus_queries_are_refused_and_health_is_still_answered(engine, monkeypatch):
    started, released = threading.Event(), threading.Event()

    def slow():
        started.set()
        released.wait()
        yield (1,)

    monkeypatch.setitem(LISTS, "faults", lambda *_: Listing(["n"], slow()))
    monkeypatch.setattr(readers, "MAX_QUERIES", 1)
    app = serve(engine)
    first = threading.Thread(target=get, args=(app, "/faults"))
    first.start()
    try:
        started.wait()
        assert get(app, "/readings").headers["Retry-After"] == "1"
        assert get(app, "/health").status_code == 200
    finally:
        released.set()
        first.join()
    assert get(app, "/readings").status_code == 200


@pytest.mark.parametrize(("path", "pages"), [("/summary", 3), ("/readings", 6)])
def test_a_query_gives_way_after_each_page(engine, monkeypatch, path, pages):
    monkeypatch.setattr(snapshots, "PAGE_SIZE", 1)
    pauses = []
    yielding = snapshots.yielding(engine, lambda: pauses.append(1))
    assert get(serve(yielding), path).json() == get(serve(engine), path).json()
    assert len(pauses) == pages


def test_an_answer_that_fails_midway_is_not_taken_for_whole(engine, monkeypatch, caplog):
    def failing(*_):
        yield from [(1,)] * snapshots.PAGE_SIZE
        raise InputError("the disk has gone")

    monkeypatch.setitem(LISTS, "faults", lambda *_: Listing(["n"], failing()))
    with socket.create_server(("127.0.0.1", 0)) as listener, asgi.serve(serve(engine), listener):
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/faults?format=csv"
        with pytest.raises(httpx.RemoteProtocolError, match="incomplete chunked read"):
            httpx.get(url, trust_env=False, timeout=60)
    assert "cut short: the disk has gone" in caplog.text
    assert "Traceback" not in caplog.text
