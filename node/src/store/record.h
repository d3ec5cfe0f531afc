/* A small value that survives a power cut at any write or erase, on EEPROM or flash.
 *
 * It is kept twice, in two banks that each rotate through their slots. One copy outlives a cut
 * while the other is written, and one outlives damage to the other. docs/formats/storage.md has the
 * format and the argument. */
#ifndef MOTESEAL_RECORD_H
#define MOTESEAL_RECORD_H

#include "moteseal/board.h"
#include "moteseal/status.h"

/* What a slot holds besides the value. */
#define MOTESEAL_SLOT_OVERHEAD 8U

/* Where a record lives. All are multiples of 4. On flash, a bank is whole pages. */
typedef struct moteseal_record {
    size_t start;     /* of the first bank, above 0; the second follows it */
    size_t bank_size; /* two slots or more */
    size_t value_size;
    size_t mark; /* a word or a block outside the banks, which the first save sets for good */

    /* Either form of CRC-32. No record holds a secret. */
    uint32_t (*checksum)(uint32_t checksum, const uint8_t *bytes, size_t size);
} moteseal_record;

/* Gives the value of the last save that succeeded, or of a later one that was cut. Leaves
 * `value` as it is if there has been none. Gives MOTESEAL_STORAGE_FAILED if damage may have lost
 * the value, and MOTESEAL_UNKNOWN_VERSION for a newer format. */
MOTESEAL_MUST_USE moteseal_status moteseal_record_load(const moteseal_board *board,
                                                       const moteseal_record *record,
                                                       uint8_t *value);

/* Succeeds once both copies have been read back. Also fails as a load does. */
MOTESEAL_MUST_USE moteseal_status moteseal_record_save(const moteseal_board *board,
                                                       const moteseal_record *record,
                                                       const uint8_t *value);

#endif
