#include "cc2420.h"

#include "../../node/src/base/rom.h"
#include "cc2420_registers.h"
#include "mote_port.h"

#ifndef RADIO_CHANNEL
#define RADIO_CHANNEL 26
#endif

#define REGULATOR_TICKS 2 /* one whole, since the count may be about to change */
#define CRYSTAL_TICKS 1
#define START_TICKS (PORT_WAKE_TICKS + REGULATOR_TICKS + CRYSTAL_TICKS)
#define ACKNOWLEDGED_US 580 /* from a frame's end to its acknowledgement's, and a margin */

/* Every wait is bounded, for a chip that has hung. Its next sleep takes its power, which resets it.
 * These polls outlast the crystal's start, and the longest frame, at least twice. */
#define STATUS_POLLS 1000U
#define SFD_POLLS 16384U
#define FIFO_FRAMES 22U /* the most that it holds */

#define CHECKSUM_SIZE 2U
#define ACKNOWLEDGEMENT_SIZE 3U
#define SEQUENCE_AT 2

/* In a frame's first byte. */
#define TYPE_BITS 0x07U
#define DATA 0x01U
#define ACKNOWLEDGEMENT 0x02U
#define ASKS_ACKNOWLEDGEMENT 0x20U

#define SET(address, value) address, (uint8_t)((value) >> 8), (uint8_t)(value)

enum {
    OFF,
    POWERED,
    STARTING, /* its crystal */
    READY,
    LISTENING
};

static uint8_t state;
static uint16_t powered_at;

static void send(const uint8_t *bytes, uint8_t size)
{
    port_transfer(NULL, bytes, NULL, size);
}

static void fetch(uint8_t *bytes, uint8_t size)
{
    port_transfer(NULL, NULL, bytes, size);
}

/* Gives the status. */
static uint8_t begin(uint8_t command)
{
    port_select_radio();
    return port_exchange(command);
}

static uint8_t strobe(uint8_t command)
{
    const uint8_t status = begin(command);
    port_deselect_radio();
    return status;
}

static void await_status(uint8_t bit)
{
    port_select_radio();
    for (uint16_t polls = STATUS_POLLS; polls > 0 && !(port_exchange(CC2420_SNOP) & bit); polls--) {
    }
    port_deselect_radio();
}

/* A call would lengthen the gap between two copies, which a sniff must not fit in. */
PORT_INLINE void await_sfd(bool level)
{
    for (uint16_t polls = SFD_POLLS; polls > 0 && port_radio_sfd() != level; polls--) {
    }
}

static bool is_within(uint16_t began, uint16_t duration)
{
    return (uint16_t)(port_fine_time() - began) < duration;
}

static void power_on(void)
{
    if (state == OFF) {
        port_power_radio();
        powered_at = port_ticks();
        state = POWERED;
    }
}

static void start_crystal(void)
{
    static const uint8_t settings[] MOTESEAL_ROM = {
        CC2420_SXOSCON,
        SET(CC2420_MDMCTRL0, 0x0ae2U | CC2420_AUTOACK),
        SET(CC2420_MDMCTRL1, 20U << 6), /* this and RXCTRL1 as the data sheet advises */
        SET(CC2420_RXCTRL1, 0x2a56U),
        SET(CC2420_RSSI, 0xd380U), /* busy from -90 dBm, so that a far neighbour wakes it */
        SET(CC2420_FSCTRL, 0x4000U + 357 + 5 * (RADIO_CHANNEL - 11)),
        SET(CC2420_SECCTRL0, 0x0144U),        /* leaves secured frames alone */
        SET(CC2420_IOCFG0, CC2420_FIFOP_THR), /* FIFOP means a whole frame */
    };
    power_on();
    if (state == POWERED) {
        while ((uint16_t)(port_ticks() - powered_at) < REGULATOR_TICKS) {
        }
        port_end_radio_reset();
        port_select_radio();
        for (const uint8_t *each = settings; each < &settings[sizeof settings]; each++) {
            (void)port_exchange(moteseal_rom_byte(each));
        }
        port_deselect_radio();
        state = STARTING;
    }
}

/* The PAN and the address follow each other, low byte first, in the chip as in `link`. */
static void make_ready(const moteseal_radio *link)
{
    if (state < READY) {
        start_crystal();
        await_status(CC2420_XOSC16M_STABLE);
        (void)begin((uint8_t)(CC2420_RAM | CC2420_RAM_PANID));
        (void)port_exchange(CC2420_RAM_PANID >> 7 << 6);
        send((const uint8_t *)&link->pan, sizeof link->pan + sizeof link->address);
        port_deselect_radio();
        state = READY;
    }
}

/* The data sheet asks for a byte to be read first, and for two strobes. */
static void discard(void)
{
    if (port_radio_fifo() || port_radio_fifop()) {
        (void)begin(CC2420_READ | CC2420_RXFIFO);
        (void)port_exchange(0);
        port_deselect_radio();
        (void)strobe(CC2420_SFLUSHRX);
        (void)strobe(CC2420_SFLUSHRX);
    }
}

static void stop_listening(void)
{
    if (state == LISTENING) {
        (void)strobe(CC2420_SRFOFF);
        discard();
        state = READY;
    }
}

int16_t cc2420_sleep(int16_t ticks)
{
    stop_listening();
    if (ticks > START_TICKS) {
        port_unpower_radio();
        state = OFF;
        return (int16_t)(ticks - START_TICKS);
    }
    if (ticks > CRYSTAL_TICKS) {
        power_on();
        return (int16_t)(ticks - CRYSTAL_TICKS);
    }
    start_crystal();
    return ticks;
}

bool cc2420_is_off(void)
{
    return state == OFF;
}

void cc2420_listen(const moteseal_radio *link)
{
    make_ready(link);
    if (state == READY) {
        (void)strobe(CC2420_SRXON);
        state = LISTENING;
    }
}

/* Reads the frame that has come, if it is sound and has at most `room` bytes. Gives its size. */
static uint8_t unload(uint8_t *frame, uint8_t room)
{
    if (!port_radio_fifop()) {
        return 0;
    }
    if (port_radio_fifo()) { /* or else it has overflowed */
        (void)begin(CC2420_READ | CC2420_RXFIFO);
        const uint8_t size = (uint8_t)((port_exchange(0) & 0x7fU) - CHECKSUM_SIZE);
        if (size <= room) {
            fetch(frame, size);
            (void)port_exchange(0); /* its strength */
            const uint8_t verdict = port_exchange(0);
            port_deselect_radio();
            return verdict & CC2420_CRC_OK ? size : 0;
        }
        port_deselect_radio();
    }
    discard();
    return 0;
}

bool cc2420_take(moteseal_radio *link)
{
    for (uint8_t frames = FIFO_FRAMES; frames > 0 && port_radio_fifop(); frames--) {
        const uint16_t began = port_fine_time();
        link->inbox_size = unload(link->inbox, sizeof link->inbox);
        const uint8_t first = link->inbox[0];
        if (link->inbox_size > 0 && (first & TYPE_BITS) == DATA) {
            while ((first & ASKS_ACKNOWLEDGEMENT) && is_within(began, PORT_FINE(ACKNOWLEDGED_US))) {
            }
            return true;
        }
    }
    return false;
}

static bool is_busy(const moteseal_radio *link)
{
    cc2420_listen(link);
    await_status(CC2420_RSSI_VALID);
    if (!port_radio_cca() || port_radio_fifop()) {
        return true;
    }
    stop_listening();
    return false;
}

/* A receiver that is on already needs no time to settle, so its assessments are a little further
 * apart. That happens only before sending. */
static bool sniff(const moteseal_radio *link)
{
    const uint16_t began = port_fine_time();
    if (is_busy(link)) {
        return true;
    }
    while (is_within(began, PORT_FINE(MOTESEAL_RADIO_SNIFF_US))) {
    }
    return is_busy(link);
}

/* The chip lowers SFD early, and leaves FIFOP low, for a frame that is another's. */
static bool receive(moteseal_radio *link, uint16_t patience)
{
    cc2420_listen(link);
    const uint16_t began = port_fine_time();
    uint16_t heard = began;
    bool was_in_frame = false;
    while (is_within(began, PORT_FINE(MOTESEAL_RADIO_LONGEST_US)) && is_within(heard, patience)) {
        bool is_in_frame = port_radio_sfd();
        if (port_radio_fifop()) {
            if (cc2420_take(link)) {
                return true;
            }
            is_in_frame = false;
        } else if (was_in_frame && !is_in_frame) {
            break;
        }
        was_in_frame = is_in_frame;
        if (!port_radio_cca()) {
            heard = port_fine_time();
        }
    }
    return false;
}

static void load(const moteseal_radio *link)
{
    stop_listening();
    (void)strobe(CC2420_SFLUSHTX);
    (void)begin(CC2420_TXFIFO);
    (void)port_exchange((uint8_t)(link->frame_size + CHECKSUM_SIZE));
    send(link->frame, link->frame_size);
    port_deselect_radio();
}

/* It gives up before any longer frame could end, which the chip would acknowledge. */
static bool transmit(const moteseal_radio *link)
{
    (void)strobe(CC2420_STXON);
    state = LISTENING;
    await_sfd(true);
    await_sfd(false);
    const uint16_t ended = port_fine_time();
    while (!port_radio_sfd()) {
        if ((uint16_t)(port_fine_time() - ended) >= PORT_FINE(MOTESEAL_RADIO_ANSWER_US)) {
            return false;
        }
    }
    while (!port_radio_fifop() && is_within(ended, PORT_FINE(ACKNOWLEDGED_US + 50))) {
    }
    uint8_t answer[ACKNOWLEDGEMENT_SIZE];
    const bool is_whole = unload(answer, sizeof answer) == sizeof answer;
    stop_listening();
    return is_whole && (answer[0] & TYPE_BITS) == ACKNOWLEDGEMENT &&
           answer[SEQUENCE_AT] == link->frame[SEQUENCE_AT];
}

bool cc2420_obey(moteseal_radio *link, moteseal_radio_order order)
{
    if (order != MOTESEAL_RADIO_REPEAT) {
        make_ready(link);
        if (order == MOTESEAL_RADIO_SNIFF) {
            return sniff(link);
        }
        if (order != MOTESEAL_RADIO_SEND) {
            return receive(link, order == MOTESEAL_RADIO_RECEIVE
                                     ? PORT_FINE(MOTESEAL_RADIO_SILENCE_US)
                                     : PORT_FINE(MOTESEAL_RADIO_PATIENCE_US));
        }
        load(link);
    }
    return transmit(link);
}
