"""Broadcast frames, unslotted CSMA-CA, collisions and loss. By default, 802.15.4 at 2.4 GHz."""

import math
from collections import deque
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from simpy import Environment, Event

from moteseal.errors import InputError
from moteseal.simulate.energy import Meter, State
from moteseal.simulate.link import (
    ASSESSMENT_S,
    BACKOFF_EXPONENTS,
    BROADCAST,
    IEEE_802_15_4,
    LARGEST_FRAME,
    MAC_BYTES,
    PHY_BYTES,
    TURNAROUND_S,
    Link,
)
from moteseal.simulate.topology import RangeIndex, Topology
from moteseal.tables.positions import Point

Steps = Generator[Event, object, None]


class Frame(NamedTuple):
    """Every radio in range gets it, whatever the destination, and none acknowledges it."""

    payload: bytes
    source: int  # as the sender claims
    destination: int = BROADCAST


@dataclass(slots=True)
class Traffic:
    """One radio's counts."""

    frames_sent: int = 0
    bytes_sent: int = 0  # on the air, with all overhead
    frames_received: int = 0
    frames_collided: int = 0  # overlapped here by another frame, or by this radio's own
    frames_lost: int = 0
    channel_failures: int = 0  # frames given up because the channel stayed busy


class Channel:
    """A radio for each node, then one for each of the `extra` places."""

    def __init__(
        self,
        env: Environment,
        topology: Topology,
        chance: Random,
        loss: float = 0.0,
        extra: Sequence[Point] = (),
        link: Link = IEEE_802_15_4,
    ) -> None:
        if not 0 <= loss <= 1:
            raise InputError(f"the loss is a probability from 0 to 1, not {loss:g}")
        self.env, self.chance, self.loss = env, chance, loss
        self.link, self.slot_s = link, link.slot_s(topology.range_m)
        self.radios = [Radio(self) for _ in range(len(topology.points) + len(extra))]
        self.places = dict(zip(self.radios, (*topology.points, *extra), strict=True))
        for radio, neighbours in zip(self.radios, topology.neighbours, strict=False):
            radio.hearers = [self.radios[other] for other in neighbours]
        self.extra = self.radios[len(topology.points) :]
        among_extra = RangeIndex(extra, topology.range_m)
        for radio, place in zip(self.extra, extra, strict=True):
            for node in topology.index.near(place):
                radio.hearers.append(self.radios[node])
                self.radios[node].hearers.append(radio)
            others = (self.extra[other] for other in among_extra.near(place))
            radio.hearers += [other for other in others if other is not radio]


def _ignore(frame: Frame) -> None:
    pass


class Radio:
    def __init__(self, channel: Channel) -> None:
        self.hearers: list[Radio] = []
        self.meter = Meter()
        self.traffic = Traffic()
        self.on_frame: Callable[[Frame], None] = _ignore
        self.on_sent: Callable[[Frame], None] = _ignore  # when its last bit has left
        self._channel = channel
        self._env = channel.env
        self._queue: deque[Frame] = deque()
        self._sending: Event | None = None
        self._transmitting = False
        self._on = True
        self._signals = 0  # frames on the air here
        self._quiet_since = 0.0
        self._tuned_to: Radio | None = None  # whose frame is arriving
        self._garbled = False

    def send(self, frame: Frame) -> Event:
        """Queues the frame. The event comes when the queue is empty again."""
        if len(frame.payload) > LARGEST_FRAME:
            raise ValueError(f"a frame holds {LARGEST_FRAME} bytes, not {len(frame.payload)}")
        self._queue.append(frame)
        if self._sending is None:
            self._sending = self._env.process(self._drain())
        return self._sending

    def power(self, on: bool) -> None:
        """Switching off drops what is queued or arriving. A frame already on the air finishes."""
        self._on = on
        self.meter.switch(self._env.now, State.STANDBY, not on)
        if not on:
            self._queue.clear()
            self._tune(None)

    def unicast(
        self, frame: Frame, receiver: "Radio", asleep_s: float
    ) -> Generator[Event, object, bool]:
        """One try, repeated until the receiver wakes after `asleep_s`. False if it was not sent.

        The caller must wait for it to end before this radio sends anything else.
        """
        if clear := (yield from self._contend()):
            yield from self._transmit(frame, asleep_s, receiver)
        return clear

    def _drain(self) -> Steps:
        while self._queue:
            frame = self._queue.popleft()
            if (yield from self._contend()):
                yield from self._transmit(frame, self._channel.link.wake_s)
        self._sending = None

    def _contend(self) -> Generator[Event, object, bool]:
        assessment_s = ASSESSMENT_S * self._channel.link.slowness
        for exponent in BACKOFF_EXPONENTS:
            slots = self._channel.chance.getrandbits(exponent)
            yield self._env.timeout(slots * self._channel.slot_s + assessment_s)
            if not self._on:
                return False
            if not self._signals and self._quiet_since <= self._env.now - assessment_s:
                return True
        self.traffic.channel_failures += 1
        return False

    def _transmit(self, frame: Frame, repeat_s: float, receiver: "Radio | None" = None) -> Steps:
        env, link = self._env, self._channel.link
        at_once = link.metres_per_s == math.inf and not link.wake_s
        # Two radios that find the channel clear within one turnaround both go ahead.
        self._transmitting = True
        self.meter.switch(env.now, State.TRANSMIT, True)
        yield env.timeout(TURNAROUND_S * link.slowness)
        for hearer in self.hearers:
            if at_once:
                hearer._signal_starts(self)
            else:
                chance = self._channel.chance
                asleep_s = repeat_s if hearer is receiver else chance.uniform(0, link.wake_s)
                env.process(hearer._hear_later(self, frame, repeat_s, asleep_s))
        yield env.timeout(repeat_s + link.air_time(len(frame.payload)))
        self._transmitting = False
        self.meter.switch(env.now, State.TRANSMIT, False)
        self.traffic.frames_sent += 1
        self.traffic.bytes_sent += PHY_BYTES + MAC_BYTES + len(frame.payload)
        for hearer in self.hearers if at_once else ():
            hearer._signal_ends(self, frame)
        self.on_sent(frame)
        yield env.timeout(link.spacing(len(frame.payload)))

    def _hear_later(self, sender: "Radio", frame: Frame, repeat_s: float, asleep_s: float) -> Steps:
        """The signal travels here, and this radio gets a copy if it wakes among the repeats."""
        env, link, places = self._env, self._channel.link, self._channel.places
        air_s = link.air_time(len(frame.payload))
        if delay_s := math.dist(places[sender], places[self]) / link.metres_per_s:
            yield env.timeout(delay_s)
        self._signals += 1
        self._garbled = True
        if asleep_s <= repeat_s:
            yield env.timeout(asleep_s)
            self._copy_starts(sender)
            yield env.timeout(air_s)
            self._copy_ends(sender, frame)
            yield env.timeout(repeat_s - asleep_s)
        else:
            yield env.timeout(repeat_s + air_s)
        self._signals -= 1
        self._quiet_since = env.now

    def _tune(self, sender: "Radio | None") -> None:
        self._tuned_to = sender
        self.meter.switch(self._env.now, State.RECEIVE, sender is not None)

    def _signal_starts(self, sender: "Radio") -> None:
        self._signals += 1
        self._copy_starts(sender)

    def _copy_starts(self, sender: "Radio") -> None:
        if not self._on:
            return
        self._garbled = self._transmitting or self._signals > 1
        if self._garbled:
            self.traffic.frames_collided += 1
        else:
            self._tune(sender)

    def _signal_ends(self, sender: "Radio", frame: Frame) -> None:
        self._signals -= 1
        self._quiet_since = self._env.now
        self._copy_ends(sender, frame)

    def _copy_ends(self, sender: "Radio", frame: Frame) -> None:
        if self._tuned_to is not sender:
            return
        self._tune(None)
        channel = self._channel
        if self._garbled:
            self.traffic.frames_collided += 1
        elif channel.loss and channel.chance.random() < channel.loss:
            self.traffic.frames_lost += 1
        else:
            self.traffic.frames_received += 1
            self.on_frame(frame)
