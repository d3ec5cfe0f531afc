/* The link that carries a mesh in UDP datagrams, on a host system's IPv6. The host owns the socket.
 * docs/formats/udp.md has the format and the rules, and ports/ the glue for several systems.
 *
 * Start the mote or sink with a `frame_size` of MOTESEAL_UDP_FRAME_SIZE, and then the link. Use its
 * poll and receive in place of the mote's. */
#ifndef MOTESEAL_UDP_H
#define MOTESEAL_UDP_H

#include "moteseal/mote.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MOTESEAL_UDP_PORT 61621    /* 6LoWPAN compresses it to 4 bits */
#define MOTESEAL_UDP_FRAME_SIZE 72 /* the most that 6LoWPAN relays in one piece */

typedef struct moteseal_udp_endpoint {
    uint8_t address[16];
    uint16_t port;
    uint16_t interface; /* the host's number for it, which a link-local address needs */
} moteseal_udp_endpoint;

/* Where a neighbour was last heard from. The members are private. */
typedef struct moteseal_udp_peer {
    moteseal_udp_endpoint endpoint;
    uint32_t counter;
    uint32_t heard_ms;
    uint16_t address; /* MOTESEAL_EVERYONE in a free entry */
    uint8_t misses;
    uint8_t strays;
} moteseal_udp_peer;

typedef struct moteseal_udp_config {
    void *context; /* passed to `send` */

    /* Sends one datagram, or loses it. A null `to` means ff02::1, at the port of this node. It must
     * not call the link or the mote. */
    void (*send)(void *context, const moteseal_udp_endpoint *to, const uint8_t *bytes, size_t size);

    moteseal_udp_peer *peers; /* 2 or more: best one for each neighbour and each child */
    uint16_t peer_count;
} moteseal_udp_config;

/* The members are private. */
typedef struct moteseal_udp {
    moteseal_mote *mote;
    moteseal_udp_config config;
    moteseal_udp_endpoint named;    /* its port is 0 if the host names no parent */
    moteseal_udp_endpoint stranger; /* where the latest frame with another key came from */
    uint32_t due_ms;
    uint16_t preferred;
    uint16_t to;
    uint8_t code[4];
    bool is_sending;
} moteseal_udp;

/* Copies `config`. Start it again whenever the mote is. Fails with MOTESEAL_BAD_INPUT. */
MOTESEAL_MUST_USE moteseal_status moteseal_udp_start(moteseal_udp *link, moteseal_mote *mote,
                                                     const moteseal_udp_config *config);

/* The parent that the host would choose, such as RPL's, or a sink anywhere that the host can reach.
 * The mote takes it once it has proved its route, and leaves it if the station falls silent. Null
 * names none. It may be called at any time, and often. */
void moteseal_udp_name_parent(moteseal_udp *link, const moteseal_udp_endpoint *parent);

/* As moteseal_mote_poll, but it never gives MOTESEAL_SEND. After each MOTESEAL_SLEEP, even one of
 * no time, give it the datagrams that have come. */
MOTESEAL_MUST_USE moteseal_status moteseal_udp_poll(moteseal_udp *link, uint32_t now_ms,
                                                    moteseal_action *action);

/* Takes any bytes. Poll afterwards. */
void moteseal_udp_receive(moteseal_udp *link, const moteseal_udp_endpoint *from,
                          const uint8_t *bytes, size_t size, uint32_t now_ms);

#ifdef __cplusplus
}
#endif

#endif
