#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl*): for in6_pktinfo */

#include "udp.h"

#include <errno.h>
#include <netinet/in.h>
#include <string.h>

#include "moteseal/coap.h"

const char *udp_open(udp_server *server, const char *host, const char *port)
{
    const char *problem = listener_open(&server->listener, SOCK_DGRAM, host, port);
    if (problem != NULL) {
        return problem;
    }
    const int on = 1;
    const bool is_v6 = server->listener.family == AF_INET6; /* which takes IPv4 too */
    return setsockopt(server->listener.socket, is_v6 ? IPPROTO_IPV6 : IPPROTO_IP,
                      is_v6 ? IPV6_RECVPKTINFO : IP_PKTINFO, &on, sizeof on) == 0
               ? NULL
               : strerror(errno);
}

static udp_peer *find_by_number(udp_server *server, uint16_t number)
{
    for (size_t i = 0; i < UDP_PEERS; i++) {
        if (server->peers[i].address_size != 0 && server->peers[i].number == number) {
            return &server->peers[i];
        }
    }
    return NULL;
}

static bool is_observing(const udp_server *server, const udp_peer *peer)
{
    for (size_t i = 0; i < SENSOR_OBSERVERS; i++) {
        if (server->observers[i].active && server->observers[i].peer == peer->number) {
            return peer->address_size != 0;
        }
    }
    return false;
}

/* Sets the sender's number. A newcomer replaces the oldest peer that is not observing. */
static void give_number(udp_server *server, udp_peer *sender)
{
    for (size_t i = 0; i < UDP_PEERS; i++) {
        udp_peer *peer = &server->peers[i];
        if (peer->address_size == sender->address_size &&
            memcmp(&peer->address, &sender->address, sender->address_size) == 0) {
            sender->number = peer->number;
            *peer = *sender;
            return;
        }
    }
    do {
        sender->number = server->next_number++;
    } while (find_by_number(server, sender->number) != NULL);
    do {
        server->next_entry = (server->next_entry + 1) % UDP_PEERS;
    } while (is_observing(server, &server->peers[server->next_entry]));
    server->peers[server->next_entry] = *sender;
}

static struct msghdr envelope_for(udp_peer *peer, struct iovec *content)
{
    return (struct msghdr){.msg_name = &peer->address,
                           .msg_namelen = peer->address_size,
                           .msg_iov = content,
                           .msg_iovlen = 1,
                           .msg_control = peer->asked.bytes,
                           .msg_controllen = peer->asked_size};
}

/* Routes choose the way back, which may leave by another interface than the request came. */
static void forget_interface(const struct msghdr *envelope)
{
    struct cmsghdr *asked = CMSG_FIRSTHDR(envelope);
    if (asked != NULL) {
        size_t offset = asked->cmsg_level == IPPROTO_IP
                            ? offsetof(struct in_pktinfo, ipi_ifindex)
                            : offsetof(struct in6_pktinfo, ipi6_ifindex);
        memset(CMSG_DATA(asked) + offset, 0, sizeof(int));
    }
}

static ssize_t receive(const udp_server *server, udp_peer *sender, struct iovec content)
{
    *sender =
        (udp_peer){.address_size = sizeof sender->address, .asked_size = sizeof sender->asked};
    struct msghdr envelope = envelope_for(sender, &content);
    ssize_t size = recvmsg(server->listener.socket, &envelope, 0);
    if (size > 0) {
        forget_interface(&envelope);
        sender->address_size = envelope.msg_namelen;
        sender->asked_size = envelope.msg_controllen;
    }
    return size;
}

/* A datagram that cannot be sent is one more lost on the way, which CoAP allows for. */
static void send_to(const udp_server *server, udp_peer *peer, struct iovec content)
{
    if (peer == NULL || content.iov_len == 0) {
        return;
    }
    struct msghdr envelope = envelope_for(peer, &content);
    if (sendmsg(server->listener.socket, &envelope, 0) < 0) {
        envelope.msg_controllen = 0; /* it may have asked a group, from which nothing can come */
        (void)sendmsg(server->listener.socket, &envelope, 0);
    }
}

void udp_serve(udp_server *server, uint32_t now_ms)
{
    uint8_t message[SENSOR_MESSAGE_SIZE + 1]; /* the extra byte shows up one that is too large */
    udp_peer sender;
    ssize_t size = receive(server, &sender, (struct iovec){message, sizeof message});
    if (size > 0) {
        give_number(server, &sender);
        size_t reply_size = 0;
        if (server->routes != NULL) {
            reply_size = routes_answer(server->routes, sender.number, message, (size_t)size);
        }
        if (reply_size == 0) {
            reply_size = moteseal_coap_receive(server->web, sender.number, message, (size_t)size,
                                               SENSOR_MESSAGE_SIZE, now_ms);
        }
        send_to(server, &sender, (struct iovec){message, reply_size});
    }
}

void udp_notify(udp_server *server, uint32_t now_ms)
{
    uint8_t message[SENSOR_MESSAGE_SIZE];
    uint16_t number = 0;
    size_t size = 0;
    while ((size = moteseal_coap_notify(server->web, &number, message, sizeof message, now_ms))) {
        send_to(server, find_by_number(server, number), (struct iovec){message, size});
    }
}
