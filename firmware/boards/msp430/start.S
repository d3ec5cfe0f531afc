/* From reset to main, and from an interrupt to its handler in the port. */
#include "registers.h"
#include "routine.s"

routine start
    mov #RAM_END, sp
    mov #WDTPW | WDTHOLD, &WDTCTL
    mov #data_start, r12
    mov #data_in_flash, r13
    mov #data_size, r14
    call #memcpy
    mov #bss_start, r12
    clr r13
    mov #bss_size, r14
    call #memset
    call #main
halt:
    dint
    bis #CPUOFF, sr
    jmp halt
end_routine start

routine interrupt_on_receive
    push r15
    mov #port_on_receive, r15
    br #interrupt_call
end_routine interrupt_on_receive

routine interrupt_on_tick
    push r15
    mov #port_on_tick, r15
    br #interrupt_call
end_routine interrupt_on_tick

/* Calls r15, then wakes the program: C cannot reach the status that RETI takes from the stack. */
routine interrupt_call
    .irp register, r14, r13, r12, r11
    push \register
    .endr
    call r15
    .irp register, r11, r12, r13, r14, r15
    pop \register
    .endr
    bic #LOW_POWER_MODE_3, 0(sp)
    reti
end_routine interrupt_call

/* "o" ties the table to `start`: it is linked if and only if that is. */
    .section .vectors, "ao", @progbits, start
    .balign 2
    .set vector, 0
    .rept 16
    .if vector == USART1_RX_VECTOR
    .word interrupt_on_receive
    .elseif vector == TIMER_A0_VECTOR || vector == PORT1_VECTOR
    .word interrupt_on_tick
    .elseif vector == RESET_VECTOR
    .word start
    .else
    .word halt
    .endif
    .set vector, vector + 1
    .endr
