#include "cc2420.h"

#include <string.h>

#include "../../firmware/boards/cc2420_registers.h"
#include "../core.h"
#include "air.h"

#define REGULATOR_TIME (600 * MICROSECOND) /* the longest */
#define CRYSTAL_TIME (860 * MICROSECOND)
#define SYMBOL (16 * MICROSECOND)
#define BYTE_TIME (2 * SYMBOL)
#define TURNAROUND (12 * SYMBOL)
#define RSSI_TIME (8 * SYMBOL)
#define PREAMBLE_TIME (5 * BYTE_TIME)   /* with the start-of-frame delimiter */
#define PREAMBLE_SPARED (2 * BYTE_TIME) /* a receiver may miss so much of it */

#define FIFO_SIZE 128
#define CHECKSUM_SIZE 2
#define ADDRESSED_SIZE 7 /* of a frame, up to its short destination */
#define SIGNALS 32
#define STRENGTH 0xe2 /* -75 dBm */
#define CORRELATION 106

/* In a frame's first two bytes. */
#define TYPE_BITS 0x07
#define ACKNOWLEDGEMENT 0x02
#define ASKS_ACKNOWLEDGEMENT 0x20
#define DESTINATION_MODE 0x0c
#define SHORT_DESTINATION 0x08

typedef struct signal {
    uint64_t start, end;
    uint8_t frame[FIFO_SIZE];
    size_t size;
    bool is_intact;
} signal;

/* All that a reset clears. */
static struct {
    uint16_t registers[CC2420_TXFIFO];
    uint8_t ram[3 * FIFO_SIZE];
    uint64_t stable_at;    /* of the crystal */
    uint64_t sending_from; /* the preamble's start */
    uint64_t sending_until;
    uint64_t searching_from;
    bool is_on, has_sent, has_overflowed;
    bool acknowledges; /* which firmware cannot foresee, so it may cut that short, to no effect */
    size_t tx_size;
    uint8_t rx[FIFO_SIZE];
    bool begins_whole_frame[FIFO_SIZE];
    size_t rx_size;
    signal *locked; /* the frame that is coming in */
    size_t taken;   /* of its bytes, with the length */
    size_t kept;    /* of those, in the FIFO */
    bool is_refused;
} chip;

uint64_t cc2420_due = NEVER;

static uint64_t powered_at = NEVER, on_since, time_awake;
static bool needs_reset, is_selected, is_resetting;
static signal signals[SIGNALS];
static uint8_t command[2];
static size_t position; /* in the command */

static bool is_sending(void)
{
    return air_now < chip.sending_until;
}

bool cc2420_is_on(void)
{
    return chip.is_on;
}

bool cc2420_listens(void)
{
    return chip.is_on && !is_sending();
}

uint64_t cc2420_time_awake(void)
{
    return time_awake + (chip.is_on ? air_now - on_since : 0);
}

static void plan(void)
{
    cc2420_due = is_sending() ? chip.sending_until : NEVER;
    if (chip.locked != NULL) {
        cc2420_due = chip.locked->start + PREAMBLE_TIME + (chip.taken + 1) * BYTE_TIME;
        return;
    }
    for (const signal *each = signals; cc2420_listens() && each < &signals[SIGNALS]; each++) {
        const uint64_t delimiter = each->start + PREAMBLE_TIME;
        if (each->size > 0 && delimiter > air_now && delimiter < cc2420_due) {
            cc2420_due = delimiter;
        }
    }
}

static void switch_to(bool is_on)
{
    if (is_sending() && !chip.acknowledges) {
        fail("the firmware cut a frame of the CC2420's short");
    }
    if (is_on && air_now < chip.stable_at) {
        fail("the firmware started the CC2420 before its crystal");
    }
    time_awake = cc2420_time_awake();
    on_since = air_now;
    chip.sending_until = is_sending() ? air_now : chip.sending_until;
    chip.is_on = is_on;
    chip.locked = NULL;
    chip.searching_from = air_now + TURNAROUND;
}

static uint16_t checksum(const uint8_t *bytes, size_t size)
{
    unsigned sum = 0;
    for (size_t bit = 0; bit < 8 * size; bit++) {
        sum = sum >> 1 ^ ((sum ^ (unsigned)bytes[bit / 8] >> bit % 8) & 1 ? 0x8408 : 0);
    }
    return (uint16_t)sum;
}

static void transmit(const uint8_t *bytes, size_t size)
{
    uint8_t frame[FIFO_SIZE];
    const uint16_t sum = checksum(bytes, size);
    memcpy(frame, bytes, size);
    frame[size++] = (uint8_t)sum;
    frame[size++] = (uint8_t)(sum >> 8);
    switch_to(true);
    chip.sending_from = air_now + TURNAROUND;
    chip.sending_until = chip.sending_from + PREAMBLE_TIME + (1 + size) * BYTE_TIME;
    chip.searching_from = chip.sending_until + TURNAROUND;
    air_send(chip.sending_from, frame, size);
}

static void transmit_fifo(void)
{
    const size_t length = chip.ram[0] & 0x7fU;
    if (length < CHECKSUM_SIZE || chip.tx_size + CHECKSUM_SIZE <= length) {
        fail("the CC2420's TXFIFO underflowed");
    }
    transmit(&chip.ram[1], length - CHECKSUM_SIZE);
    chip.has_sent = true;
    chip.acknowledges = false;
}

void cc2420_hear(uint64_t start, const uint8_t *frame, size_t size, bool is_intact)
{
    signal heard = {start, start + PREAMBLE_TIME + (1 + size) * BYTE_TIME, {0}, size, is_intact};
    signal *spare = NULL;
    for (signal *each = signals; each < &signals[SIGNALS]; each++) {
        if (each->start < heard.end && heard.start < each->end) {
            each->is_intact = heard.is_intact = false;
        }
        spare = each->end + RSSI_TIME <= air_now || each->size == 0 ? each : spare;
    }
    if (spare == NULL || size >= FIFO_SIZE) {
        fail("the air is too crowded to emulate");
    }
    memcpy(heard.frame, frame, size);
    *spare = heard;
    plan();
}

static bool is_set(uint8_t address, uint16_t bits)
{
    return (chip.registers[address] & bits) != 0;
}

static bool names(const uint8_t *field, size_t own)
{
    return memcmp(field, &chip.ram[own], 2) == 0 || (field[0] & field[1]) == 0xff;
}

/* Acknowledgements always pass. Long addresses are not modelled, and never do. */
static bool is_recognized(const uint8_t *frame)
{
    return !is_set(CC2420_MDMCTRL0, CC2420_ADR_DECODE) ||
           (frame[0] & TYPE_BITS) == ACKNOWLEDGEMENT ||
           ((frame[1] & DESTINATION_MODE) == SHORT_DESTINATION &&
            names(&frame[3], CC2420_RAM_PANID) && names(&frame[5], CC2420_RAM_SHORTADR));
}

/* The strength and the verdict on the checksum take its place. */
static uint8_t next_byte(const signal *from)
{
    if (chip.taken == from->size) {
        return from->is_intact ? CC2420_CRC_OK | CORRELATION : CORRELATION / 2;
    }
    return chip.taken == 0                ? (uint8_t)from->size
           : chip.taken == from->size - 1 ? STRENGTH
                                          : from->frame[chip.taken - 1];
}

static void end_frame(const signal *from)
{
    chip.locked = NULL;
    chip.searching_from = air_now;
    if (chip.is_refused) {
        return;
    }
    chip.begins_whole_frame[chip.rx_size - chip.kept] = true;
    if (from->is_intact && (from->frame[0] & ASKS_ACKNOWLEDGEMENT) &&
        is_set(CC2420_MDMCTRL0, CC2420_AUTOACK)) {
        transmit((const uint8_t[]){ACKNOWLEDGEMENT, 0, from->frame[2]}, 3);
        chip.acknowledges = true;
    }
}

static void take_byte(const signal *from)
{
    if (!chip.is_refused && chip.rx_size == FIFO_SIZE) {
        chip.has_overflowed = true;
        chip.locked = NULL;
        return;
    }
    if (!chip.is_refused) {
        chip.begins_whole_frame[chip.rx_size] = false;
        chip.rx[chip.rx_size++] = next_byte(from);
        chip.kept++;
    }
    if (chip.taken == ADDRESSED_SIZE && !is_recognized(from->frame)) {
        chip.rx_size -= chip.kept;
        chip.kept = 0;
        chip.is_refused = true;
    }
    if (chip.taken++ == from->size) {
        end_frame(from);
    }
}

void cc2420_advance(void)
{
    if (chip.locked != NULL) {
        take_byte(chip.locked);
    }
    for (signal *each = signals; each < &signals[SIGNALS]; each++) {
        if (chip.locked == NULL && cc2420_listens() && !chip.has_overflowed && each->size > 0 &&
            each->start + PREAMBLE_TIME == air_now &&
            chip.searching_from <= each->start + PREAMBLE_SPARED) {
            chip.locked = each;
            chip.taken = chip.kept = 0;
            chip.is_refused = false;
        }
    }
    plan();
}

bool cc2420_fifo(void)
{
    return chip.rx_size > 0 && !chip.has_overflowed;
}

bool cc2420_fifop(void)
{
    return chip.has_overflowed || memchr(chip.begins_whole_frame, true, chip.rx_size) != NULL ||
           chip.rx_size > (chip.registers[CC2420_IOCFG0] & CC2420_FIFOP_THR);
}

bool cc2420_sfd(void)
{
    return is_sending() ? air_now >= chip.sending_from + PREAMBLE_TIME
                        : chip.locked != NULL && !chip.is_refused;
}

static bool has_strength(void)
{
    return cc2420_listens() && !chip.has_overflowed &&
           air_now >= (on_since > chip.sending_until ? on_since : chip.sending_until) + TURNAROUND +
                          RSSI_TIME;
}

/* The strength is a mean over eight symbols, so it takes one to rise and lingers for the rest. */
bool cc2420_cca(void)
{
    for (const signal *each = signals; each < &signals[SIGNALS]; each++) {
        if (each->size > 0 && each->start + SYMBOL <= air_now &&
            air_now < each->end + RSSI_TIME - SYMBOL) {
            return false;
        }
    }
    return has_strength();
}

static uint8_t status(void)
{
    return (uint8_t)((air_now >= chip.stable_at ? CC2420_XOSC16M_STABLE : 0) |
                     (is_sending() ? CC2420_TX_ACTIVE : 0) |
                     (has_strength() ? CC2420_RSSI_VALID : 0));
}

static void strobe(uint8_t which)
{
    switch (which) {
    case CC2420_SNOP:
        break;
    case CC2420_SXOSCON:
        chip.stable_at = chip.stable_at == NEVER ? air_now + CRYSTAL_TIME : chip.stable_at;
        break;
    case CC2420_SRXON:
        switch_to(true);
        break;
    case CC2420_STXON:
    case CC2420_STXONCCA:
        if (which == CC2420_STXON || cc2420_cca()) {
            transmit_fifo();
        }
        break;
    case CC2420_SRFOFF:
    case CC2420_SXOSCOFF:
        switch_to(false);
        chip.stable_at = which == CC2420_SXOSCOFF ? NEVER : chip.stable_at;
        break;
    case CC2420_SFLUSHRX:
        chip.rx_size = 0;
        chip.locked = NULL;
        chip.has_overflowed = false;
        break;
    case CC2420_SFLUSHTX:
        chip.tx_size = 0;
        break;
    default:
        fail("the emulator's CC2420 has no strobe 0x%02x", which);
    }
    plan();
}

static uint8_t read_fifo(void)
{
    if (chip.rx_size == 0) {
        fail("the CC2420's RXFIFO underflowed");
    }
    const uint8_t byte = chip.rx[0];
    chip.kept -= chip.kept == chip.rx_size;
    chip.rx_size--;
    memmove(chip.rx, &chip.rx[1], chip.rx_size);
    memmove(chip.begins_whole_frame, &chip.begins_whole_frame[1], chip.rx_size);
    return byte;
}

static uint8_t write_fifo(uint8_t byte)
{
    chip.tx_size = chip.has_sent ? 0 : chip.tx_size;
    chip.has_sent = false;
    if (chip.tx_size == FIFO_SIZE) {
        fail("the CC2420's TXFIFO overflowed");
    }
    chip.ram[chip.tx_size++] = byte;
    return status();
}

static uint8_t access_ram(uint8_t byte)
{
    const size_t address = ((command[1] & 0xc0U) << 1 | (command[0] & 0x7fU)) + position - 3;
    if (address >= sizeof chip.ram) {
        fail("the firmware reached beyond the CC2420's RAM");
    }
    const uint8_t before = chip.ram[address];
    chip.ram[address] = command[1] & CC2420_RAM_READ ? before : byte;
    return before;
}

/* High byte first. The next byte is then another command. */
static uint8_t access_register(uint8_t byte)
{
    uint16_t *value = &chip.registers[command[0] % CC2420_READ];
    const uint8_t before = (uint8_t)(position == 2 ? *value >> 8 : *value);
    if (position == 3 && !(command[0] & CC2420_READ)) {
        *value = (uint16_t)(command[1] << 8 | byte);
    }
    position %= 3;
    return before;
}

uint8_t cc2420_exchange(uint8_t byte)
{
    if (!is_selected) {
        return 0;
    }
    if (air_now < powered_at || needs_reset || is_resetting) {
        fail("the firmware used the CC2420 before its regulator had started and it was reset");
    }
    if (position < sizeof command) {
        command[position] = byte;
    }
    const bool is_ram = (command[0] & CC2420_RAM) != 0;
    const uint8_t address = command[0] % CC2420_READ;
    if (position++ == 0) {
        const uint8_t before = status();
        if (!is_ram && address < CC2420_MAIN) {
            strobe(address);
            position = 0;
        }
        return before;
    }
    if (!is_ram && address < CC2420_TXFIFO) {
        return access_register(byte);
    }
    if (air_now < chip.stable_at) {
        fail("the firmware used the CC2420's RAM before its crystal had started");
    }
    if (is_ram) {
        return position == 2 ? 0 : access_ram(byte);
    }
    return address == CC2420_TXFIFO ? write_fifo(byte) : read_fifo();
}

static void reset(void)
{
    switch_to(false);
    memset(&chip, 0, sizeof chip);
    chip.stable_at = NEVER;
    chip.registers[CC2420_MDMCTRL0] = 0x0ae2;
    chip.registers[CC2420_FSCTRL] = 0x4165;
    chip.registers[CC2420_IOCFG0] = 0x0040;
    plan();
}

/* It has no reset of its own at power-on. */
void cc2420_set_pins(bool regulator, bool resets, bool selected)
{
    if (!regulator || resets) {
        reset();
    }
    powered_at = !regulator ? NEVER : powered_at == NEVER ? air_now + REGULATOR_TIME : powered_at;
    needs_reset = !regulator || (needs_reset && !(is_resetting && air_now >= powered_at));
    is_resetting = resets;
    position = selected && is_selected ? position : 0;
    is_selected = selected;
}
