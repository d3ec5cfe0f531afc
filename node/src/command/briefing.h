/* What an export tells a node of the commands that came before it, since flashing may erase the
 * ledger. It follows the provisioning, or lies in storage. docs/formats/commands.md has the format.
 */
#ifndef MOTESEAL_COMMAND_BRIEFING_H
#define MOTESEAL_COMMAND_BRIEFING_H

#include "../base/word.h"
#include "mode.h"

typedef struct moteseal_briefing {
    uint8_t network[MOTESEAL_NETWORK_ID_SIZE];
    uint8_t version[2];
    uint8_t floor[MOTESEAL_WORD_SIZE];
    uint8_t revocation[MOTESEAL_COMMAND_FRAME_MAX];
    uint8_t checksum[MOTESEAL_WORD_SIZE];
} moteseal_briefing;

/* Each gives MOTESEAL_NOT_PROVISIONED if there is none for this network, MOTESEAL_STORAGE_FAILED
 * for a damaged one, or MOTESEAL_UNKNOWN_VERSION. */
MOTESEAL_MUST_USE moteseal_status moteseal_briefing_compiled(const moteseal_commands *self,
                                                             moteseal_briefing *briefing);
MOTESEAL_MUST_USE moteseal_status moteseal_briefing_stored(const moteseal_commands *self,
                                                           moteseal_briefing *briefing);

/* Whether a long list follows the compiled one. */
bool moteseal_briefing_has_list(const moteseal_commands *self);

#endif
