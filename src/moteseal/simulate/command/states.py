"""A node's time and energy by the one state that it was in, as a flood's results name them."""

from moteseal.simulate.energy import State
from moteseal.simulate.mesh.settings import Settings
from moteseal.simulate.mesh.usage import Usage

STATES = {  # with their causes, as `Usage` names them
    "transmit": "transmit",
    "active": "compute",
    "receive": "receive",
    "standby": "sleep",
    "idle": "listen",
}


def seconds_by_state(usage: Usage, settings: Settings) -> dict[str, float]:
    seconds = {state: usage.seconds.get(cause, 0.0) for state, cause in STATES.items()}
    if not settings.sleeps:  # such a radio goes on listening while the node computes
        seconds["idle"] = max(0.0, seconds["idle"] - settings.duty_cycle * seconds["active"])
    seconds["standby"] = max(0.0, round(usage.elapsed_s - sum(seconds.values()), 6))
    return seconds


def joules_by_state(usage: Usage, settings: Settings) -> dict[str, float]:
    if settings.sleeps:
        joules = usage.joules(settings)
        return {state: joules[cause] for state, cause in STATES.items()}
    mote = settings.mote
    mote = mote.drawing({State.ACTIVE: mote.duty_cycled(settings.duty_cycle).watts(State.ACTIVE)})
    seconds = seconds_by_state(usage, settings)
    return {state: mote.watts(State[state.upper()]) * spent for state, spent in seconds.items()}
