/* The tiny web service of a mote on IP: its latest signed sample, over CoAP and HTTP. */
#ifndef MESH_WEB_H
#define MESH_WEB_H

#include "moteseal/mote.h"
#include "tcp.h"

enum {
    WEB_WATCHES = 1 + TCP_WATCHES,
};

/* Tells the launcher its ports. */
void mesh_web_open(moteseal_mote *mote, const char *host, const char *coap_port,
                   const char *http_port, uint32_t nonce_interval_ms);

/* The mote has taken a sample to be signed. It is served once the station has dated it. */
void mesh_web_note_sample(void);

/* Says what to poll for, and returns how many of the WEB_WATCHES `watches` that takes. */
size_t mesh_web_watch(struct pollfd *watches);

/* Call it at least every WEB_TICK_MS. */
void mesh_web_serve(const struct pollfd *watches, uint32_t now_ms);

#endif
