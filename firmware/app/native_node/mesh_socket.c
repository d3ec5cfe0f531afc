#include "mesh_socket.h"

#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>

static int descriptor;
static struct sockaddr_in6 neighbours;

void mesh_socket_adopt(int socket, uint32_t interface)
{
    static const uint8_t all_nodes[16] = {0xff, 0x02, [15] = 1};
    socklen_t size = sizeof neighbours;
    descriptor = socket;
    (void)getsockname(socket, (struct sockaddr *)&neighbours, &size); /* for its port */
    memcpy(&neighbours.sin6_addr, all_nodes, sizeof all_nodes);
    neighbours.sin6_scope_id = interface;
}

struct pollfd mesh_socket_watch(void)
{
    return (struct pollfd){descriptor, POLLIN, 0};
}

void mesh_socket_serve(moteseal_runner *runner, uint32_t now_ms)
{
    uint8_t bytes[MOTESEAL_FRAME_MAX + 1]; /* the extra byte shows up one that is too large */
    struct sockaddr_in6 sender = {0};
    socklen_t sender_size = sizeof sender;
    const ssize_t size =
        recvfrom(descriptor, bytes, sizeof bytes, 0, (struct sockaddr *)&sender, &sender_size);
    if (size > 0) {
        moteseal_udp_endpoint from = {.port = ntohs(sender.sin6_port),
                                      .interface = (uint16_t)sender.sin6_scope_id};
        memcpy(from.address, &sender.sin6_addr, sizeof from.address);
        moteseal_runner_receive(runner, &from, bytes, (size_t)size, now_ms);
    }
}

void mesh_socket_send(void *context, const moteseal_udp_endpoint *to, const uint8_t *bytes,
                      size_t size)
{
    (void)context;
    struct sockaddr_in6 receiver = neighbours;
    if (to != NULL) {
        memcpy(&receiver.sin6_addr, to->address, sizeof to->address);
        receiver.sin6_port = htons(to->port);
        receiver.sin6_scope_id = to->interface;
    }
    if (to != NULL || neighbours.sin6_scope_id != 0) {
        (void)sendto(descriptor, bytes, size, 0, (struct sockaddr *)&receiver, sizeof receiver);
    }
}
