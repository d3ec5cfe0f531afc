/* A mote on a thread of RIOT's, with a socket on every interface. */
#include <assert.h>
#include <string.h>

#include "moteseal/runner.h"
#include "net/ipv6/addr.h"
#include "net/sock/udp.h"
#include "periph/hwrng.h"
#include "storage.h"
#include "thread.h"
#include "time_units.h"
#include "ztimer.h"

#ifndef MOTESEAL_STACK_SIZE
#define MOTESEAL_STACK_SIZE (MOTESEAL_PORT_STACK + THREAD_STACKSIZE_MINIMUM)
#endif
static_assert(MOTESEAL_STACK_SIZE >= MOTESEAL_PORT_STACK + sizeof(thread_t),
              "MOTESEAL_STACK_SIZE is less than a mote needs: see moteseal/runner.h");

static moteseal_runner runner;
static sock_udp_t udp;

static void send_datagram(void *context, const moteseal_udp_endpoint *to, const uint8_t *bytes,
                          size_t size)
{
    (void)context;
    sock_udp_ep_t remote = {.family = AF_INET6, .port = MOTESEAL_UDP_PORT};
    memcpy(remote.addr.ipv6, to != NULL ? to->address : ipv6_addr_all_nodes_link_local.u8,
           sizeof remote.addr.ipv6);
    if (to != NULL) {
        remote.port = to->port;
        remote.netif = to->interface;
    }
    (void)sock_udp_send(&udp, bytes, size, &remote);
}

/* Its buffer is off the stack while the mote verifies. */
__attribute__((noinline)) static void listen_for(uint32_t wait_ms)
{
    uint8_t bytes[MOTESEAL_FRAME_MAX];
    sock_udp_ep_t remote;
    const ssize_t size = sock_udp_recv(&udp, bytes, sizeof bytes, wait_ms * US_PER_MS, &remote);
    if (size > 0) {
        moteseal_udp_endpoint from = {.port = remote.port, .interface = remote.netif};
        memcpy(from.address, remote.addr.ipv6, sizeof from.address);
        moteseal_runner_receive(&runner, &from, bytes, (size_t)size, ztimer_now(ZTIMER_MSEC));
    }
}

static void *run(void *unused)
{
    (void)unused;
    ztimer_acquire(ZTIMER_MSEC);
    for (;;) {
        listen_for(moteseal_runner_step(&runner, ztimer_now(ZTIMER_MSEC)));
    }
    return NULL;
}

#ifdef MODULE_PERIPH_HWRNG
static void read_noise(void *context, uint8_t *bytes, size_t size)
{
    (void)context;
    hwrng_read(bytes, size);
}
#endif

moteseal_status moteseal_port_launch(const moteseal_application *application)
{
    static char stack[MOTESEAL_STACK_SIZE];
    const sock_udp_ep_t local = {.family = AF_INET6, .port = MOTESEAL_UDP_PORT};
    if (!moteseal_riot_open_storage(&runner.board)) {
        return MOTESEAL_STORAGE_FAILED;
    }
    if (sock_udp_create(&udp, &local, NULL, 0) != 0) {
        return MOTESEAL_NO_ROOM;
    }
#ifdef MODULE_PERIPH_HWRNG
    runner.board.entropy = read_noise;
#endif
    runner.application = application;
    runner.send = send_datagram;
    /* Below the application, since a verification is long. */
    return thread_create(stack, sizeof stack, THREAD_PRIORITY_MAIN + 1, 0, run, NULL, "moteseal") >
                   0
               ? MOTESEAL_OK
               : MOTESEAL_NO_ROOM;
}
