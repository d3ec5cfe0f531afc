"""Fuzz each target for a given CPU time. A later run goes on from the corpus of this one."""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fuzz.running import TARGETS, prepare, run

FAVOUR_THE_QUICK = "-entropic_scale_per_exec_time=1"


def main():
    parser = argparse.ArgumentParser("python -m fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"by default all: {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=int, default=600, help="of CPU time, for each target")
    parser.add_argument("--folder", type=Path, default=Path("build/fuzz"))
    options = parser.parse_args()
    if unknown := set(options.targets).difference(TARGETS):
        parser.error(f"there is no target {min(unknown)}")
    folders = {name: options.folder.absolute() / name for name in options.targets or TARGETS}
    commands = {name: prepare(name, folder) for name, folder in folders.items()}

    def fuzz(name):
        outcome = run(commands[name], folders[name], FAVOUR_THE_QUICK, cpu_seconds=options.seconds)
        verdict = "no finding" if outcome.passed else f"FAILED, see {folders[name] / 'log'}"
        print(
            f"{name}: {outcome.runs:,} runs in {outcome.cpu_seconds:.0f} CPU-seconds,"
            f" {outcome.edges:,} edges, {verdict}",
            flush=True,
        )
        return outcome.passed

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(fuzz, folders))) else 1


sys.exit(main())
