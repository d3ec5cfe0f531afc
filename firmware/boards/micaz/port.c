/* The MICAz: an ATmega128 with a 32 kHz crystal on Timer 0, a CC2420 on its SPI bus, and an
 * AT45DB041 on pins of USART1, which cannot drive it. */
#include <avr/sleep.h>
#include <util/delay_basic.h>

#include "../mote_port.h"

#include "../avr/storage.inc"
#if PORT_IS_SINK
#include "../avr/serial.inc"
#endif

#define CRYSTAL_PERIOD_CYCLES (PORT_CLOCK_HZ / 32768)

void port_hold_radio(void)
{
    const uint8_t status = SREG;
    cli(); /* or the second source could let the first go again */
    TIMSK &= (uint8_t)~_BV(OCIE0);
    if (PORT_IS_SINK) {
        EIMSK &= (uint8_t)~_BV(INT6);
    }
    SREG = status;
}

void port_release_radio(void)
{
    const uint8_t status = SREG;
    cli();
    TIMSK |= _BV(OCIE0);
    if (PORT_IS_SINK) {
        EIMSK |= _BV(INT6);
    }
    SREG = status;
}

/* After a sleep, TCNT0 is stale until the crystal's next edge. */
ISR(TIMER0_COMP_vect)
{
    port_hold_radio();
    sei();
    _delay_loop_1(CRYSTAL_PERIOD_CYCLES / 3);
    port_on_alarm();
    cli();
    port_release_radio();
}

#if PORT_IS_SINK
ISR(INT6_vect, ISR_ALIASOF(TIMER0_COMP_vect));
#endif

static void await_timer(void)
{
    while (ASSR & (_BV(OCR0UB) | _BV(TCR0UB))) {
    }
}

/* The flag rises as the count leaves OCR0. */
void port_compare_at(uint16_t tick)
{
    OCR0 = (uint8_t)(tick - 1);
    await_timer();
}

void port_start(void)
{
    PORTA = A_LEDS | A_FLASH_SELECT;
    DDRA = A_LEDS | A_FLASH_SELECT | A_RADIO_REGULATOR | A_RADIO_RESET;
    PORTB = B_RADIO_SELECT;
    DDRB = B_RADIO_SELECT | B_BUS_OUTPUTS;
    PORTD = D_FLASH_IN; /* a pull-up */
    DDRD = D_FLASH_OUT | D_FLASH_CLOCK;
    SPCR = _BV(SPE) | _BV(MSTR);
    SPSR = _BV(SPI2X);
    ACSR = _BV(ACD);
    TCCR1B = _BV(CS11);
    ASSR = _BV(AS0);
    TCCR0 = _BV(CS01) | _BV(CS00); /* a 32nd of the crystal */
    await_timer();
#if PORT_IS_SINK
    EICRB = _BV(ISC61) | _BV(ISC60);
    start_serial();
#endif
    sei();
}

/* The serial port and FIFOP wake it only from idle. Extended standby keeps the crystal running. */
void port_await_interrupt(bool deeply)
{
    MCUCR = _BV(SE) | (PORT_IS_SINK ? SLEEP_MODE_IDLE
                       : deeply     ? SLEEP_MODE_PWR_SAVE
                                    : SLEEP_MODE_EXT_STANDBY);
    __asm__ volatile("sei\n sleep\n cli" : : : "memory");
}

bool port_has_input(void)
{
#if PORT_IS_SINK
    return !ring_is_empty(&received);
#else
    return false;
#endif
}

uint8_t port_exchange(uint8_t byte)
{
    SPDR = byte;
    loop_until_bit_is_set(SPSR, SPIF);
    return SPDR;
}

static uint8_t exchange_with_flash(uint8_t byte)
{
    for (uint8_t bit = 0; bit < 8; bit++) {
        if (byte & 0x80) {
            PORTD |= D_FLASH_OUT;
        } else {
            PORTD &= (uint8_t)~D_FLASH_OUT;
        }
        PORTD |= D_FLASH_CLOCK;
        byte = (uint8_t)(byte << 1);
        if (PIND & D_FLASH_IN) {
            byte |= 1;
        }
        PORTD &= (uint8_t)~D_FLASH_CLOCK;
    }
    return byte;
}

/* A `context` means the flash's bus. */
void port_transfer(void *context, const uint8_t *out, uint8_t *in, size_t size)
{
    for (; size > 0; size--) {
        const uint8_t sent = out != NULL ? *out++ : 0;
        const uint8_t got = context != NULL ? exchange_with_flash(sent) : port_exchange(sent);
        if (in != NULL) {
            *in++ = got;
        }
    }
}

static void select_flash(void *context, bool selected)
{
    (void)context;
    if (selected) {
        PORTA &= (uint8_t)~A_FLASH_SELECT;
    } else {
        PORTA |= A_FLASH_SELECT;
    }
}

moteseal_status port_open_flash(moteseal_flash *flash)
{
    static moteseal_spi bus = {&bus, select_flash, port_transfer, port_wait};
    return moteseal_at45db_open(flash, &bus);
}
