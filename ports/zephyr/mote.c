/* A mote on a thread of Zephyr's. Untested: see docs/firmware/systems.md. */
#include <string.h>
#include <zephyr/drivers/entropy.h>
#include <zephyr/kernel.h>
#include <zephyr/net/socket.h>

#include "moteseal/runner.h"
#include "storage.h"

#define HAS_NOISE (IS_ENABLED(CONFIG_ENTROPY_HAS_DRIVER) && DT_HAS_CHOSEN(zephyr_entropy))

BUILD_ASSERT(CONFIG_MOTESEAL_MOTE_STACK_SIZE >= MOTESEAL_PORT_STACK,
             "CONFIG_MOTESEAL_MOTE_STACK_SIZE is less than a mote needs: see moteseal/runner.h");

static K_THREAD_STACK_DEFINE(stack, CONFIG_MOTESEAL_MOTE_STACK_SIZE);
static struct k_thread thread;
static moteseal_runner runner;
static int udp;

static void send_datagram(void *context, const moteseal_udp_endpoint *to, const uint8_t *bytes,
                          size_t size)
{
    static const moteseal_udp_endpoint all_nodes = {{0xff, 0x02, [15] = 1}, MOTESEAL_UDP_PORT, 0};
    (void)context;
    to = to != NULL ? to : &all_nodes;
    struct sockaddr_in6 remote = {
        .sin6_family = AF_INET6, .sin6_port = htons(to->port), .sin6_scope_id = to->interface};
    memcpy(&remote.sin6_addr, to->address, sizeof to->address);
    (void)zsock_sendto(udp, bytes, size, ZSOCK_MSG_DONTWAIT, (struct sockaddr *)&remote,
                       sizeof remote);
}

/* Its buffer is off the stack while the mote verifies. */
__attribute__((noinline)) static void listen_for(uint32_t wait_ms)
{
    struct zsock_pollfd watch = {.fd = udp, .events = ZSOCK_POLLIN};
    if (zsock_poll(&watch, 1, (int)wait_ms) <= 0) {
        return;
    }
    uint8_t bytes[MOTESEAL_FRAME_MAX + 1]; /* the extra byte shows up one that is too large */
    struct sockaddr_in6 remote = {0};
    socklen_t remote_size = sizeof remote;
    const ssize_t size = zsock_recvfrom(udp, bytes, sizeof bytes, ZSOCK_MSG_DONTWAIT,
                                        (struct sockaddr *)&remote, &remote_size);
    if (size > 0) {
        moteseal_udp_endpoint from = {.port = ntohs(remote.sin6_port),
                                      .interface = remote.sin6_scope_id};
        memcpy(from.address, &remote.sin6_addr, sizeof from.address);
        moteseal_runner_receive(&runner, &from, bytes, (size_t)size, k_uptime_get_32());
    }
}

static void run(void *first, void *second, void *third)
{
    (void)first, (void)second, (void)third;
    for (;;) {
        listen_for(moteseal_runner_step(&runner, k_uptime_get_32()));
    }
}

#if HAS_NOISE
/* Nothing that a mote does relies on it, so a failure only leaves the bytes as they are. */
static void read_noise(void *context, uint8_t *bytes, size_t size)
{
    (void)context;
    (void)entropy_get_entropy(DEVICE_DT_GET(DT_CHOSEN(zephyr_entropy)), bytes, (uint16_t)size);
}
#endif

moteseal_status moteseal_port_launch(const moteseal_application *application)
{
    const struct sockaddr_in6 local = {.sin6_family = AF_INET6,
                                       .sin6_port = htons(MOTESEAL_UDP_PORT)};
    if (!moteseal_zephyr_open_storage(&runner.board)) {
        return MOTESEAL_STORAGE_FAILED;
    }
    udp = zsock_socket(AF_INET6, SOCK_DGRAM, IPPROTO_UDP);
    if (udp < 0) {
        return MOTESEAL_NO_ROOM;
    }
    if (zsock_bind(udp, (const struct sockaddr *)&local, sizeof local) != 0) {
        (void)zsock_close(udp);
        return MOTESEAL_NO_ROOM;
    }
#if HAS_NOISE
    runner.board.entropy = read_noise;
#endif
    runner.application = application;
    runner.send = send_datagram;
    /* Below the application, since a verification is long. */
    k_thread_create(&thread, stack, K_THREAD_STACK_SIZEOF(stack), run, NULL, NULL, NULL,
                    K_LOWEST_APPLICATION_THREAD_PRIO, 0, K_NO_WAIT);
    return MOTESEAL_OK;
}
