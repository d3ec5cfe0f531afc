#include "peripherals.h"

#include "../../firmware/boards/msp430/probe_registers.h"
#include "../../firmware/boards/msp430/registers.h"
#include "../core.h"
#include "../lines.h"

#define NEVER UINT64_MAX
#define WATCHDOG_CYCLES 32768 /* its interval after a reset */
#define BITS_PER_BYTE 10
#define LEVEL_OF_A_SAG 5 /* the supervisor's 2.4 V */
#define EXCHANGES_PER_SECOND 200

static uint16_t registers[2 * WORD_REGISTERS] = {
    [IFG1] = OFIFG, [IFG2] = USART1_TX, [BCSCTL1] = XT2OFF | 4, [U1CTL] = SWRST};

static uint32_t frequency;
static uint64_t now, next_exchange, sag_end;
static uint64_t next_tick = NEVER, next_byte = NEVER, watchdog_expiry = WATCHDOG_CYCLES;
static uint8_t incoming; /* until next_byte */

void peripherals_open(uint32_t clock_hz)
{
    frequency = clock_hz;
}

static void check_modelled(uint16_t address)
{
    static const uint16_t modelled[] = {
        IE2,    IFG1,  IFG2,  ME2,     P3SEL,   BCSCTL1, BCSCTL2, U1CTL,  U1TCTL,
        U1MCTL, U1BR0, U1BR1, U1RXBUF, U1TXBUF, TACTL,   TACCTL0, TACCR0,
    };
    for (size_t i = 0; i < sizeof modelled / sizeof *modelled; i++) {
        if (modelled[i] == address) {
            return;
        }
    }
    fail("the firmware reached an unmapped register, at 0x%04x", address);
}

static bool usart_enabled(uint16_t direction)
{
    return (registers[ME2] & direction) && !(registers[U1CTL] & SWRST) &&
           (registers[P3SEL] & USART1_PINS) == USART1_PINS;
}

static void start_receiving(void)
{
    const int byte = next_byte == NEVER && usart_enabled(USART1_RX) ? serial_take() : -1;
    if (byte >= 0) {
        incoming = (uint8_t)byte;
        next_byte = now + (uint64_t)BITS_PER_BYTE * (registers[U1BR1] << 8 | registers[U1BR0]);
    }
}

static void exchange(uint64_t idle_cycles)
{
    lines_exchange((int)(idle_cycles * 1000 / frequency));
    next_exchange = now + frequency / EXCHANGES_PER_SECOND;
    start_receiving();
}

static void set_timer(uint16_t control)
{
    if (control != 0 && control != (TIMER_FROM_SMCLK | COUNT_UP)) {
        fail("the emulator's Timer A only counts SMCLK upwards");
    }
    next_tick = control == 0 ? NEVER : now + registers[TACCR0] + 1;
}

bool peripherals_supply_is_low(void)
{
    return now < sag_end;
}

/* It settles at once. */
static uint16_t read_supervisor(void)
{
    const unsigned level = registers[SVSCTL] >> SVS_LEVEL_SHIFT;
    const bool tripped = level > LEVEL_OF_A_SAG && peripherals_supply_is_low();
    return level == 0 ? 0 : registers[SVSCTL] | SVSON | (tripped ? SVSOP : 0);
}

uint16_t peripherals_read(uint16_t address)
{
    if (address == SVSCTL) {
        return read_supervisor();
    }
    if (address == PROBE_DATA_ADDRESS) {
        return probe_data_read();
    }
    if (address == PROBE_CONTROL_ADDRESS) {
        return probe_control_read();
    }
    check_modelled(address);
    if (address == U1RXBUF) {
        registers[IFG2] &= (uint16_t)~USART1_RX;
    }
    return registers[address];
}

void peripherals_write(uint16_t address, uint16_t value)
{
    switch (address) {
    case PROBE_DATA_ADDRESS:
        probe_data_write((uint8_t)value);
        return;
    case PROBE_CONTROL_ADDRESS:
        probe_control_write((uint8_t)value);
        return;
    case PROBE_SAG_ADDRESS:
        sag_end = now + (uint64_t)value * frequency / 1000;
        return;
    case SVSCTL:
        break;
    case WDTCTL:
        if (value != (WDTPW | WDTHOLD)) {
            fail("the emulator's watchdog can only be stopped");
        }
        watchdog_expiry = NEVER;
        return;
    case U1TXBUF:
        if (usart_enabled(USART1_TX)) {
            serial_put((uint8_t)value);
        }
        break;
    case TACTL:
        set_timer(value);
        break;
    default:
        check_modelled(address);
    }
    registers[address] = value;
}

void peripherals_await_flash(unsigned cycles)
{
    (void)cycles;
}

void peripherals_advance(unsigned cycles)
{
    now += cycles;
    if (now >= watchdog_expiry) {
        fail("the watchdog expired");
    }
    if (now >= next_tick) {
        registers[TACCTL0] |= CCIFG;
        next_tick += registers[TACCR0] + 1U;
    }
    if (now >= next_byte) {
        registers[U1RXBUF] = incoming; /* as on the chip, over one that nobody has read */
        registers[IFG2] |= USART1_RX;
        next_byte = NEVER;
        start_receiving();
    }
    if (now >= next_exchange) {
        exchange(0);
    }
}

void peripherals_sleep(void)
{
    uint64_t wake = next_tick == NEVER ? now + frequency / EXCHANGES_PER_SECOND : next_tick;
    if (next_byte == NEVER) {
        exchange(wake > now ? wake - now : 0);
    }
    wake = next_byte < wake ? next_byte : wake;
    peripherals_advance(wake > now ? (unsigned)(wake - now) : 0);
}

int peripherals_take_interrupt(void)
{
    if ((registers[TACCTL0] & CCIE) && (registers[TACCTL0] & CCIFG)) {
        registers[TACCTL0] &= (uint16_t)~CCIFG;
        return TIMER_A0_VECTOR;
    }
    if (registers[IE2] & registers[IFG2] & USART1_RX) {
        registers[IFG2] &= (uint16_t)~USART1_RX;
        return USART1_RX_VECTOR;
    }
    return NO_INTERRUPT;
}
