/* All of Contiki-NG shares one stack, whose size only the linker knows. */
ASSERT(_stack_origin - _stack >= moteseal_stack_needed,
       "the stack is less than a mote needs: see moteseal/runner.h")
