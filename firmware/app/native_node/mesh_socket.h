/* The socket under a native node's UDP link. */
#ifndef MESH_SOCKET_H
#define MESH_SOCKET_H

#include <poll.h>

#include "moteseal/runner.h"

/* It is bound, and does not block. With an `interface` of 0 it sends no multicast. */
void mesh_socket_adopt(int socket, uint32_t interface);

struct pollfd mesh_socket_watch(void);

/* Gives the runner one datagram, if there is one. */
void mesh_socket_serve(moteseal_runner *runner, uint32_t now_ms);

void mesh_socket_send(void *context, const moteseal_udp_endpoint *to, const uint8_t *bytes,
                      size_t size);

#endif
