/* HTTP on TCP sockets. No client can hold up another: nothing blocks, a connection has a
 * deadline, and when all places are taken the oldest gives way. */
#ifndef TCP_H
#define TCP_H

#include <poll.h>

#include "../../boards/posix/listen.h"
#include "../../sensor_node/sensor.h"
#include "moteseal/http.h"

enum {
    WEB_TICK_MS = 250, /* for retransmissions and deadlines */
    TCP_CONNECTIONS = 200,
    TCP_WATCHES = TCP_CONNECTIONS + 1,
};

typedef struct tcp_connection {
    int socket; /* -1 in a vacant place */
    uint32_t accepted_ms;
    moteseal_http http;
    size_t size; /* of the response; 0 until there is one */
    size_t sent;
    uint8_t response[MOTESEAL_HTTP_OVERHEAD + SENSOR_FRESH_REPORT_SIZE];
} tcp_connection;

/* Start with all zeros, and open the listener. */
typedef struct tcp_server {
    listener listener;
    size_t places; /* those from here on are not in use */
    tcp_connection connections[TCP_CONNECTIONS];
} tcp_server;

/* Says what to poll for, and returns how many of the TCP_WATCHES `watches` that takes. */
size_t tcp_watch(const tcp_server *server, struct pollfd *watches);

void tcp_serve(tcp_server *server, const struct pollfd *watches, moteseal_web *web,
               uint32_t now_ms);

#endif
