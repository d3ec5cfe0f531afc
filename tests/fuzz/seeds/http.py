from fuzz.seeds import pair, piece
from support.web import HTTP_EXAMPLES

LONGEST_NONCE = b"GET /report?nonce=" + b"aB" * 32 + b" HTTP/1.1\r\n\r\n"
OTHERS = (b"GET /.well-known/core?rt=x HTTP/1.1\r\n\r\n", b"\r\nPOST / HTTP/2.0\r\n\r\n")
WITH_A_HEADER = b"GET /report HTTP/1.1\r\nCookie: " + b"x" * 40 + b"\r\n\r\n"


def seeds():
    start = b"\0" + pair(300) + b"\x10"
    for request in (*HTTP_EXAMPLES, LONGEST_NONCE, *OTHERS):
        yield start + b"\0\0" + piece(request) + b"\1\0" + piece(HTTP_EXAMPLES[1])
    yield start + b"\0\xff" + bytes([len(WITH_A_HEADER)]) + piece(WITH_A_HEADER)
