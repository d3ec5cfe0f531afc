"""Fills the templates. All that they show is escaped."""

from datetime import UTC, datetime
from functools import cache
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.requests import Request

from moteseal.station.console import assets, words

_NOTHING = Markup('<span class="none">&ndash;</span>')


def render(template: str, request: Request, **values: object) -> str:
    def here(**changes: object) -> str:
        """This page's URL with other parameters, and from the start of its list."""
        return url(request.scope["path"], **{**request.query_params, "page": None, **changes})

    page = _environment().get_template(f"{template}.html")
    return page.render(values, here=here, now=datetime.now(UTC))


def url(path: str, **parameters: object) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value}, safe=":")
    return quote(path) + (query and f"?{query}")


def _with_code(text: str) -> Markup:
    """For our own sentences, which put commands between backquotes."""
    parts = text.split("`")
    return Markup().join(
        Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts)
    )


@cache
def _environment() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=lambda value: _NOTHING if value is None else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals.update(url=url, asset=assets.url_of, words=words, NOTHING=_NOTHING)
    templates.filters.update(with_code=_with_code, **words.FILTERS)
    return templates
