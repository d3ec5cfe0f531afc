"""`moteseal reproduce`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from moteseal.errors import InputError


def reproduce(
    paper: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A key from 000 to 004, or a first author. Repeatable."),
    ] = None,
    weather: Annotated[
        Path | None,
        Option(metavar="FILE", help="A TMY3 file for Ateniese et al., in place of the model."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print a JSON list.")] = False,
    markdown: Annotated[bool, Option("--markdown", help="Print the manual's page.")] = False,
) -> None:
    """Compute the papers' figures again, with their unit costs and with ours."""
    from moteseal.simulate.reproduce import output
    from moteseal.simulate.reproduce.papers import PAPERS, find_papers

    if as_json and markdown:
        raise InputError("choose one of --json and --markdown")
    named = {found for name in paper or () for found in find_papers(name)}
    chosen = [each for each in PAPERS if each in named or not named]
    if weather is not None and not any(each.uses_weather for each in chosen):
        raise InputError("--weather is only for Ateniese et al., whom --paper leaves out")
    # A weather file that cannot be read should fail before the other papers' work.
    done = {
        each: each.figures(weather) for each in sorted(chosen, key=lambda p: not p.uses_weather)
    }
    show = output.as_json if as_json else output.as_markdown if markdown else output.as_text
    print(show({each: done[each] for each in chosen}))
