#include "mesh.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../../boards/posix/storage.h"
#include "../../boards/posix/system.h"
#include "arguments.h"
#include "gateway_line.h"
#include "launcher.h"
#include "mesh_socket.h"
#include "mesh_web.h"
#include "moteseal/runner.h"
#include "moteseal/wipe.h"

enum {
    STORAGE_PATH = 2,
    STORAGE_SIZE,
    SOCKET,
    INTERFACE,
    PARENT_SIZE,
    LINE,
    STATION_TABLE_SIZE,
    NETWORK_TABLE_SIZE,
    HOST,
    COAP_PORT,
    HTTP_PORT,
    NONCE_INTERVAL,
    ARGUMENT_COUNT,
};

enum {
    STATUS,
    TAKEN,
    OBEYED,
    PLACE,
};

enum {
    WATCH_LAUNCHER,
    WATCH_SOCKET,
    WATCH_LINE,
    WATCH_WEB,
};

enum {
    LATENCY_MS = 1000, /* it has no battery to save */
    PLACE_MS = 30000,
    LABEL_SIZE = 4,
};

static moteseal_runner runner;
static moteseal_udp_endpoint parent;
static bool serves;

/* The sample that waits for a round. */
static struct {
    bool is_there;
    uint8_t label[LABEL_SIZE];
    int32_t values[MOTESEAL_CHANNELS_MAX];
} waiting;

static bool name_parent(moteseal_udp_endpoint *named)
{
    *named = parent;
    return parent.port != 0;
}

static void show(moteseal_status status)
{
    const uint8_t message[] = {STATUS, (uint8_t)status};
    launcher_tell(message, sizeof message, NULL, 0);
}

static void obey(moteseal_mote *mote, const moteseal_action *command)
{
    static uint8_t payload[UINT16_MAX + UINT8_MAX];
    (void)mote;
    const bool is_piece = command->kind == MOTESEAL_OBEY_PIECE;
    const size_t offset = is_piece ? command->offset : 0;
    if (is_piece) {
        memcpy(&payload[offset], command->bytes, command->size);
    }
    if (is_piece && !command->is_last) {
        return;
    }
    const uint16_t signer = htons(command->signer);
    const uint32_t counter = htonl(command->counter);
    uint8_t head[2 + sizeof signer + sizeof counter] = {OBEYED, command->verb};
    memcpy(&head[2], &signer, sizeof signer);
    memcpy(&head[2 + sizeof signer], &counter, sizeof counter);
    launcher_tell(head, sizeof head, is_piece ? payload : command->bytes, offset + command->size);
}

static void tell_place(uint32_t now_ms)
{
    static uint8_t told[6];
    static uint32_t told_ms;
    uint32_t seconds = 0;
    const uint16_t numbers[] = {htons(moteseal_mote_parent(&runner.mote)),
                                htons(moteseal_mote_held(&runner.mote))};
    uint8_t place[sizeof told] = {PLACE};
    memcpy(&place[1], numbers, sizeof numbers);
    place[1 + sizeof numbers] = moteseal_mote_time(&runner.mote, now_ms, &seconds, &seconds);
    if (memcmp(place, told, sizeof told) != 0 || now_ms - told_ms >= PLACE_MS) {
        memcpy(told, place, sizeof told);
        told_ms = now_ms;
        launcher_tell(place, sizeof place, NULL, 0);
    }
}

/* Gives whether the mote took one. */
static bool offer_sample(void)
{
    const uint8_t channels = moteseal_mote_channels(&runner.mote);
    if (!waiting.is_there && launcher_has_more()) {
        launcher_read(waiting.label, sizeof waiting.label);
        launcher_read((uint8_t *)waiting.values, channels * sizeof *waiting.values);
        for (uint8_t i = 0; i < channels; i++) {
            waiting.values[i] = (int32_t)ntohl((uint32_t)waiting.values[i]);
        }
        waiting.is_there = true;
    }
    if (!waiting.is_there ||
        moteseal_mote_sample(&runner.mote, waiting.values, channels,
                             serves ? MOTESEAL_ALARM : MOTESEAL_SEALED) != MOTESEAL_OK) {
        return false;
    }
    const uint8_t kind = TAKEN;
    launcher_tell(&kind, 1, waiting.label, sizeof waiting.label);
    moteseal_wipe(&waiting, sizeof waiting);
    if (serves) {
        mesh_web_note_sample();
    }
    return true;
}

static void start(char **arguments)
{
    static storage file;
    static uint8_t station_table[TABLE_SIZE_MAX];
    static uint8_t network_table[TABLE_SIZE_MAX];
    static moteseal_application application = {.latency_ms = LATENCY_MS,
                                               .verbs = UINT16_MAX,
                                               .takes_long = true,
                                               .obey = obey,
                                               .name_parent = name_parent,
                                               .show = show};

    const char *path = arguments[STORAGE_PATH];
    require(storage_open(&file, path, read_number(arguments[STORAGE_SIZE]), &runner.board), "",
            path);
    runner.board.entropy = system_entropy;
    runner.application = &application;
    runner.send = mesh_socket_send;
    mesh_socket_adopt((int)read_number(arguments[SOCKET]), read_number(arguments[INTERFACE]));
    if (read_number(arguments[LINE]) != 0) {
        gateway_line_adopt(&runner.mote, (int)read_number(arguments[LINE]));
        application.uplink = gateway_line_send;
    }
    if (serves) {
        mesh_web_open(&runner.mote, arguments[HOST], arguments[COAP_PORT], arguments[HTTP_PORT],
                      read_number(arguments[NONCE_INTERVAL]));
    } else {
        launcher_tell_ports(0, 0);
    }
    (void)read_from_launcher((uint8_t *)&parent, sizeof parent, arguments[PARENT_SIZE]);
    application.station_table =
        read_from_launcher(station_table, sizeof station_table, arguments[STATION_TABLE_SIZE]);
    application.network_table =
        read_from_launcher(network_table, sizeof network_table, arguments[NETWORK_TABLE_SIZE]);
}

static uint32_t at_most(uint32_t number, uint32_t limit)
{
    return number < limit ? number : limit;
}

/* Until the node or its launcher ends. */
static void run(void)
{
    for (;;) {
        uint32_t wait_ms = moteseal_runner_step(&runner, system_milliseconds());
        if (!runner.is_running) {
            return;
        }
        wait_ms = offer_sample() ? 0 : at_most(wait_ms, serves ? WEB_TICK_MS : PLACE_MS);
        struct pollfd watches[WATCH_WEB + WEB_WATCHES];
        watches[WATCH_LAUNCHER] = (struct pollfd){STDIN_FILENO, waiting.is_there ? 0 : POLLIN, 0};
        watches[WATCH_SOCKET] = mesh_socket_watch();
        watches[WATCH_LINE] = gateway_line_watch();
        const size_t watched = WATCH_WEB + (serves ? mesh_web_watch(&watches[WATCH_WEB]) : 0);
        tell_place(system_milliseconds());
        if (poll(watches, watched, (int)wait_ms) < 0 && errno != EINTR) {
            perror("moteseal-node");
            return;
        }
        if ((watches[WATCH_LAUNCHER].revents & POLLHUP) != 0) {
            return;
        }
        if (watches[WATCH_SOCKET].revents != 0) {
            mesh_socket_serve(&runner, system_milliseconds());
        }
        if (watches[WATCH_LINE].revents != 0) {
            gateway_line_serve();
        }
        if (serves) {
            mesh_web_serve(&watches[WATCH_WEB], system_milliseconds());
        }
    }
}

int mesh_main(int count, char **arguments)
{
    if (count == HOST || count == ARGUMENT_COUNT) {
        serves = count == ARGUMENT_COUNT;
        start(arguments);
        run();
    }
    return UNUSABLE_INPUT;
}
