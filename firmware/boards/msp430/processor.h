/* How C reaches the MSP430's registers and interrupts. */
#ifndef PROCESSOR_H
#define PROCESSOR_H

#include <stdint.h>

#include "registers.h"

static inline volatile void *register_at(uint16_t address)
{
    return (volatile void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

#define BYTE(address) (*(volatile uint8_t *)register_at(address))
#define WORD(address) (*(volatile uint16_t *)register_at(address))

/* Returns the status register, for restore_interrupts. DINT takes effect an instruction late. */
static inline uint16_t disable_interrupts(void)
{
    uint16_t status = 0;
    __asm__ volatile("mov r2, %0\n dint\n nop" : "=r"(status) : : "memory");
    return status;
}

static inline void restore_interrupts(uint16_t status)
{
    __asm__ volatile("bis %0, r2" : : "r"(status & GIE) : "memory");
}

#endif
