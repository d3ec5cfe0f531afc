from fuzz.seeds import pair, piece
from support.web import COAP_EXAMPLES, encode, get

DATAGRAM, WAIT, PUBLISH = b"\0", b"\1", b"\2"


def _send(*datagrams):
    return b"".join(DATAGRAM + piece(datagram) for datagram in datagrams)


def seeds():
    observers = [get(mid=9, observe=0, token=token) for token in (b"a", b"b", b"c")]
    blocks = [get(b"nonce", mid=20 + n, block2=(n, False, 1)) for n in range(4)]
    stories = [
        *map(_send, COAP_EXAMPLES),
        _send(*blocks) + WAIT + pair(16000) + _send(blocks[0]),
        _send(*observers) + PUBLISH + pair(90) + (WAIT + pair(15000)) * 6,
        _send(observers[0], get(mid=10, observe=1, token=b"a")),
        _send(encode(mid=11, proxy_uri="coap://mote/" + "x" * 300, extra=[(2049, b"?")])),
    ]
    for capacity in (0, 48, 1152):
        for story in stories:
            yield b"\0" + pair(300) + pair(capacity) + story
