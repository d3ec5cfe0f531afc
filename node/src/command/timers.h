/* Each timer holds when something last happened, so a long sleep delays it by one gap at most. */
#ifndef MOTESEAL_COMMAND_TIMERS_H
#define MOTESEAL_COMMAND_TIMERS_H

#include "moteseal/command.h"

typedef enum moteseal_timer {
    MOTESEAL_TIMER_REFILL,
    MOTESEAL_TIMER_REPORT,
    MOTESEAL_TIMER_BEACON,
    MOTESEAL_TIMER_SERVE,
    MOTESEAL_TIMER_HELP,
    MOTESEAL_TIMER_FAILURE,
    MOTESEAL_TIMER_WANT,
    MOTESEAL_TIMER_CHUNK,
    MOTESEAL_TIMERS,
} moteseal_timer;

#define MOTESEAL_LONGEST_GAP_MS UINT32_C(0x40000000)

/* One call of poll. Whatever is not yet due shortens the action's `wait_ms`. */
typedef struct moteseal_step {
    moteseal_commands *self;
    const moteseal_command_now *now;
    moteseal_command_action *action;
} moteseal_step;

bool moteseal_step_reached(const moteseal_step *step, uint32_t due_ms);

/* If the gap has passed, this restarts the timer. */
bool moteseal_step_fires(const moteseal_step *step, moteseal_timer timer, uint32_t gap_ms);

#endif
