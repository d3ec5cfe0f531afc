"""Keys and signatures on the host, and the files that keys come in."""

from moteseal.keys.backends import MALFORMED
from moteseal.keys.curves import Curve, check_curve, find_curve
from moteseal.keys.der import der_to_raw, raw_candidates, raw_to_der
from moteseal.keys.loading import (
    MAX_KEY_FILE_SIZE,
    Passphrase,
    load_any_public_key,
    load_key,
    load_public_key,
    load_secret_key,
    parse_public_key,
)
from moteseal.keys.pairs import PublicKey, SecretKey, public_part
from moteseal.keys.suites import DEFAULT_SUITE, SUITES, Suite, find_suite

__all__ = [
    "DEFAULT_SUITE",
    "MALFORMED",
    "MAX_KEY_FILE_SIZE",
    "SUITES",
    "Curve",
    "Passphrase",
    "PublicKey",
    "SecretKey",
    "Suite",
    "check_curve",
    "der_to_raw",
    "find_curve",
    "find_suite",
    "load_any_public_key",
    "load_key",
    "load_public_key",
    "load_secret_key",
    "parse_public_key",
    "public_part",
    "raw_candidates",
    "raw_to_der",
]
