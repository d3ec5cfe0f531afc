/* A web service for the CoAP and HTTP targets, whose reports are patterns and not signatures. */
#ifndef FUZZ_SITE_H
#define FUZZ_SITE_H

#include "input.h"
#include "moteseal/web.h"

#define SITE_NONCE_INTERVAL_MS 1000

typedef struct site {
    moteseal_web web;
    moteseal_web_observer observers[2];
    uint8_t *latest, *fresh;
    size_t latest_size, fresh_size;
    uint32_t now_ms, signed_ms;
    unsigned signatures;
    bool signing_fails;
} site;

/* Takes one byte of settings and a report's size. The clock starts just before it wraps. */
void site_open(site *node, input *in);
void site_close(site *node);

void site_publish(site *node, size_t size);

/* Whether one of the two reports has `size` bytes, with `part` at `offset`. */
bool site_serves(const site *node, input part, size_t offset, size_t size);

#endif
