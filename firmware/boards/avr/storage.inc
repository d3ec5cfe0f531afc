/* The EEPROM as storage, and the supply that it needs. */
#include <avr/eeprom.h>

#include "../entropy_hook.h"

#define LEAST_MILLIVOLTS 2700UL
#define ADC_RANGE 1024UL

/* 32 or 64, for about 240 kHz: a first conversion then outlasts the bandgap's 70 us to start. */
#define ADC_PRESCALER (_BV(ADPS2) | (PORT_CLOCK_HZ > 8000000UL ? _BV(ADPS1) : _BV(ADPS0)))

#ifdef __AVR_ATmega128__
#define BANDGAP_CHANNEL 0x1e
#define BANDGAP_MILLIVOLTS 1230UL
#else
#define BANDGAP_CHANNEL 0x0e
#define BANDGAP_MILLIVOLTS 1100UL
#endif

/* The lower the supply, the higher this reads. */
static uint16_t measure_bandgap(void)
{
    ADCSRA = _BV(ADEN) | _BV(ADSC) | ADC_PRESCALER;
    loop_until_bit_is_clear(ADCSRA, ADSC);
    return ADC;
}

/* It borrows the ADC, with AVCC as the reference, so AREF must not be tied to another voltage. */
static uint16_t measure_supply(void)
{
    const uint8_t input = ADMUX;
    const uint8_t control = ADCSRA;
    ADMUX = _BV(REFS0) | BANDGAP_CHANNEL;
    (void)measure_bandgap(); /* while the bandgap settles */
    const uint16_t reading = measure_bandgap();
    ADMUX = input;
    ADCSRA = control | _BV(ADIF); /* which clears the flag */
    return reading;
}

void port_start_gauge(void)
{
}

uint16_t port_millivolts(void)
{
    return (uint16_t)(BANDGAP_MILLIVOLTS * ADC_RANGE / measure_supply());
}

/* A write on a low supply can corrupt the EEPROM, and only a fuse turns on the brown-out detector.
 * Failing would stop the node for good, so this waits. */
static void await_supply(void)
{
    while (measure_supply() > BANDGAP_MILLIVOLTS * ADC_RANGE / LEAST_MILLIVOLTS) {
    }
}

/* NOLINTBEGIN(performance-no-int-to-ptr): avr-libc takes EEPROM offsets as pointers */
static bool read_eeprom(void *context, size_t offset, uint8_t *bytes, size_t size)
{
    (void)context;
    eeprom_read_block(bytes, (const void *)offset, size);
    return true;
}

/* A byte takes up to 8.5 ms. Reading it back waits for that, and finds a worn cell. */
__attribute__((noinline)) static bool change_eeprom(size_t offset, const uint8_t *bytes,
                                                    size_t size)
{
    await_supply();
    for (uint8_t *cell = (uint8_t *)offset; size > 0; size--, cell++, bytes++) {
        eeprom_update_byte(cell, *bytes);
        if (eeprom_read_byte(cell) != *bytes) {
            return false;
        }
    }
    return true;
}

/* Most of a record is as it was, so this passes over that without a call. */
static bool write_eeprom(void *context, size_t offset, const uint8_t *bytes, size_t size)
{
    (void)context;
    eeprom_busy_wait();
    for (; size > 0; size--, offset++, bytes++) {
        EEAR = offset;
        EECR |= _BV(EERE);
        if (EEDR != *bytes) {
            return change_eeprom(offset, bytes, size);
        }
    }
    return true;
}
/* NOLINTEND(performance-no-int-to-ptr) */

void port_describe(moteseal_board *board)
{
    *board = (moteseal_board){.entropy = PORT_ENTROPY,
                              .storage_size = E2END + 1,
                              .read = read_eeprom,
                              .write = write_eeprom};
}
