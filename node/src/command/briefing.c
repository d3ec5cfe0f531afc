#include "briefing.h"

#include "../base/libc.h"
#include "../base/rom.h"
#include "../base/yield.h"
#include "../store/checksum.h"
#include "../store/map.h"
#include "links.h"

#define VERSION 2U /* which a long list may follow, unlike version 1 */

static moteseal_status check(const moteseal_commands *self, const moteseal_briefing *briefing)
{
    if (briefing->version[0] != 0 || briefing->version[1] == 0 || briefing->version[1] > VERSION) {
        return MOTESEAL_UNKNOWN_VERSION;
    }
    uint32_t checksum = 0;
    for (const uint8_t *at = (const uint8_t *)briefing; at < briefing->checksum; at++) {
        moteseal_yield(moteseal_command_board(self));
        checksum = moteseal_checksum(checksum, at, 1);
    }
    return checksum == moteseal_word_decode(briefing->checksum) ? MOTESEAL_OK
                                                                : MOTESEAL_STORAGE_FAILED;
}

moteseal_status moteseal_briefing_compiled(const moteseal_commands *self,
                                           moteseal_briefing *briefing)
{
    const uint8_t *compiled = moteseal_links_briefing(self);
    if (compiled == NULL) {
        return MOTESEAL_NOT_PROVISIONED;
    }
    moteseal_rom_read(briefing, compiled, sizeof *briefing);
    return check(self, briefing);
}

bool moteseal_briefing_has_list(const moteseal_commands *self)
{
    const uint8_t *compiled = moteseal_links_briefing(self);
    return compiled != NULL &&
           moteseal_rom_byte(compiled + offsetof(moteseal_briefing, revocation)) ==
               MOTESEAL_FRAME_LONG_REVOCATION;
}

moteseal_status moteseal_briefing_stored(const moteseal_commands *self, moteseal_briefing *briefing)
{
    const moteseal_board *board = moteseal_command_board(self);
    uint8_t network[MOTESEAL_NETWORK_ID_SIZE];
    moteseal_links_network(self, network);
    if (!board->read(board->context, MOTESEAL_BRIEFING_AT, (uint8_t *)briefing, sizeof *briefing)) {
        return MOTESEAL_STORAGE_FAILED;
    }
    return memcmp(briefing->network, network, sizeof network) == 0 ? check(self, briefing)
                                                                   : MOTESEAL_NOT_PROVISIONED;
}
