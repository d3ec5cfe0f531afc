/* Reports to the station, of failed verifications and of hints that disagree. */
#ifndef MOTESEAL_COMMAND_ALARM_H
#define MOTESEAL_COMMAND_ALARM_H

#include "mode.h"
#include "timers.h"

/* Each counts towards the next report. */
void moteseal_alarm_failure(moteseal_commands *self, uint16_t suspect);
void moteseal_alarm_disagreement(moteseal_commands *self, uint16_t suspect);

/* Makes the action a REPORT if one is due. Fails if storage does. */
MOTESEAL_MUST_USE moteseal_status moteseal_alarm_step(const moteseal_step *step);

#endif
