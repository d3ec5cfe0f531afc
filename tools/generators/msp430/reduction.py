"""Reductions of a product t to a number below 2p.

Montgomery's gives (t + q p) / R, with the q that makes it whole. For primes that are -1 modulo 2^16
it needs no multiplication: the low half of t + q (p + 1) is q itself, and the high half the result.

Each reduction pops t, and then the address to write to. It writes its result minus p, and ends
with the address in r12 and with r15 all ones if p has to be added back, or else zero.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from generators.curves import Curve
from generators.msp430.machine import (
    MPY,
    OP2,
    RESHI,
    RESLO,
    Assembly,
    immediate,
    words_at,
    words_of,
)

REGISTERS = [f"r{number}" for number in range(4, 14)]
OUT, CARRY = "r12", "r15"
HIGH = "r15"  # points at RESHI until there is a carry to keep


def reduce(asm: Assembly, curve: Curve) -> None:
    words = curve.size // 2
    if not curve.montgomery:
        _reduce_by_folding(asm, curve.p, words)
    elif (curve.p + 1) % 2**16:
        _reduce_by_rows(asm, curve.p, words)
    elif curve.p == 2 ** (16 * words) - 2**31 - 1:
        _reduce_by_shifting(asm, curve.p, words)
    else:
        asm("mov", f"{4 * words}(sp)", OUT)
        reduce_by_words(asm, curve.p, words)
        asm.advance("sp", 4 * words + 2)


def _signed_words(number: int) -> dict[int, int]:
    """The sparse digits of a number, by their place."""
    digits, place = {}, 0
    while number:
        if digit := (number + 0x8000) % 0x10000 - 0x8000:
            digits[place] = digit
        number, place = (number - digit) >> 16, place + 1
    return digits


def reduce_by_words(
    asm: Assembly, p: int, words: int, *, offset: int = 0, subtracts_prime: bool = True
) -> None:
    """For p + 1 a sum of +-2^(16 i), with t at that offset of the stack, and the address in OUT.
    Goes up in chunks, while q takes the place of t's low half."""
    pointer, incoming = "r13", "r14"
    terms = _signed_words(p + 1)
    assert set(terms.values()) <= {1, -1}

    def read(first: int, count: int) -> Iterable[str]:
        if count < 4:
            return words_at("sp", count, offset + 2 * first)
        asm.point(pointer, offset + 2 * first)
        return [f"@{pointer}+"] * count

    # A chunk of q must not depend on itself, and the first is t's as it stands.
    step = min(*terms, 8)
    edges = [*range(step, words, step), *range(words, 2 * words, 8), 2 * words]
    for start, end in pairwise(edges):
        asm.comment(f"words {start} to {end - 1}")
        chunk = REGISTERS[: end - start]
        asm.copy(read(start, len(chunk)), chunk)
        if start == step:
            asm("clr", CARRY)
        else:
            asm("mov", CARRY, incoming)
            asm.extend_sign(incoming, CARRY)
            asm.ripple("add", [incoming, *[CARRY] * (len(chunk) - 1)], [*chunk, CARRY])
        for place, sign in terms.items():
            first, last = max(start, place), min(end, place + words)
            if first < last:
                sources = read(first - place, last - first)
                asm.ripple("add" if sign > 0 else "sub", sources, [*chunk[first - start :], CARRY])
        if start < words:
            asm.copy(chunk, words_at("sp", len(chunk), offset + 2 * start))
        else:
            if subtracts_prime:
                prime = words_of(p, words)[start - words : end - words]
                asm.ripple("sub", map(immediate, prime), [*chunk, CARRY])
            asm.copy(chunk, words_at(OUT, len(chunk), 2 * (start - words)))


def _reduce_by_shifting(asm: Assembly, p: int, words: int) -> None:
    """For p = R - 2^31 - 1. Word i of q 2^31 needs only words i - 1 and i - 2 of q."""
    assert words <= len(REGISTERS)
    q, shifted = REGISTERS[:words], "r14"
    asm("pop", q[0])
    asm("mov", "#1", CARRY)  # bit 0 keeps the carry flag during the shifts
    for i in range(1, words + 2):
        asm("mov", q[i - 2] if i > 1 else "#0", shifted)
        if i <= words:
            asm("bit", "#1", q[i - 1])
        else:
            asm("clrc")
        asm("rrc", shifted)
        if i < words:
            asm("pop", q[i])
        asm("rrc", CARRY)
        asm("subc", shifted, q[i % words])
        asm("rlc", CARRY)
    asm.comment("q has become q less the overflow of q 2^31, which is never negative")
    asm("rrc", CARRY)
    asm.ripple("subc", [], q[2:])
    _add_high_half(asm, p, q)


def _add_high_half(asm: Assembly, p: int, total: Sequence[str]) -> None:
    asm("clr", CARRY)
    asm.ripple("add", ["@sp+"] * len(total), [*total, CARRY])
    asm.ripple("sub", map(immediate, words_of(p, len(total))), [*total, CARRY])
    _store(asm, total)


def _store(asm: Assembly, total: Sequence[str]) -> None:
    asm("pop", "r14")
    asm.copy(total, words_at("r14", len(total)))
    asm("mov", "r14", OUT)


def _add_row(asm: Assembly, factors: dict[int, str], total: Sequence[str]) -> None:
    """Adds the multiplier's operand times `factors`, by their places. The sum must fit `total`."""
    for parity in (0, 1):
        chain = {place: factor for place, factor in factors.items() if place % 2 == parity}
        for place in range(min(chain), len(total)):
            if place in chain:
                asm("mov", chain[place], OP2)
            source = RESLO if place in chain else f"@{HIGH}" if place - 1 in chain else "#0"
            asm("add" if place == min(chain) else "addc", source, total[place])


def _reduce_by_rows(asm: Assembly, p: int, words: int) -> None:
    """For any p that fits the registers. Zero words of p cost nothing.

    Each row clears the lowest word of a number below R, whose register then serves as the top one.
    """
    assert words <= len(REGISTERS)
    total = REGISTERS[:words]
    prime = {place: immediate(word) for place, word in enumerate(words_of(p, words)) if word}
    asm.pop(total)
    asm("mov", f"#{RESHI[1:]}", HIGH)
    with asm.multiplier():
        for row in range(words):
            if row == words // 2:
                asm.admit_interrupts()
            asm.copy([total[0], immediate(pow(-p, -1, 2**16)), RESLO], [MPY, OP2, MPY])
            _add_row(asm, prime, [*total, total[0]])
            total = [*total[1:], total[0]]
    _add_high_half(asm, p, total)


def _reduce_by_folding(asm: Assembly, p: int, words: int) -> None:
    """For p = 2^(16 words) - c with c = 2^32 + k, and elements as they are. Whatever exceeds the
    low half comes down times c, twice. One c too many the second time subtracts p."""
    k = 2 ** (16 * words) - 2**32 - p
    assert 0 < k < 0xFFFF
    assert words <= len(REGISTERS)
    total, top = REGISTERS[:words], "r14"

    def fold(count: int, above: str) -> None:
        asm.copy([above, f"#{RESHI[1:]}"], [top, HIGH])
        with asm.multiplier():
            asm("mov", immediate(k), MPY)
            _add_row(asm, dict(enumerate(words_at("sp", count, 2))), [*total, top])
        asm("clr", CARRY)
        asm.ripple("add", ["@sp+"] * count, [*total[2:], top, CARRY])

    asm.pop(total)
    fold(words, "#1")
    asm.push(["#0"])
    asm("adc", "0(sp)")
    asm.push([top, CARRY])
    fold(3, "#-1")
    asm("mov", top, CARRY)
    _store(asm, total)
