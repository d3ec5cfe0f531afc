"""Checks identity-based signatures through the host's library. Only nodes do so in the product."""

from moteseal.command import wire
from moteseal.command.keys import limited_network
from moteseal.command.terms import UNLIMITED
from moteseal.errors import NotAuthenticError
from moteseal.native import curve_function, curve_size, ffi, lib

_HOLDER = slice(1, 7)  # the signer's number and expiry


def verify_ibs(curve, table, signer, message, signature):
    """`table` is from ibs.make_table."""
    assert len(signer) == curve_size(curve, "IBS_SIGNER")
    assert len(signature) == curve_size(curve, "IBS_SIGNATURE")
    key = ffi.new("uint8_t[]", curve_size(curve, "PUBLIC"))
    verify = curve_function(curve, "ibs_verify_first")
    return verify(signature, signer, key, message, len(message), table, ffi.NULL) == lib.MOTESEAL_OK


def verify_frame(frame, network_id, table, curve="p256"):
    """Parses it, and checks the signature alone: not expiry, revocation or the counter."""
    parsed, size = wire.parse(frame, curve), curve_size(curve, "IBS_SIGNATURE")
    frame, limits = wire.head(frame, curve), getattr(parsed, "limits", UNLIMITED)
    identity = limited_network(network_id, limits) + frame[_HOLDER]
    signer = (identity + frame[wire.HEADER.size :])[: curve_size(curve, "IBS_SIGNER")]
    if not verify_ibs(curve, table, signer, frame[:-size], frame[-size:]):
        raise NotAuthenticError("the frame was not signed by a key of this network")
    return parsed
