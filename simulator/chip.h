/* The times of IEEE 802.15.4 at 2.4 GHz, and of a CC2420 on a mote's SPI. */
#ifndef MOTESEAL_SIMULATOR_CHIP_H
#define MOTESEAL_SIMULATOR_CHIP_H

#define UNSEEN_BYTES 8         /* preamble, delimiter, length and checksum */
#define ACKNOWLEDGEMENT_SIZE 3 /* without those */

/* In the times of a byte, so that they stretch on a slower link. */
#define ASSESSMENT_BYTES 4
#define TURNAROUND_BYTES 6
#define BACKOFF_BYTES 10
#define ACKNOWLEDGEMENT_WAIT_BYTES 27

#define SPI_BYTE_US 5

#endif
