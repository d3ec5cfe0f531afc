/* Requests, one for each connection. The response must be well-formed, and the same however the
 * request and the response are cut into pieces. */
#include "moteseal/http.h"

#include "site.h"

typedef struct response {
    char text[4096];
    size_t size;
} response;

/* `padding` bytes go in the middle of the request, so that a short input can reach the limit. */
static bool send_request(site *node, moteseal_http *http, input request, size_t padding,
                         size_t piece_size)
{
    input parts[] = {take_bytes(&request, request.size / 2), {NULL, padding}, request};
    static uint8_t filler[2 * MOTESEAL_HTTP_REQUEST_LIMIT];
    parts[1].bytes = memset(filler, 'a', padding);
    bool ready = false;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        while (parts[i].size != 0) {
            const input piece = take_bytes(&parts[i], i == 1 ? padding : piece_size);
            const bool was_ready = ready;
            ready = moteseal_http_receive(http, &node->web, piece.bytes, piece.size, node->now_ms);
            REQUIRE(ready || !was_ready);
        }
    }
    return ready;
}

static void exchange(site *node, response *out, input request, size_t padding, size_t piece_size)
{
    moteseal_http http;
    moteseal_http_start(&http);
    const bool ready = send_request(node, &http, request, padding, piece_size);
    REQUIRE(ready || request.size + padding <= MOTESEAL_HTTP_REQUEST_LIMIT);

    uint8_t *piece = exact_buffer(request, piece_size);
    out->size = 0;
    for (size_t size = 0; (size = moteseal_http_respond(&http, piece, piece_size)) != 0;) {
        REQUIRE(size <= piece_size && out->size + size < sizeof out->text);
        memcpy(out->text + out->size, piece, size);
        out->size += size;
    }
    out->text[out->size] = '\0';
    REQUIRE(ready == (out->size != 0));
    free(piece);
}

static void check_response(const site *node, const response *got)
{
    static const char length_name[] = "\r\nContent-Length: ";
    const char *length_header = strstr(got->text, length_name);
    const char *end = strstr(got->text, "\r\n\r\n");
    REQUIRE(strncmp(got->text, "HTTP/1.1 ", 9) == 0 && length_header != NULL && end != NULL);
    const size_t length = strtoul(length_header + strlen(length_name), NULL, 10);
    const size_t head_size = (size_t)(end + 4 - got->text);
    const input body = {(const uint8_t *)got->text + head_size, got->size - head_size};
    REQUIRE(head_size <= MOTESEAL_HTTP_OVERHEAD);
    REQUIRE(body.size == length || body.size == 0); /* HEAD has none */
    const bool succeeded = strncmp(got->text + 9, "200 ", 4) == 0;
    REQUIRE(succeeded ? site_serves(node, body, 0, length) : length == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    input in = {bytes, size}, same = in;
    site whole, in_pieces;
    site_open(&whole, &in);
    site_open(&in_pieces, &same);
    const size_t piece_size = 1U + take_byte(&in);
    for (unsigned connections = 0; in.size != 0 && connections < 3; connections++) {
        in_pieces.now_ms = whole.now_ms += 300U * take_byte(&in);
        const uint8_t stretch = take_byte(&in);
        const size_t padding = stretch < 250 ? 0 : MOTESEAL_HTTP_REQUEST_LIMIT - take_byte(&in);
        const input request = take_piece(&in);
        static response first, second;
        exchange(&whole, &first, request, padding, sizeof first.text);
        exchange(&in_pieces, &second, request, padding, piece_size);
        REQUIRE(first.size == second.size && memcmp(first.text, second.text, first.size) == 0);
        if (first.size != 0) {
            check_response(&whole, &first);
        }
    }
    site_close(&whole);
    site_close(&in_pieces);
    return 0;
}
