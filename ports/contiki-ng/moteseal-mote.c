/* A mote as a process of Contiki-NG's. */
#include <string.h>

#include "contiki.h"
#include "dev/watchdog.h"
#include "lib/csprng.h"
#include "moteseal-storage.h"
#include "moteseal/runner.h"
#include "net/ipv6/simple-udp.h"

PROCESS(moteseal_process, "moteseal");

static moteseal_runner runner;
static struct simple_udp_connection connection;

/* The ticks may wrap at a time that is no whole turn of the milliseconds. */
static uint32_t now_ms(void)
{
    static uint64_t ticks;
    static clock_time_t read_at;
    const clock_time_t now = clock_time();
    ticks += (clock_time_t)(now - read_at);
    read_at = now;
    return (uint32_t)(ticks * 1000 / CLOCK_SECOND);
}

static void send_datagram(void *context, const moteseal_udp_endpoint *to, const uint8_t *bytes,
                          size_t size)
{
    (void)context;
    uip_ipaddr_t address;
    uip_create_linklocal_allnodes_mcast(&address);
    if (to != NULL) {
        memcpy(&address, to->address, sizeof address);
    }
    simple_udp_sendto_port(&connection, bytes, (uint16_t)size, &address,
                           to != NULL ? to->port : MOTESEAL_UDP_PORT);
}

static void take_datagram(struct simple_udp_connection *unused, const uip_ipaddr_t *sender,
                          uint16_t sender_port, const uip_ipaddr_t *receiver,
                          uint16_t receiver_port, const uint8_t *bytes, uint16_t size)
{
    (void)unused, (void)receiver, (void)receiver_port;
    moteseal_udp_endpoint from = {.port = sender_port};
    memcpy(from.address, sender, sizeof from.address);
    moteseal_runner_receive(&runner, &from, bytes, size, now_ms());
    process_poll(&moteseal_process);
}

PROCESS_THREAD(moteseal_process, event, data)
{
    static struct etimer timer;
    (void)event, (void)data;
    PROCESS_BEGIN();
    process_poll(&moteseal_process);
    for (;;) {
        PROCESS_YIELD(); /* so that the network has a turn, and a step has the whole stack */
        const uint32_t wait_ms = moteseal_runner_step(&runner, now_ms());
        if (wait_ms > 0) {
            etimer_set(&timer, (clock_time_t)(((uint64_t)wait_ms * CLOCK_SECOND + 999) / 1000));
        } else {
            process_poll(&moteseal_process);
        }
    }
    PROCESS_END();
}

static void feed_watchdog(void *context)
{
    (void)context;
    watchdog_periodic();
}

/* It has given bytes once, so it is seeded. */
static void read_noise(void *context, uint8_t *bytes, size_t size)
{
    (void)context;
    (void)csprng_rand(bytes, size);
}

moteseal_status moteseal_port_launch(const moteseal_application *application)
{
    /* For stack.ld. Interrupts and the scheduler share the stack. */
    __asm__(".globl moteseal_stack_needed\n.set moteseal_stack_needed, %c0"
            :
            : "i"(MOTESEAL_PORT_STACK + 256));
    if (!moteseal_contiki_open_storage(&runner.board)) {
        return MOTESEAL_STORAGE_FAILED;
    }
    uint8_t noise = 0;
    runner.board.entropy = csprng_rand(&noise, sizeof noise) ? read_noise : NULL;
    runner.board.yield = feed_watchdog;
    runner.application = application;
    runner.send = send_datagram;
    if (!simple_udp_register(&connection, MOTESEAL_UDP_PORT, NULL, 0, take_datagram)) {
        return MOTESEAL_NO_ROOM;
    }
    process_start(&moteseal_process, NULL);
    return MOTESEAL_OK;
}
