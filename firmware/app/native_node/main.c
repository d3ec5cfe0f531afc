/* The sensor node as a host program, with sockets in place of a gateway. mesh.h has its other use.
 *
 * usage: moteseal-node STORAGE STORAGE_SIZE HOST COAP_PORT HTTP_PORT NONCE_INTERVAL_MS COUPONS
 *                      [TABLE_SIZE PROVISIONING_SIZE CLOCKLESS]
 *
 * COUPONS is 1 or 0: whether it makes them while it is idle.
 *
 * Given the two sizes it takes commands, and reads that many bytes from its
 * launcher: the network's table, and its own provisioning. CLOCKLESS is 1 if no sample will have a
 * time, and otherwise 0. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../../boards/posix/storage.h"
#include "../../boards/posix/system.h"
#include "../../sensor_node/hardware.h"
#include "arguments.h"
#include "launcher.h"
#include "mesh.h"
#include "tcp.h"
#include "udp.h"

enum {
    STORAGE_PATH = 1,
    STORAGE_SIZE,
    HOST,
    COAP_PORT,
    HTTP_PORT,
    NONCE_INTERVAL,
    COUPONS,
    TABLE_SIZE,
    PROVISIONING_SIZE,
    CLOCKLESS,
    ARGUMENT_COUNT,
};

static storage file;
static moteseal_board board;
static sensor node;
static udp_server udp = {.web = &node.web, .observers = node.observers};
static tcp_server tcp;
static command_routes routes;

static void start(char **arguments)
{
    const char *path = arguments[STORAGE_PATH];
    uint32_t nonce_interval_ms = read_number(arguments[NONCE_INTERVAL]);
    bool with_coupons = read_number(arguments[COUPONS]) != 0;
    require(storage_open(&file, path, read_number(arguments[STORAGE_SIZE]), &board), "", path);
    board.entropy = system_entropy;
    require(udp_open(&udp, arguments[HOST], arguments[COAP_PORT]), "cannot serve CoAP on ",
            arguments[HOST]);
    require(listener_open(&tcp.listener, SOCK_STREAM, arguments[HOST], arguments[HTTP_PORT]),
            "cannot serve HTTP on ", arguments[HOST]);
    launcher_tell_ports(udp.listener.port, tcp.listener.port);
    sensor_start(&node, &board, nonce_interval_ms);
    node.collector = MOTESEAL_LINK_DECLINED; /* it has no gateway */
    coupons_start(&node.coupons, &node.node, with_coupons);
}

static void transmit(const uint8_t *frame, size_t size)
{
    routes_transmit(&routes, frame, size);
}

static void start_commands(char **arguments)
{
    static uint8_t table[TABLE_SIZE_MAX];
    static uint8_t provisioning[1024];
    static command_host host = {.milliseconds = system_milliseconds, .transmit = transmit};
    host.table = read_from_launcher(table, sizeof table, arguments[TABLE_SIZE]);
    host.provisioning =
        read_from_launcher(provisioning, sizeof provisioning, arguments[PROVISIONING_SIZE]);
    routes.commands.clockless = read_number(arguments[CLOCKLESS]) != 0;
    routes.web = &node.web;
    udp.routes = &routes;
    commands_start(&routes.commands, &node, &host);
}

int main(int count, char **arguments)
{
    if (count > 1 && strcmp(arguments[1], "--mesh") == 0) {
        return mesh_main(count, arguments);
    }
    if (count != ARGUMENT_COUNT && count != TABLE_SIZE) {
        (void)fputs("moteseal-node: start it with `moteseal node`\n", stderr);
        return UNUSABLE_INPUT;
    }
    start(arguments);
    if (count == ARGUMENT_COUNT) {
        start_commands(arguments);
    }
    for (;;) {
        int wait_ms = coupons_step(&node.coupons) ? 0 : WEB_TICK_MS;
        struct pollfd watches[2 + TCP_WATCHES];
        watches[0] = (struct pollfd){STDIN_FILENO, POLLIN, 0};
        watches[1] = (struct pollfd){udp.listener.socket, POLLIN, 0};
        if (poll(watches, 2 + tcp_watch(&tcp, &watches[2]), wait_ms) < 0 && errno != EINTR) {
            perror("moteseal-node");
            return UNUSABLE_INPUT;
        }
        uint32_t now_ms = system_milliseconds();
        /* The socket comes first: an acknowledgement in it frees an observer for the sample. */
        if (watches[1].revents != 0) {
            udp_serve(&udp, now_ms);
        }
        for (bool ready = watches[0].revents != 0; ready; ready = sensors_ready()) {
            sensor_take_sample(&node);
        }
        if (udp.routes != NULL) {
            commands_run(&routes.commands);
        }
        tcp_serve(&tcp, &watches[2], &node.web, now_ms);
        udp_notify(&udp, now_ms);
    }
}
