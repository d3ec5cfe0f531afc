"""Sends a command, and shows as much of what became of it as can be proved."""

import json
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Self

from moteseal.certificates import load_certificate, parse_certificate
from moteseal.cli.shared.printing import print_note
from moteseal.cli.shared.sending import judge
from moteseal.client.outcomes import Certificates, Inquirer, Outcomes, ThroughGateway
from moteseal.command import wire
from moteseal.errors import InputError, NotAuthenticError, Reason, UncheckedError
from moteseal.gateway.sending import Verdict, send_frame
from moteseal.support.transport.exchange import NotFoundError

_USUAL_SECONDS = 60.0
_SECONDS_FOR_A_CHUNK = 10.0


class Dispatch:
    """With `keys`, or for a command with a target, nothing short of proof is success.

    Otherwise a peer that has no proof to give, such as a sensor node, is taken at its word.
    """

    def __init__(
        self,
        url: str | None,
        authority: Path | bytes | None,
        keys: str | None,
        timeout: float | None,
        insecure: bool,
        as_json: bool,
    ) -> None:
        self._url, self._timeout, self._as_json = url, timeout, as_json
        self._has_keys = keys is not None
        self._inquirer: Inquirer | None = None
        with ExitStack() as stack:
            if url and authority:
                ca = (
                    load_certificate(authority)
                    if isinstance(authority, Path)
                    else parse_certificate(authority)
                )
                certificates = None
                if keys is not None:
                    certificates = Certificates(keys, ca, insecure=insecure)
                    stack.enter_context(closing(certificates))
                ask = stack.enter_context(ThroughGateway(url, timeout or _USUAL_SECONDS))
                self._inquirer = Inquirer(ask, ca, certificates)
            elif url and keys is not None:
                print_note("--keys is of no use without the authority's certificate; give --ca")
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def say(self, line: str) -> None:
        (print_note if self._as_json else print)(line)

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
        if self._url:
            verdict = self._hand_over(frame)
            try:
                outcomes = self._learn(frame, verdict, node) or outcomes
            except NotAuthenticError:
                self._show(Outcomes(silent=[node] if node else []))
                raise
        self._show(outcomes)
        if count := len(outcomes.refused) + len(outcomes.silent):
            total = count + len(outcomes.acted)
            raise NotAuthenticError(f"{count} of {total} targets refused or were silent")

    def _hand_over(self, frame: bytes) -> Verdict:
        assert self._url
        return send_frame(self._url, frame, timeout=self._timeout or _USUAL_SECONDS)

    def _learn(self, frame: bytes, verdict: Verdict, node: str | None) -> Outcomes | None:
        """None where only the verdict is claimed."""
        line, parsed = judge(frame, verdict), wire.parse(frame)
        if self._inquirer and isinstance(parsed, wire.Command):
            is_mesh, lack = verdict is Verdict.FLOODED, "only a mesh's nodes sign their answers"
            needs_proof = self._has_keys or (is_mesh and parsed.target != wire.EVERYONE)
            usual = _USUAL_SECONDS + _SECONDS_FOR_A_CHUNK * (len(wire.frames_of(frame)) - 1)
            try:
                if is_mesh:
                    found = self._inquirer.await_outcomes(
                        frame,
                        self._timeout or usual,
                        node,
                        partial(self._hand_over, wire.head(frame)),
                    )
                    if found == Outcomes():
                        raise NotAuthenticError("the station knows of no node that it targets")
                    return found
            except UncheckedError as error:
                needs_proof |= error.reason == Reason.UNAVAILABLE and not isinstance(
                    error, NotFoundError
                )
                lack = error.detail
            if needs_proof:
                raise NotAuthenticError(f"it was handed over, but nothing proves an act: {lack}")
        self.say(line)
        return None

    def _show(self, outcomes: Outcomes) -> None:
        if self._as_json:
            names = {"acted": outcomes.acted, "refused": [*outcomes.refused]}
            print(json.dumps(names | {"silent": outcomes.silent}))
        elif outcomes.acted:
            print("Acted:", *outcomes.acted)
        for node, reason in outcomes.refused.items():
            self.say(f"Refused by {node}: {reason}.")
        if outcomes.silent and not self._as_json:
            print("Silent:", *outcomes.silent)
