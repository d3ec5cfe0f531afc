"""Measure every board again, record the figures, and rewrite the tables in docs/."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from figure_tables import PAGES, with_current_tables
from image_sizes import image_cases, measure_image
from moteseal.bench.footprints import record_footprints
from moteseal.bench.measure import measure, run_trials
from moteseal.bench.operations import OPERATIONS
from moteseal.bench.recorded import Figures, record
from moteseal.boards.cache import hash_of
from moteseal.boards.catalog import BOARDS
from recorded_cases import Case, cases, planner_cases


def measure_case(case: Case) -> Figures:
    board, operation, speed = case
    result = measure(BOARDS[board], OPERATIONS[operation], speed)
    figures = Figures(*case, result.cost, result.stack, result.flash)
    return replace(figures, fingerprint=fingerprint(figures))


def fingerprint(figures: Figures) -> str:
    """Of the figures, of the image as it builds now, and of its first trial as it runs now.

    The emulators are exact. So while this stays the same, the other trials would repeat too.
    """
    operation = OPERATIONS[figures.op]
    image, [first] = run_trials(BOARDS[figures.board], operation, figures.speed, trials=1)
    return hash_of([replace(figures, fingerprint=""), image.flash, first, operation.trials])[:12]


def main() -> None:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        record_footprints(list(pool.map(measure_image, image_cases())))
        record(list(pool.map(measure_case, [*cases(), *planner_cases()])))
    for page in PAGES:
        page.write_text(with_current_tables(page.read_text()))


if __name__ == "__main__":
    main()
