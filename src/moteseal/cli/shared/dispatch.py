"""Sends a command, and shows as much of what became of it as can be proved."""

import json
from contextlib import ExitStack
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from moteseal.certificates import load_certificate, parse_certificate
from moteseal.cli.shared.printing import print_note
from moteseal.cli.shared.sending import is_revocation, judge
from moteseal.client.outcomes import Certificates, Inquirer, Outcomes, ThroughGateway, has_mesh
from moteseal.command import wire
from moteseal.errors import InputError, NotAuthenticError, UncheckedError
from moteseal.gateway.sending import Verdict, send_frame

_USUAL_SECONDS = 60.0
_SECONDS_FOR_A_CHUNK = 10.0


@dataclass
class Dispatch:
    """In a fleet that has a mesh, nothing short of proof is success. Nor is it with `keys`.

    A sensor node signs no answers. It is believed if the sender says that the peer is one. In a
    fleet with no mesh it is also believed about a plain command, unless the sender `insists`.
    """

    url: str | None
    authority: Path | bytes | None
    keys: str | None
    timeout: float | None
    _: KW_ONLY
    insists: bool
    is_sensor_node: bool
    insecure: bool
    as_json: bool
    has_mesh: bool = False  # by the key file
    _opened: ExitStack = field(default_factory=ExitStack, init=False)

    def __enter__(self) -> Self:
        if self.url and self.keys is not None and self.insists:
            if not self.authority:
                print_note("--keys is of no use without the authority's certificate; give --ca")
            _ = self._inquirer  # so that a mistake shows before anything is signed
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    @cached_property
    def _inquirer(self) -> Inquirer | None:
        if not self.url or not self.authority:
            return None
        if isinstance(self.authority, Path):
            ca = load_certificate(self.authority)
        else:
            ca = parse_certificate(self.authority)
        certificates = None
        if self.keys is not None:
            certificates = Certificates(self.keys, ca, insecure=self.insecure)
            self._opened.callback(certificates.close)
        ask = self._opened.enter_context(ThroughGateway(self.url, self.timeout or _USUAL_SECONDS))
        return Inquirer(ask, ca, certificates)

    def say(self, line: str) -> None:
        (print_note if self.as_json else print)(line)

    def address_of(self, node: str) -> int:
        if self._inquirer is None:
            raise InputError(
                f"the key file knows no node named {node}; renew the key, or give --to and --ca"
                " so that the station can be asked"
            )
        return self._inquirer.address_of(node)

    def send(self, frame: bytes, node: str | None = None) -> None:
        """`node` is the name of the only target, where that is known."""
        outcomes = Outcomes()
        if self.url:
            try:
                outcomes = self._learn(frame, self._hand_over(frame), node) or outcomes
            except NotAuthenticError:
                self._show(Outcomes(silent=[node] if node else []))
                raise
        self._show(outcomes)
        if count := len(outcomes.refused) + len(outcomes.silent):
            total = count + len(outcomes.acted)
            raise NotAuthenticError(f"{count} of {total} targets refused or were silent")

    def _hand_over(self, frame: bytes) -> Verdict:
        assert self.url
        return send_frame(self.url, frame, timeout=self.timeout or _USUAL_SECONDS)

    def _learn(self, frame: bytes, verdict: Verdict, node: str | None) -> Outcomes | None:
        """None where only the verdict is claimed."""
        line, is_flooded = judge(frame, verdict), verdict is Verdict.FLOODED
        if is_revocation(frame) or (self.is_sensor_node and not is_flooded):
            self.say(line)
            return None
        lack = "the peer answers as a sensor node; if it is one, give --sensor-node"
        if is_flooded:
            lack = "the key file lacks the authority's certificate; give --ca"
        if is_flooded and self.authority:
            try:
                return self._await_outcomes(frame, node)
            except UncheckedError as error:
                lack = error.detail
        can_check = self.keys is not None and bool(self.authority)
        is_plain = not (is_flooded or self.insists) and frame[0] == wire.COMMAND
        if (can_check and not is_plain) or self._fleet_has_mesh():
            raise NotAuthenticError(f"it was handed over, but nothing proves an act: {lack}")
        if is_flooded and self.authority:
            print_note(f"no answers can be had: {lack}")
        self.say(line)
        return None

    def _fleet_has_mesh(self) -> bool:
        """A source that cannot be asked counts as a yes, since a liar could have blocked it."""
        try:
            return self.has_mesh or (self.keys is not None and has_mesh(self.keys))
        except InputError as error:
            print_note(f"cannot tell whether the fleet has a mesh: {error}")
            return True

    def _await_outcomes(self, frame: bytes, node: str | None) -> Outcomes:
        assert self._inquirer
        head, *chunks = wire.frames_of(frame)
        seconds = self.timeout or _USUAL_SECONDS + _SECONDS_FOR_A_CHUNK * len(chunks)
        found = self._inquirer.await_outcomes(frame, seconds, node, partial(self._hand_over, head))
        if found == Outcomes():
            raise NotAuthenticError("the station knows of no node that it targets")
        return found

    def _show(self, outcomes: Outcomes) -> None:
        if self.as_json:
            names = {"acted": outcomes.acted, "refused": [*outcomes.refused]}
            print(json.dumps(names | {"silent": outcomes.silent}))
        elif outcomes.acted:
            print("Acted:", *outcomes.acted)
        for node, reason in outcomes.refused.items():
            self.say(f"Refused by {node}: {reason}.")
        if outcomes.silent and not self.as_json:
            print("Silent:", *outcomes.silent)
