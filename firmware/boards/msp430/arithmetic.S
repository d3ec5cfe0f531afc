/* The helpers that Clang calls for arithmetic of up to 32 bits, as TI's EABI (SLAA534) names them.
 * Operands are r12 and r13, or r13:r12 and r15:r14. Timing depends on the count of a shift, and
 * on no other value. */
#include "registers.h"
#include "routine.s"

/* An interrupt handler may use the multiplier too. DINT takes effect an instruction late. */
.macro claim_multiplier
    push sr
    dint
    nop
.endm

routine __mspabi_mpyi_hw
    claim_multiplier
    mov r12, &MPY
    mov r13, &OP2
    mov &RESLO, r12
    pop sr
    ret
end_routine __mspabi_mpyi_hw

routine __mspabi_mpyl_hw
    claim_multiplier
    mov r12, &MPY
    mov r14, &OP2
    mov r12, &MAC
    mov &RESLO, r12
    mov &RESHI, &RESLO
    mov r15, &OP2
    mov r13, &MAC
    mov r14, &OP2
    mov &RESLO, r13
    pop sr
    ret
end_routine __mspabi_mpyl_hw

/* Also leaves the remainder in r15:r14. */
routine __mspabi_divul
    push r10
    push r9
    push r8
    push r7
    mov r14, r10
    mov r15, r11
    clr r14
    clr r15
    mov #32, r9
1:  rla r12
    rlc r13
    rlc r14
    rlc r15
    sub r10, r14
    subc r11, r15
    subc r8, r8 /* all ones if the divisor did not fit */
    adc r12
    mov r8, r7
    and r10, r7
    and r11, r8
    add r7, r14
    addc r8, r15
    dec r9
    jnz 1b
    pop r7
    pop r8
    pop r9
    pop r10
    ret
end_routine __mspabi_divul

routine __mspabi_remul
    call #__mspabi_divul
    mov r14, r12
    mov r15, r13
    ret
end_routine __mspabi_remul

/* Also leaves the remainder in r14. */
routine __mspabi_divu
    mov r13, r14
    clr r13
    clr r15
    br #__mspabi_divul
end_routine __mspabi_divu

routine __mspabi_remu
    call #__mspabi_divu
    mov r14, r12
    ret
end_routine __mspabi_remu

/* Shifts r13:r12 by r14. */
.macro shift name, first, second
routine \name
    jmp 2f
1:  clrc
    \first
    \second
2:  dec.b r14
    jge 1b /* not JC, since MSPSim gets the carry of a byte wrong */
    ret
end_routine \name
.endm

shift __mspabi_slll, "rla r12", "rlc r13"
shift __mspabi_srll, "rrc r13", "rrc r12"
shift __mspabi_sral, "rra r13", "rrc r12"
