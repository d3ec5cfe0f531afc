/* The TelosB, in the place of msp430/peripherals.c: the DCO, both timers and USARTs, the ADC, and
 * the pins of its chips. */
#include "../msp430/peripherals.h"

#include "../../firmware/boards/msp430/probe_registers.h"
#include "../../firmware/boards/msp430/registers.h"
#include "../../firmware/boards/telosb/pins.h"
#include "../core.h"
#include "../lines.h"
#include "../mote/air.h"
#include "../mote/cc2420.h"
#include "../mote/flash_chip.h"
#include "../mote/uart.h"
#include "../msp430/cpu.h"

/* The data sheet's typical DCO at 3 V: its fourth step in the highest range, and their ratios. */
#define DCO_HZ 3.2e6
#define RANGE_RATIO 1.65
#define STEP_RATIO 1.12
#define MODULATIONS 32U

#define WAKE_TIME (6 * MICROSECOND)
#define REFERENCE_TIME (17 * MILLISECOND)
#define ADC_FULL_MILLIVOLTS 3000U
#define ADC_STEPS 4096U
#define FLASH_MILLIVOLTS 2700U
#define SUPERVISOR_MILLIVOLTS 2900U
#define DIVIDER 8

static uint16_t registers[2 * WORD_REGISTERS] = {[DCOCTL] = 0x60, [BCSCTL1] = XT2OFF | 4};
static uint64_t cycle_time, cycles_run;
static uint64_t compare_at = NEVER, next_byte = NEVER, spi_done_at = NEVER, reference_at = NEVER;
static bool had_fifop;

static void tune(void)
{
    double period = (double)SECOND / DCO_HZ * STEP_RATIO * STEP_RATIO * STEP_RATIO;
    const unsigned step = registers[DCOCTL] / MODULATIONS;
    for (unsigned range = registers[BCSCTL1] & RSEL_BITS; range < RSEL_BITS; range++) {
        period *= RANGE_RATIO;
    }
    for (unsigned i = 0; i < step; i++) {
        period /= STEP_RATIO;
    }
    const double share = step == 7 ? 0 : registers[DCOCTL] % MODULATIONS / (double)MODULATIONS;
    cycle_time = (uint64_t)(period * (1 - share + share / STEP_RATIO));
}

void peripherals_open(uint32_t clock_hz)
{
    (void)clock_hz;
    flash_chip_open();
    tune();
}

static void require(uint16_t address, uint16_t value)
{
    if (registers[address] != value) {
        fail("the emulator needs 0x%x in the register at 0x%04x", value, address);
    }
}

static uint64_t count_timer_a(void)
{
    require(TACTL, TIMER_FROM_ACLK | DIVIDED_BY_8 | COUNT_ON);
    return crystal_count() / DIVIDER;
}

static void plan_compare(void)
{
    const uint64_t next = count_timer_a() + 1;
    compare_at = crystal_time((next + (uint16_t)(registers[TACCR0] - next)) * DIVIDER);
}

static uint64_t bit_time(void)
{
    const unsigned eighths = (unsigned)__builtin_popcount(registers[U1MCTL]);
    return cycle_time * (8U * registers[U1BR0] + eighths) / 8;
}

static bool has_serial(void)
{
    return (registers[ME2] & USART1_RX) && !(registers[U1CTL] & SWRST);
}

/* An input is held at the level that leaves its chip idle. */
static bool level(unsigned pin, bool idle)
{
    return registers[P4DIR] & pin ? (registers[P4OUT] & pin) != 0 : idle;
}

static void exchange(uint8_t byte)
{
    require(U0CTL, EIGHT_BITS | SPI_MASTER);
    require(U0TCTL, SPI_MODE_0 | USART_FROM_SMCLK);
    require(ME1, USART0_RX);
    if (!level(P4_RADIO_SELECT, true) && !level(P4_FLASH_SELECT, true)) {
        fail("the firmware selected the radio and the flash at once");
    }
    registers[U0RXBUF] = cc2420_exchange(byte) | flash_chip_output();
    flash_chip_input(byte);
    spi_done_at = air_now + cycle_time * 9 * registers[U0BR0];
}

static void control_adc(uint16_t control)
{
    if (!(control & REFON) || reference_at == NEVER) {
        reference_at = control & REFON ? air_now + REFERENCE_TIME : NEVER;
    }
    if (control & ADC12SC) {
        require(ADC12MCTL0, AGAINST_REFERENCE | HALF_OF_SUPPLY);
        if (air_now < reference_at) {
            fail("the firmware used the ADC before its reference had settled");
        }
        const unsigned steps = air_millivolts * ADC_STEPS / ADC_FULL_MILLIVOLTS;
        registers[ADC12MEM0] = (uint16_t)(steps < ADC_STEPS ? steps : ADC_STEPS - 1);
        registers[ADC12IFG] = 1;
    }
}

static uint16_t pin(bool is_high, unsigned bit)
{
    return is_high ? (uint16_t)bit : 0;
}

bool peripherals_supply_is_low(void)
{
    return air_millivolts < FLASH_MILLIVOLTS;
}

uint16_t peripherals_read(uint16_t address)
{
    switch (address) {
    case PROBE_DATA_ADDRESS:
        return probe_data_read();
    case P1IN:
        return pin(cc2420_fifop(), P1_RADIO_FIFOP) | pin(cc2420_fifo(), P1_RADIO_FIFO) |
               pin(cc2420_cca(), P1_RADIO_CCA);
    case P4IN:
        return pin(cc2420_sfd(), P4_RADIO_SFD);
    case IFG1:
        return pin(air_now >= spi_done_at, USART0_RX);
    case IFG2:
        return pin(uart_has_byte(), USART1_RX) | pin(uart_has_room(), USART1_TX);
    case U1RXBUF:
        return uart_read();
    case TAR:
        return (uint16_t)count_timer_a();
    case TBR:
        require(TBCTL, TIMER_FROM_SMCLK | DIVIDED_BY_8 | COUNT_ON);
        return (uint16_t)(cycles_run / DIVIDER);
    case SVSCTL:
        return SVSON | pin(air_millivolts < SUPERVISOR_MILLIVOLTS, SVSOP);
    default:
        return registers[address];
    }
}

void peripherals_write(uint16_t address, uint16_t value)
{
    registers[address] = value;
    switch (address) {
    case PROBE_DATA_ADDRESS:
        probe_data_write((uint8_t)value);
        break;
    case PROBE_CONTROL_ADDRESS:
        probe_control_write((uint8_t)value);
        break;
    case DCOCTL:
    case BCSCTL1:
        tune();
        break;
    case BCSCTL2:
        require(BCSCTL2, 0); /* XT2 has no crystal */
        break;
    case TACCR0:
        plan_compare();
        break;
    case P4OUT:
    case P4DIR:
        cc2420_set_pins(level(P4_RADIO_REGULATOR, false), !level(P4_RADIO_RESET, false),
                        !level(P4_RADIO_SELECT, true));
        flash_chip_select(!level(P4_FLASH_SELECT, true) && level(P4_FLASH_HOLD, false));
        break;
    case U0TXBUF:
        exchange((uint8_t)value);
        break;
    case U1TXBUF:
        uart_write((uint8_t)value, bit_time());
        break;
    case ADC12CTL0:
        control_adc(value);
        break;
    default:
        break;
    }
}

static void raise_flags(void)
{
    if (air_now >= compare_at) {
        registers[TACCTL0] |= CCIFG;
        plan_compare();
    }
    if (has_serial()) { /* so it is a sink */
        const bool fifop = cc2420_fifop();
        registers[P1IFG] |= pin(fifop && !had_fifop, P1_RADIO_FIFOP);
        had_fifop = fifop;
        next_byte = uart_advance(bit_time());
    }
}

/* The flags rise only between instructions, so that none is lost to one that changes their
 * register.
 */
void peripherals_advance(unsigned cycles)
{
    cycles_run += cycles;
    air_work(cycles * cycle_time);
    raise_flags();
}

void peripherals_await_flash(unsigned cycles)
{
    peripherals_advance(cycles);
}

static int request(void)
{
    return (registers[TACCTL0] & CCIE) && (registers[TACCTL0] & CCIFG) ? TIMER_A0_VECTOR
           : registers[P1IE] & registers[P1IFG]                        ? PORT1_VECTOR
           : (registers[IE2] & USART1_RX) && uart_has_byte()           ? USART1_RX_VECTOR
                                                                       : NO_INTERRUPT;
}

void peripherals_sleep(void)
{
    const bool dozes = (cpu_registers[SR] & LOW_POWER_MODE_3) != LOW_POWER_MODE_3;
    if (!dozes && has_serial()) {
        fail("the firmware stopped the clock of its UART");
    }
    while (request() == NO_INTERRUPT) {
        air_sleep(compare_at < next_byte ? compare_at : next_byte, dozes);
        raise_flags();
    }
    air_work(dozes ? 0 : WAKE_TIME);
}

int peripherals_take_interrupt(void)
{
    const int vector = request();
    if (vector == TIMER_A0_VECTOR) {
        registers[TACCTL0] &= (uint16_t)~CCIFG;
    }
    return vector;
}
