"""What an operator may choose about alerts."""

from dataclasses import dataclass, field

from moteseal.errors import InputError
from moteseal.support import defaults
from moteseal.support.transport import check_url

_MOST_VOLTS = 60


@dataclass(frozen=True)
class Alerting:
    webhook: str | None = field(default=None, repr=False)
    """A secret, since a chat service takes its URL for a password."""
    low_battery: float = defaults.LOW_BATTERY_VOLTS

    def __post_init__(self) -> None:
        if not 0 <= self.low_battery <= _MOST_VOLTS:
            raise InputError(
                f"a low battery has 0 to {_MOST_VOLTS} volts, not {self.low_battery:g}"
            )
        if self.webhook is not None:
            try:
                check_url(self.webhook, ("http", "https"))
            except InputError:
                raise InputError(
                    "a webhook is a URL that starts with http:// or https://"
                ) from None

    @property
    def low_millivolts(self) -> int:
        return round(1000 * self.low_battery)
