"""Times the console's pages on a folder from large_station.py, and gives the station's memory.

python tools/time_console.py large
"""

import argparse
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import httpx

_PATHS = (
    "/",
    "/console/nodes",
    "/console/nodes?sort=delivery&page=100",
    "/console/nodes?search=99",
    "/console/nodes/node-1",
    "/console/nodes/node-1?since=365d",
    "/series?node=node-1&since=24h",
    "/series?node=node-1&since=365d",
    "/console/gateways",
    "/console/commands",
    "/console/commands/1",
    "/console/alerts",
    "/console/faults",
    "/nodes",
    "/metrics",
)
_RUNS = 5
_MOTESEAL = str(Path(sys.executable).with_name("moteseal"))


def measure(folder: Path) -> None:
    words = ["--site=site.json", "--database=station.db", "--keys=keys"]
    command = [_MOTESEAL, "station", *words, "--coap-port=0", "--http-port=0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as station:
        try:
            assert station.stdout
            _, url = station.stdout.readline(), station.stdout.readline().strip()
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                print(f"{'Seconds, of five runs':40} median slowest  mean CPU")
                for path in _PATHS:
                    before = _processor_seconds(station.pid)
                    seconds = sorted(_time(client, path) for _ in range(_RUNS))
                    spent = (_processor_seconds(station.pid) - before) / _RUNS
                    print(f"{path:40} {seconds[_RUNS // 2]:6.2f} {seconds[-1]:7.2f} {spent:9.2f}")
                _time(client, "/console/static/plotly.js")
            (peak,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{station.pid}/status").read_text())
            print(f"Peak memory: {int(peak) * 1024 / 1e6:.0f} MB")
        finally:
            station.terminate()


def _processor_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _time(client: httpx.Client, path: str) -> float:
    began = time.monotonic()
    client.get(path).raise_for_status()
    return time.monotonic() - began


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    measure(parser.parse_args().folder)
