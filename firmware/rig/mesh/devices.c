/* The devices of an emulated mote or sink. The host keeps its clock, and the node stands still
 * whenever it waits for the probe. Numbers are big-endian. The node tells:
 *
 *   STATUS  a status (1), its address (2) and its channels (1)
 *   LINE    the bytes that it has written to the serial line
 *   WAIT    for how long (4), its parent (2), the samples it holds (2), whether it has a time (1)
 *   SAMPLE  nothing more
 *   OBEY    the signer (2), the counter (4), an offset (2) and the payload from there to its end
 *   PIECE   likewise, but more is to come
 *
 * It stands still at first, and after WAIT, SAMPLE and OBEY. The host gives the time (4), and:
 *
 *   RESUME  nothing more. It ends a wait
 *   BYTES   a count (2), and that many bytes from the serial line. Only after a WAIT
 *   VALUES  a carriage (1), a count (1) and the values (4 each). The node tells the status (1) of
 *           that sample, and stands still again */
#include "../../app/mesh/devices.h"

#include "../../boards/port.h"
#include "../probe.h"
#include "moteseal/wipe.h"

#define SUPPLY_MILLIVOLTS 3000U /* of every emulated board */

enum {
    RESUME,
    BYTES,
    VALUES
};

enum {
    STATUS,
    LINE,
    WAIT,
    SAMPLE,
    OBEY,
    PIECE
};

static moteseal_mote *shown;
static uint32_t now_ms;
static uint16_t unread;
static bool is_writing;

static uint32_t read_number(uint8_t size)
{
    uint32_t number = 0;
    for (; size > 0; size--) {
        number = number << 8 | probe_read();
    }
    return number;
}

static void write_number(uint32_t number, uint8_t size)
{
    for (; size > 0; size--) {
        probe_write((uint8_t)(number >> (8 * (size - 1))));
    }
}

static void begin_message(uint8_t kind)
{
    if (is_writing) {
        probe_raise(PROBE_SEND);
    }
    is_writing = kind == LINE;
    probe_write(kind);
}

/* Consumes the whole request, even one with too many values. */
static moteseal_status take_sample(moteseal_mote *mote, moteseal_carriage carriage)
{
    int32_t values[MOTESEAL_CHANNELS_MAX];
    const uint8_t count = probe_read();
    for (uint8_t i = 0; i < count; i++) {
        values[i % MOTESEAL_CHANNELS_MAX] = (int32_t)read_number(4);
    }
    const moteseal_status status = moteseal_mote_sample(mote, values, count, carriage);
    moteseal_wipe(values, sizeof values);
    return status;
}

static void stand_still(void)
{
    for (;;) {
        now_ms = read_number(4);
        const uint8_t order = probe_read();
        if (order != VALUES) {
            unread = order == BYTES ? (uint16_t)read_number(2) : 0;
            return;
        }
        probe_write((uint8_t)take_sample(shown, (moteseal_carriage)probe_read()));
        probe_raise(PROBE_SEND);
    }
}

void devices_start(moteseal_board *board)
{
    port_start();
    port_describe(board);
    stand_still();
}

void devices_show(moteseal_mote *mote, moteseal_status status)
{
    shown = mote;
    moteseal_mote_set_battery(mote, SUPPLY_MILLIVOLTS);
    begin_message(STATUS);
    probe_write((uint8_t)status);
    write_number(moteseal_mote_address(mote), 2);
    probe_write(moteseal_mote_channels(mote));
    probe_raise(PROBE_SEND);
}

uint32_t clock_now(void)
{
    return now_ms;
}

int line_get(uint32_t wait_ms)
{
    if (unread == 0) {
        uint32_t seconds = 0;
        begin_message(WAIT);
        write_number(wait_ms, 4);
        write_number(moteseal_mote_parent(shown), 2);
        write_number(moteseal_mote_held(shown), 2);
        probe_write(moteseal_mote_time(shown, now_ms, &seconds, &seconds));
        probe_raise(PROBE_SEND);
        stand_still();
    }
    if (unread == 0) {
        return -1;
    }
    unread--;
    return probe_read();
}

void line_put(void *context, uint8_t byte)
{
    (void)context;
    if (!is_writing) {
        begin_message(LINE);
    }
    probe_write(byte);
}

void sensors_sample(moteseal_mote *mote)
{
    (void)mote;
    begin_message(SAMPLE);
    probe_raise(PROBE_SEND);
    stand_still();
}

uint16_t actuator_verbs(void)
{
    return UINT16_MAX;
}

uint8_t actuator_act(const moteseal_action *command)
{
    begin_message(command->is_last ? OBEY : PIECE);
    write_number(command->signer, 2);
    write_number(command->counter, 4);
    write_number(command->offset, 2);
    for (uint8_t i = 0; i < command->size; i++) {
        probe_write(command->bytes[i]);
    }
    probe_raise(PROBE_SEND);
    if (command->is_last) {
        stand_still();
    }
    return 0;
}
