"""The TOML file of `moteseal up`."""

import difflib
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, ValidationInfo
from pydantic_core import ErrorDetails

from moteseal.errors import InputError
from moteseal.station.pruning import MOST_KEPT_DAYS
from moteseal.support import defaults
from moteseal.tables.table import quoted
from moteseal.tables.toml_file import read_toml

VERSION = 1

_PROBLEMS = {  # by pydantic's type of error. None shows the value, which may be a secret.
    "missing": "is missing",
    "value_error": "{error}",
    "bool_type": "must be true or false, without quotes",
    "int_type": "must be a whole number, without quotes",
    "float_type": "must be a number, without quotes",
    "string_type": "must be text, in quotes",
    "string_too_short": "is empty",
    "literal_error": "must be {expected}",
    "greater_than_equal": "must be at least {ge}",
    "less_than_equal": "must be at most {le}",
    "model_type": "is a section, so it needs a heading in brackets",
    "list_type": "needs double brackets, as in [[gateway]]",
}


def _beside_the_file(written: Any, info: ValidationInfo) -> Path:
    if not (isinstance(written, str) and written.strip() and written.isprintable()):
        raise ValueError("must be a path, in quotes and with /")
    folder: Path = info.context or Path()
    try:
        return folder / Path(written.replace("\\", "/")).expanduser()
    except RuntimeError:
        raise ValueError("names the home of an unknown user") from None


def _database(written: Any, info: ValidationInfo) -> str:
    is_url = isinstance(written, str) and "://" in written
    return written if is_url else str(_beside_the_file(written, info))


_Path = Annotated[Path, BeforeValidator(_beside_the_file)]
_Text = Annotated[str, Field(min_length=1)]
_Port = Annotated[int, Field(ge=0, le=65535)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, validate_default=True)


def _default(written: object) -> Any:
    """As if the file had it, so that a path starts from the file's folder."""
    return written


class FleetSettings(_Section):
    folder: _Path = _default("fleet")
    passphrase_file: _Path | None = None


class StationSettings(_Section):
    database: Annotated[str, BeforeValidator(_database)] = defaults.STATION_DATABASE
    host: _Text = defaults.HOST
    port: _Port = defaults.COAP_PORT
    keep_days: Annotated[int, Field(ge=1, le=MOST_KEPT_DAYS)] | None = None
    insecure: bool = False


class ConsoleSettings(_Section):
    host: _Text = defaults.HOST
    port: _Port = defaults.STATION_HTTP_PORT
    token_file: _Path | None = None
    tls_certificate: _Path | None = None
    tls_key: _Path | None = None


class KeySettings(_Section):
    host: _Text = defaults.HOST
    port: _Port = defaults.KEY_SERVER_PORT


class AlertSettings(_Section):
    webhook: _Text | None = None
    low_battery: float = defaults.LOW_BATTERY_VOLTS


class MqttSettings(_Section):
    url: _Text
    password_file: _Path | None = None
    ca: _Path | None = None
    republish: bool = False


class LogSettings(_Section):
    format: Literal["text", "json"] = "text"


class GatewaySettings(_Section):
    serial_port: _Path
    name: _Text | None = None
    baud: Annotated[int, Field(ge=1, le=2**31 - 1)] = defaults.BAUD
    host: _Text = defaults.HOST
    coap_port: _Port | None = None
    http_port: _Port | None = None
    spool_size: Annotated[int, Field(ge=1, le=1 << 20)] = defaults.SPOOL_MEBIBYTES
    fold: int | None = None
    fold_delay: float = defaults.FOLD_SECONDS


class Settings(_Section):
    version: int = VERSION
    rate_limit: int = defaults.RATE_LIMIT
    fleet: FleetSettings = _default({})
    station: StationSettings = _default({})
    console: ConsoleSettings = _default({})
    keys: KeySettings = _default({})
    alerts: AlertSettings = _default({})
    mqtt: MqttSettings | None = None
    log: LogSettings = _default({})
    gateway: list[GatewaySettings] = _default([])


def load_settings(path: Path, notes: list[str]) -> Settings:
    written = read_toml(path, notes)
    if str(version := written.pop("version", VERSION)) != str(VERSION):
        raise InputError(
            f"{path} has version {quoted(str(version))}; this moteseal reads version = {VERSION}"
        )
    try:
        return Settings.model_validate(written, context=path.parent)
    except ValidationError as invalid:
        # A misspelt key is also a missing one, and the spelling is what to mend.
        first = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        raise InputError(f"{path}: {_explain(first)}") from None


def _explain(error: ErrorDetails) -> str:
    *above, name = error["loc"]
    if isinstance(name, int):
        return "each gateway needs the heading [[gateway]]"
    place = "above the first section"
    if above:
        place = f"in [[{above[0]}]] number {int(above[1]) + 1}" if above[1:] else f"in [{above[0]}]"
    if error["type"] != "extra_forbidden":
        problem = _PROBLEMS.get(error["type"], "is not valid").format_map(error.get("ctx", {}))
        return f"{name} {place} {problem}" if above else f"{name} {problem}"
    known = list(_section(str(above[0])).model_fields if above else Settings.model_fields)
    near = difflib.get_close_matches(name, known, 1)
    advice = f"did you mean {near[0]}?" if near else f"there can be {', '.join(known)}"
    if isinstance(error["input"], dict | list) and not above:
        return f"unknown section {quoted(name)}; {advice}"
    return f"unknown key {quoted(name)} {place}; {advice}"


def _section(name: str) -> type[_Section]:
    kind: Any = Settings.model_fields[name].annotation
    found: type[_Section] = next(iter(get_args(kind)), kind)
    return found
