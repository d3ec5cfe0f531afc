/* The MSP430F1611 with a crystal on XT2: USART1 at 115,200 baud, Timer A as the clock, and the
 * first segments of main flash as storage. */
#include "../port.h"

#include "serial.inc"
#include "storage.inc"

#define TICK_MILLISECONDS 5U
#define CRYSTAL_SETTLING_TURNS 255

static volatile uint32_t milliseconds;

/* start.S calls this on an interrupt. */
void port_on_tick(void)
{
    milliseconds += TICK_MILLISECONDS;
}

static void start_crystal(void)
{
    BYTE(BCSCTL1) &= (uint8_t)~XT2OFF;
    do {
        BYTE(IFG1) &= (uint8_t)~OFIFG;
        for (volatile uint8_t turns = CRYSTAL_SETTLING_TURNS; turns > 0; turns--) {
        }
    } while (BYTE(IFG1) & OFIFG);
    BYTE(BCSCTL2) = MCLK_FROM_XT2 | SMCLK_FROM_XT2;
}

void port_start(void)
{
    start_crystal();
    start_serial();
    WORD(TACCR0) = PORT_CLOCK_HZ / 1000 * TICK_MILLISECONDS - 1;
    WORD(TACCTL0) = CCIE;
    WORD(TACTL) = TIMER_FROM_SMCLK | COUNT_UP;
    restore_interrupts(GIE);
}

uint32_t port_milliseconds(void)
{
    const uint16_t status = disable_interrupts();
    const uint32_t now = milliseconds;
    restore_interrupts(status);
    return now;
}

/* Low-power mode 0. A byte that arrives just before the sleep waits for the next tick. */
void port_sleep(void)
{
    if (ring_is_empty(&received)) {
        __asm__ volatile("bis %0, r2" : : "i"(CPUOFF) : "memory");
    }
}
