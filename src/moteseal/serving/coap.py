"""CoAP requests and their replies, for servers that use aiocoap only to parse and encode."""

import itertools
import random

import aiocoap
from aiocoap.numbers import OptionNumber

from moteseal.serving.quota import RETRY_SECONDS

_HEADER_SIZE = 4
_MAX_TOKEN_SIZE = 8
_UNDERSTOOD = {
    OptionNumber.URI_HOST,
    OptionNumber.URI_PORT,
    OptionNumber.URI_PATH,
    OptionNumber.URI_QUERY,
    OptionNumber.ACCEPT,
    OptionNumber.BLOCK2,
}

_message_ids = itertools.count(random.randrange(2**16))


def parse(datagram: bytes) -> aiocoap.Message | None:
    try:
        return aiocoap.Message.decode(datagram)
    except (aiocoap.error.UnparsableMessage, ValueError):
        return None


def is_request(message: aiocoap.Message) -> bool:
    return (
        message.mtype in (aiocoap.CON, aiocoap.NON)
        and message.code.is_request()
        and len(message.token) <= _MAX_TOKEN_SIZE
    )


def understands(request: aiocoap.Message, *also: OptionNumber) -> bool:
    """Whether it has no critical option but the usual ones and `also`."""
    critical = {option.number for option in request.opt.option_list() if option.number % 2}
    return critical <= {*_UNDERSTOOD, *also}


def reply_to(
    request: aiocoap.Message, code: aiocoap.Code, payload: bytes = b"", **options: object
) -> bytes:
    """It rides on the ACK, if the request is confirmable."""
    reply = aiocoap.Message(code=code, payload=payload, **options)
    reply.token = request.token
    if request.mtype == aiocoap.CON:
        reply.mtype, reply.mid = aiocoap.ACK, request.mid
    else:
        reply.mtype, reply.mid = aiocoap.NON, next(_message_ids) % 2**16
    return bytes(reply.encode())


def too_many_requests(datagram: bytes) -> bytes | None:
    """4.29 (RFC 8516), or None if it is no request. To be quick, it reads no option."""
    token_size = datagram[0] & 0x0F if datagram else 0
    request = parse(datagram[: _HEADER_SIZE + token_size])
    if request is None or not is_request(request):
        return None
    return reply_to(request, aiocoap.TOO_MANY_REQUESTS, max_age=RETRY_SECONDS)
