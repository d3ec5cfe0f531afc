/* A driver for the CC2420, for while the radio is held. -DRADIO_CHANNEL chooses from 11 to 26. */
#ifndef CC2420_DRIVER_H
#define CC2420_DRIVER_H

#include "moteseal/radio.h"

/* Draws the least that lets it be ready in `ticks`, above 0. Gives in how many to call again. */
int16_t cc2420_sleep(int16_t ticks);
bool cc2420_is_off(void);

/* Switches the receiver on. */
void cc2420_listen(const moteseal_radio *link);

/* Whether a sound data frame had come, and is now in the inbox. */
bool cc2420_take(moteseal_radio *link);

/* For an order beyond MOTESEAL_RADIO_WATCH. */
bool cc2420_obey(moteseal_radio *link, moteseal_radio_order order);

#endif
