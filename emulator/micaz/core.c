/* The MICAz. simavr runs the processor and its ADC. This takes over the registers whose timing
 * matters: the two timers, SPI, the UART, the EEPROM's busy bit, the pins, and sleep. */
#include "../../firmware/boards/micaz/pins.h"
#include "../avr/chip.h"
#include "../mote/air.h"
#include "../mote/cc2420.h"
#include "../mote/flash_chip.h"
#include "../mote/uart.h"

enum {
    PINE = 0x21,
    UBRR0L = 0x29,
    UCSR0B = 0x2a,
    UCSR0A = 0x2b,
    UDR0 = 0x2c,
    SPCR = 0x2d,
    SPSR = 0x2e,
    SPDR = 0x2f,
    PIND = 0x30,
    DDRD = 0x31,
    PORTD = 0x32,
    PINB = 0x36,
    DDRB = 0x37,
    PORTB = 0x38,
    DDRA = 0x3a,
    PORTA = 0x3b,
    EECR = 0x3c,
    TCNT1L = 0x4c,
    TCNT1H = 0x4d,
    TCCR1B = 0x4e,
    ASSR = 0x50,
    OCR0 = 0x51,
    TCNT0 = 0x52,
    TCCR0 = 0x53,
    MCUCR = 0x55,
    TIMSK = 0x57,
    EIMSK = 0x59,
};

#define SPI_MASTER 0x50 /* in SPCR: mode 0, at its fastest */
#define SPIF 0x80
#define SPI2X 0x01
#define RXC 0x80
#define UDRE 0x20
#define U2X 0x02
#define RXEN 0x10
#define EEWE 0x02
#define AS0 0x08
#define OCR0UB 0x02
#define CRYSTAL_OVER_32 0x03 /* in TCCR0 */
#define CLOCK_OVER_8 0x02    /* in TCCR1B */

#define SLEEP_BITS 0x3c /* in MCUCR, with SE */
#define IDLE 0x20
#define POWER_SAVE 0x38
#define EXTENDED_STANDBY 0x3c

#define EEPROM_TIME (8448 * MICROSECOND)
#define OSCILLATOR_CYCLES 16384 /* to start, with the slowest fuses */
#define INTERRUPT_CYCLES 4      /* and as many again after a sleep */
#define PRESCALER 32

static avr_t *avr;
static uint64_t cycle_time, cycles;
static uint64_t spi_done_at, eeprom_done_at, next_byte = NEVER;
static uint64_t compare_at = NEVER, updated_count, stale_count;
static uint8_t spi_answer, stale_ticks, timer1_high;
static bool has_compared, had_fifop, has_frame;
static avr_io_write_t write_eeprom;
static void *eeprom;

static avr_int_vector_t frame_vector = {.vector = 7, .enable = AVR_IO_REGBIT(EIMSK, 6)};
static avr_int_vector_t compare_vector = {.vector = 15, .enable = AVR_IO_REGBIT(TIMSK, 1)};
static avr_int_vector_t serial_vector = {.vector = 18, .enable = AVR_IO_REGBIT(UCSR0B, 7)};

/* An input is held at the level that leaves its chip idle. */
static bool level(uint8_t port, unsigned pin, bool idle)
{
    return avr->data[port - 1] & pin ? (avr->data[port] & pin) != 0 : idle;
}

/* In mode 0 a bit goes in as the clock rises, and the next comes out as it falls. */
static bool drive_flash(void)
{
    static uint8_t in, out, bits;
    static bool was_high;
    const bool is_selected = !level(PORTA, A_FLASH_SELECT, true);
    const bool is_high = level(PORTD, D_FLASH_CLOCK, false);
    flash_chip_select(is_selected);
    if (!is_selected) {
        bits = 0;
    } else if (is_high && !was_high) {
        in = (uint8_t)(in << 1 | level(PORTD, D_FLASH_OUT, false));
    } else if (!is_high && was_high) {
        out = (uint8_t)(out << 1);
        if (++bits % 8 == 0) {
            flash_chip_input(in);
            out = flash_chip_output();
        }
    }
    was_high = is_high;
    return out & 0x80;
}

static uint64_t bit_time(void)
{
    return cycle_time * (avr->data[UCSR0A] & U2X ? 8 : 16) * (avr->data[UBRR0L] + 1U);
}

/* The flag rises as the count leaves OCR0. */
static void plan_compare(uint64_t count)
{
    const uint64_t next = count / PRESCALER + 1;
    compare_at = crystal_time((next + (uint8_t)(avr->data[OCR0] + 1 - next)) * PRESCALER);
}

static uint8_t read_ticks(void)
{
    if (avr->data[TCCR0] != CRYSTAL_OVER_32 || !(avr->data[ASSR] & AS0)) {
        fail("the emulator's Timer 0 only counts a 32nd of the crystal");
    }
    return crystal_count() < stale_count ? stale_ticks : (uint8_t)(crystal_count() / PRESCALER);
}

static unsigned pin(bool is_high, unsigned bit)
{
    return is_high ? bit : 0;
}

static unsigned read_value(avr_io_addr_t address)
{
    const uint8_t held = avr->data[address];
    switch (address) {
    case PINB:
        return pin(cc2420_fifo(), B_RADIO_FIFO);
    case PIND:
        return pin(cc2420_sfd(), D_RADIO_SFD) | pin(cc2420_cca(), D_RADIO_CCA) |
               pin(drive_flash(), D_FLASH_IN);
    case PINE:
        return pin(cc2420_fifop(), E_RADIO_FIFOP);
    case SPSR:
        return (held & SPI2X) | pin(air_now >= spi_done_at, SPIF);
    case SPDR:
        return spi_answer;
    case UCSR0A:
        return (held & U2X) | pin(uart_has_byte(), RXC) | pin(uart_has_room(), UDRE);
    case UDR0:
        return uart_read();
    case EECR:
        return (held & ~EEWE) | pin(air_now < eeprom_done_at, EEWE);
    case ASSR:
        return (held & AS0) | pin(crystal_count() < updated_count, OCR0UB);
    case TCNT0:
        return read_ticks();
    case TCNT1L:
        if (avr->data[TCCR1B] != CLOCK_OVER_8) {
            fail("the emulator's Timer 1 only counts an 8th of the clock");
        }
        timer1_high = (uint8_t)(cycles / 8 >> 8);
        return (uint8_t)(cycles / 8);
    case TCNT1H:
        return timer1_high;
    default:
        return held;
    }
}

static uint8_t on_read(avr_t *same, avr_io_addr_t address, void *unused)
{
    (void)same, (void)unused;
    return (uint8_t)read_value(address);
}

static void on_write(avr_t *same, avr_io_addr_t address, uint8_t value, void *unused)
{
    (void)same, (void)unused;
    if (address == EECR) {
        eeprom_done_at = value & EEWE ? air_now + EEPROM_TIME : eeprom_done_at;
        write_eeprom(avr, address, value, eeprom);
        return;
    }
    avr->data[address] = value;
    if (address == SPDR) {
        if (avr->data[SPCR] != SPI_MASTER) {
            fail("the emulator's SPI is only a master, in mode 0 at its fastest");
        }
        spi_answer = cc2420_exchange(value);
        spi_done_at = air_now + cycle_time * (avr->data[SPSR] & SPI2X ? 17 : 33);
    } else if (address == UDR0) {
        uart_write(value, bit_time());
    } else if (address == OCR0) { /* which takes two of the crystal's edges */
        updated_count = crystal_count() + 2;
        plan_compare(updated_count);
    } else if (address >= DDRD && address <= PORTA) {
        cc2420_set_pins(level(PORTA, A_RADIO_REGULATOR, false), !level(PORTA, A_RADIO_RESET, false),
                        !level(PORTB, B_RADIO_SELECT, true));
        (void)drive_flash();
    }
}

static void take_over(void)
{
    static const uint8_t addresses[] = {
        PINE, UBRR0L, UCSR0B, UCSR0A, UDR0,   SPCR,   SPSR, SPDR, PIND,  DDRD,  PORTD, PINB,
        DDRB, PORTB,  DDRA,   PORTA,  TCNT1L, TCNT1H, EECR, ASSR, TCNT0, TCCR0, OCR0,  TCCR1B,
    };
    write_eeprom = avr->io[AVR_DATA_TO_IO(EECR)].w.c;
    eeprom = avr->io[AVR_DATA_TO_IO(EECR)].w.param;
    for (size_t i = 0; i < sizeof addresses; i++) {
        avr->io[AVR_DATA_TO_IO(addresses[i])].r.c = on_read;
        avr->io[AVR_DATA_TO_IO(addresses[i])].w.c = on_write;
    }
    avr_register_vector(avr, &frame_vector);
    avr_register_vector(avr, &compare_vector);
    avr_register_vector(avr, &serial_vector);
}

static void work(uint64_t count)
{
    cycles += count;
    air_work(count * cycle_time);
}

/* The most urgent interrupt that is enabled, or null. */
static avr_int_vector_t *request(void)
{
    if (air_now >= compare_at) {
        has_compared = true;
        plan_compare(crystal_count());
    }
    if (avr->data[UCSR0B] & RXEN) { /* so it is a sink */
        const bool fifop = cc2420_fifop();
        has_frame |= fifop && !had_fifop;
        had_fifop = fifop;
        next_byte = uart_advance(bit_time());
    }
    return has_frame && avr_regbit_get(avr, frame_vector.enable)          ? &frame_vector
           : has_compared && avr_regbit_get(avr, compare_vector.enable)   ? &compare_vector
           : uart_has_byte() && avr_regbit_get(avr, serial_vector.enable) ? &serial_vector
                                                                          : NULL;
}

static void sleep_on(void)
{
    const unsigned mode = avr->data[MCUCR] & SLEEP_BITS;
    if (mode != IDLE && ((mode != POWER_SAVE && mode != EXTENDED_STANDBY) ||
                         crystal_count() < updated_count || (avr->data[UCSR0B] & RXEN))) {
        fail("the firmware went into a sleep that nothing would end");
    }
    const bool sleeps = request() == NULL;
    stale_ticks = read_ticks();
    while (request() == NULL) {
        air_sleep(compare_at < next_byte ? compare_at : next_byte, mode == IDLE);
    }
    const uint64_t end = air_now + OSCILLATOR_CYCLES * cycle_time;
    while (sleeps && mode == POWER_SAVE && air_now < end) {
        air_sleep(end, false);
    }
    stale_count = mode == IDLE ? 0 : crystal_count() + 1;
    work(INTERRUPT_CYCLES);
}

static void leave_sleep_to_us(avr_t *same, avr_cycle_count_t skipped)
{
    same->cycle -= skipped;
}

void core_run(const core_setup *setup)
{
    avr = chip_open(setup);
    avr->sleep = leave_sleep_to_us;
    avr->avcc = air_millivolts;
    cycle_time = SECOND / setup->clock_hz;
    flash_chip_open();
    take_over();
    for (;;) {
        const avr_cycle_count_t before = avr->cycle;
        chip_step(avr);
        work(avr->cycle - before);
        if (avr->state == cpu_Sleeping) {
            sleep_on();
            avr->state = cpu_Running;
            avr->interrupt_state = 0;
        }
        avr_int_vector_t *vector = request();
        if (vector != NULL && avr->sreg[S_I] && avr->interrupt_state == 0) {
            has_frame &= vector != &frame_vector;
            has_compared &= vector != &compare_vector;
            avr_raise_interrupt(avr, vector);
            avr_service_interrupts(avr);
            work(INTERRUPT_CYCLES);
        }
    }
}
