"""Commands for a simulated mesh, and captured radios that forge, replay and splice them."""

from itertools import count
from random import Random

from moteseal.command import wire
from moteseal.command.keys import CommandKey
from moteseal.command.terms import UNLIMITED
from moteseal.keys import ibs
from moteseal.native import ffi, lib
from moteseal.simulate.command.keys import EPOCH, EXPIRY


def sign(run, payload, *, signer=1, issued=None, lifetime=3600, limits=UNLIMITED, **terms):
    keys = run.fleet.command_keys
    key = ibs.issue(keys.master, wire.identity(keys.network_id, signer, EXPIRY, limits))
    issued = issued or EPOCH + int(run.network.now_s)
    key = CommandKey(key.curve, key.signer, key.secret, limits)
    return wire.build_command(key, issued, issued + lifetime, payload, **terms)


def revoke(run, signers):
    keys = run.fleet.command_keys
    key = ibs.issue(keys.master, wire.identity(keys.network_id, wire.FLEET_SIGNER, wire.NEVER))
    return wire.build_revocation(key, EPOCH + int(run.network.now_s), EPOCH, signers)


class Forgers:
    """Each stands by a node, has the link's key, and sends once a second under any address: a
    changed copy of what is in `known`, or that frame itself."""

    def __init__(self, run, number, seed=0):
        self.known, self.sent = [], 0
        self._run, self._chance, self._counters = run, Random(seed), count(1 << 31, 8)
        self._buffer = ffi.new("uint8_t[]", lib.MOTESEAL_FRAME_MAX)
        for node in self._chance.sample(run.motes, number):
            self._attempt([node, *(n for n in run.fleet.hearers[node] if n in run.motes)])

    def learn(self, message):
        self.known += wire.frames_of(message)
        return message

    def _attempt(self, victims):
        run, chance = self._run, self._chance
        run.at(run.network.now_s + chance.expovariate(1), self._attempt, victims)
        if not self.known:
            return
        frame = bytearray(chance.choice(self.known))
        if chance.random() < 0.8:
            frame[chance.choice([10, chance.randrange(1, len(frame))]) % len(frame)] ^= (
                chance.randrange(1, 256)
            )
        sender = chance.choice(
            [run.fleet.address_of(chance.choice(victims)), chance.randrange(0xFFFE)]
        )
        self.broadcast(bytes(frame), victims, sender)

    def broadcast(self, frame, victims, sender=999):
        run = self._run
        self.sent += 1
        sink, counter = run.network.nodes + run.fleet.sinks[0], next(self._counters)
        for index in range(2):
            arguments = frame, len(frame), sender, counter, index
            if size := lib.moteseal_sim_forge(sink, self._buffer, *arguments):
                fragment = ffi.buffer(self._buffer, size)[:]
                run.at(run.network.now_s + 0.02 * index, self._arrive, victims, fragment)

    def _arrive(self, victims, fragment):
        for node in victims:
            if self._chance.random() >= self._run.settings.loss:
                self._run.network.hear(node, fragment)
