"""Reads a SenML pack of the shape that nodes usually write, without decoding it as any CBOR.

That saves a station a tenth of its time. Whatever else comes is for `senml` to read or refuse.
"""

import re
from datetime import timedelta

from moteseal.report.values import EPOCH, Reading, Report, join_decimal

_NATURAL = rb"[\x00-\x17]|\x18.|\x19.{2}|\x1a.{4}|\x1b\x00.{7}"
_NEGATIVE = rb"[\x20-\x37]|\x38.|\x39.{2}|\x3a.{4}"
_NAME = rb"[\x61-\x77][A-Za-z0-9][A-Za-z0-9._-]*"  # with its head, as is each text here
_READING = (
    rb"(?P<fields>[\xa2-\xa7])\x00(?P<name>%b)(?:\x01(?P<unit>[\x61-\x77][!-~]+))?"
    rb"\x02(?:\xc4\x82(?P<exponent>[\x20-\x37]))?(?P<mantissa>%b|%b)"
) % (_NAME, _NATURAL, _NEGATIVE)
_BASE = (
    rb"\x21(?P<node>%b:)(?:\x22(?P<fraction>\xc4\x82\x25)?(?P<time>%b))?"
    rb"\x62bc(?P<counter>%b)\x62bf\x01"
) % (_NAME, _NATURAL, _NATURAL)
_FIRST = re.compile(rb"[\x81-\x97]" + _READING + _BASE, re.DOTALL)
_FURTHER = re.compile(_READING, re.DOTALL)

_MINUS, _TEXT, _ARRAY, _MAP = 0x20, 0x60, 0x80, 0xA0
_MICROSECONDS = range(2**28 * 10**6, 2**56)  # less is an early time
_COUNTERS = range(2**48)


def read_usual(payload: bytes) -> Report | None:
    if not (found := _FIRST.match(payload)):
        return None
    node, fraction, stamp, count = found.group("node", "fraction", "time", "counter")
    time, counter = None, _integer(count)
    if stamp:
        if (microseconds := _integer(stamp) * (1 if fraction else 10**6)) not in _MICROSECONDS:
            return None
        time = EPOCH + timedelta(0, 0, microseconds)
    if node[0] != _TEXT + len(node) - 1 or counter not in _COUNTERS:
        return None
    readings, base_fields = [], 4 if stamp else 3
    while found and (reading := _reading(found, base_fields)):
        readings.append(reading)
        if found.end() == len(payload) and payload[0] == _ARRAY + len(readings):
            return Report(node[1:-1].decode(), counter, time, tuple(readings))
        found, base_fields = _FURTHER.match(payload, found.end()), 0
    return None


def _reading(found: re.Match[bytes], base_fields: int) -> Reading | None:
    fields, name, unit, exponent, mantissa = found.groups()[:5]
    if fields[0] != _MAP + base_fields + (3 if unit else 2) or name[0] != _TEXT + len(name) - 1:
        return None
    if unit and unit[0] != _TEXT + len(unit) - 1:
        return None
    value = join_decimal(_integer(mantissa), _integer(exponent) if exponent else 0)
    return Reading(name[1:].decode(), value, unit[1:].decode() if unit else None)


def _integer(item: bytes) -> int:
    argument = int.from_bytes(item[1:]) if len(item) > 1 else item[0] % _MINUS
    return argument if item[0] < _MINUS else -1 - argument
