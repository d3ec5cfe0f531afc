"""Sends a command, and shows as much of what became of it as can be proved."""

import json
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from moteseal.certificates import load_certificate, parse_certificate
from moteseal.cli.shared.printing import print_note
from moteseal.cli.shared.sending import is_revocation, judge
from moteseal.client.outcomes import Certificates, Inquirer, Outcomes, ThroughGateway
from moteseal.command import wire
from moteseal.errors import InputError, NotAuthenticError, UncheckedError
from moteseal.gateway.sending import Verdict, send_frame

_USUAL_SECONDS = 60.0
_SECONDS_FOR_A_CHUNK = 10.0


@dataclass
class Dispatch:
    """With `keys`, nothing short of proof is success. Without, a peer that has none is believed.

    A sensor node signs no answers, and a script that commands one may set `keys` for other
    commands. So for a plain command it is believed even then, unless the sender `insists`.
    """

    url: str | None
    authority: Path | bytes | None
    keys: str | None
    timeout: float | None
    insists: bool
    insecure: bool
    as_json: bool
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
        line, lack = judge(frame, verdict), None
        if self.authority and not is_revocation(frame):
            if verdict is Verdict.FLOODED:
                try:
                    return self._await_outcomes(frame, node)
                except UncheckedError as error:
                    lack = error.detail
            elif self.insists or frame[0] != wire.COMMAND:
                lack = "the peer answers as a sensor node, which signs no answers"
        if lack and self.keys is not None:
            raise NotAuthenticError(f"it was handed over, but nothing proves an act: {lack}")
        if lack and verdict is Verdict.FLOODED:
            print_note(f"no answers can be had: {lack}")
        self.say(line)
        return None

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
