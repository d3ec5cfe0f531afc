/* The four functions of the C library that compilers need. The timing of all but memcmp depends
 * on the size and on whether the addresses are even, and on nothing else. */
#include "routine.s"

/* mov @r13+, offset(r15), which LLVM's assembler does not know. */
.macro copy_word offset
    .word 0x4dbf, \offset
.endm

/* Copies upwards, which memmove relies on. */
routine memcpy
    mov r12, r15
    mov r12, r11
    bis r13, r11
    bit #1, r11
    jnz 4f
    jmp 2f
1:  copy_word 0
    copy_word 2
    copy_word 4
    copy_word 6
    add #8, r15
2:  sub #8, r14
    jc 1b
    add #8, r14
    jmp 4f
3:  mov.b @r13+, r11
    mov.b r11, 0(r15)
    inc r15
4:  dec r14
    jc 3b
    ret
end_routine memcpy

routine memmove
    cmp r12, r13
    jlo 1f
    br #memcpy
1:  add r14, r12
    add r14, r13
    jmp 3f
2:  dec r12
    dec r13
    mov.b @r13, 0(r12)
3:  dec r14
    jc 2b
    ret
end_routine memmove

routine memset
    mov r12, r15
    mov.b r13, r13
    mov r13, r11
    swpb r11
    bis r11, r13
    bit #1, r15
    jz 2f
    dec r14
    jnc 5f
    mov.b r13, 0(r15)
    inc r15
    jmp 2f
1:  mov r13, 0(r15)
    mov r13, 2(r15)
    mov r13, 4(r15)
    mov r13, 6(r15)
    add #8, r15
2:  sub #8, r14
    jc 1b
    add #8, r14
    jmp 4f
3:  mov.b r13, 0(r15)
    inc r15
4:  dec r14
    jc 3b
5:  ret
end_routine memset

routine memcmp
    mov r12, r15
1:  dec r14
    jnc 2f
    mov.b @r15+, r12
    cmp.b @r13+, r12
    jeq 1b
    mov.b -1(r13), r11
    sub r11, r12
    ret
2:  clr r12
    ret
end_routine memcmp
