/* The MSP430's 27 instructions and their cycles, as remembered from TI's SLAU049. */
#ifndef CPU_H
#define CPU_H

#include <stdint.h>

enum {
    PC,
    SP,
    SR,
    CG
};

extern uint16_t cpu_registers[16];

/* Each returns the cycles that it took. */
unsigned cpu_step(void);
unsigned cpu_interrupt(unsigned vector);

void cpu_reset(void);

#endif
