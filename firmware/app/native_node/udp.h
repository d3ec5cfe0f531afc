/* CoAP on a UDP socket. */
#ifndef UDP_H
#define UDP_H

#include <sys/socket.h>

#include "../../boards/posix/listen.h"
#include "command_routes.h"

typedef struct udp_peer {
    struct sockaddr_storage address;
    socklen_t address_size; /* 0 in an unused entry */
    uint16_t number;
    /* The address of ours that it last asked, as the ancillary data that makes a datagram come
     * from there (RFC 7252, 5.3.2). */
    union {
        size_t alignment;
        uint8_t bytes[64];
    } asked;
    size_t asked_size;
} udp_peer;

/* Enough that those of observers never fill the table. */
enum {
    UDP_PEERS = 2 * SENSOR_OBSERVERS,
};

/* Start with all zeros, and set `web` and its SENSOR_OBSERVERS `observers`. */
typedef struct udp_server {
    listener listener;
    moteseal_web *web;
    const moteseal_web_observer *observers;
    command_routes *routes; /* null in a node that takes no commands */
    udp_peer peers[UDP_PEERS];
    size_t next_entry;
    uint16_t next_number;
} udp_server;

/* Returns null, or why it failed. */
const char *udp_open(udp_server *server, const char *host, const char *port);

/* Answers one datagram, if there is one. */
void udp_serve(udp_server *server, uint32_t now_ms);

/* Sends the notifications that are due. */
void udp_notify(udp_server *server, uint32_t now_ms);

#endif
