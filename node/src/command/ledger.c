#include "ledger.h"

#include "../base/libc.h"
#include "../base/word.h"
#include "../store/layout.h"
#include "links.h"

/* An entry is the signer, the key's expiry and the counter, as in a frame. The first is the
 * fleet's. Numbers are big-endian, so memcmp orders them. */
#define ENTRY_SIZE 10U
#define ENTRY_EXPIRY 2U
#define LONGEST_STEP 255U

enum {
    HORIZON_AT = 8,
    FLEET_AT = 12,
    USERS_AT = 22,
    REVOCATION_AT = 132
};

typedef char
    ledger_is_filled_exactly[USERS_AT + MOTESEAL_COMMAND_USERS_MAX * ENTRY_SIZE == REVOCATION_AT &&
                                     REVOCATION_AT + MOTESEAL_COMMAND_FRAME_MAX ==
                                         MOTESEAL_LEDGER_SIZE &&
                                     sizeof((moteseal_commands *)0)->ledger == MOTESEAL_LEDGER_SIZE
                                 ? 1
                                 : -1];

/* The ledger is mostly zeros, and is stored inverted: blank EEPROM then needs few writes, which
 * take milliseconds a byte. */
static void invert(moteseal_commands *self)
{
    for (size_t i = 0; i < sizeof self->ledger; i++) {
        self->ledger[i] = (uint8_t)~self->ledger[i];
    }
}

moteseal_status moteseal_ledger_load(moteseal_commands *self)
{
    moteseal_record record;
    moteseal_status status = moteseal_layout_ledger(moteseal_command_board(self), &record);
    if (status == MOTESEAL_OK) {
        status = moteseal_record_load(moteseal_command_board(self), &record, self->ledger);
    }
    invert(self);
    uint8_t network[MOTESEAL_NETWORK_ID_SIZE];
    moteseal_links_network(self, network);
    if (memcmp(self->ledger, network, HORIZON_AT) != 0) {
        memset(self->ledger, 0, sizeof self->ledger);
        memcpy(self->ledger, network, HORIZON_AT);
    }
    return status;
}

static int compare_words(const uint8_t *left, const uint8_t *right)
{
    return memcmp(left, right, MOTESEAL_WORD_SIZE);
}

static bool has_passed(const uint8_t *expiry, const moteseal_command_now *now)
{
    return now->clock != 0 && moteseal_word_decode(expiry) <= now->clock;
}

static bool is_behind_horizon(const moteseal_commands *self, const uint8_t *expiry)
{
    return compare_words(expiry, &self->ledger[HORIZON_AT]) <= 0;
}

static void raise_horizon(moteseal_commands *self, const uint8_t *time)
{
    if (!is_behind_horizon(self, time)) {
        memcpy(&self->ledger[HORIZON_AT], time, MOTESEAL_WORD_SIZE);
    }
}

static bool is_revoked(const moteseal_commands *self, const uint8_t *signer)
{
    const uint8_t *list = moteseal_ledger_revocation(self);
    const uint8_t *end = &list[MOTESEAL_COMMAND_FRAME_MAX - self->mode->signature_size];
    uint16_t number = MOTESEAL_FLEET_SIGNER;
    for (list += MOTESEAL_FRAME_POINT + self->mode->point_size; list < end; list++) {
        number = (uint16_t)(number + (*list == 0 ? LONGEST_STEP : *list));
        if (*list != 0 && number == moteseal_half_decode(signer)) {
            return true;
        }
    }
    return false;
}

/* The signer's own entry; else one that guards nothing; else the one whose key the clock says
 * expired first; else null. */
static uint8_t *find_entry(moteseal_commands *self, const uint8_t *frame,
                           const moteseal_command_now *now)
{
    const uint16_t signer = moteseal_frame_signer(frame);
    if (signer == MOTESEAL_FLEET_SIGNER) {
        return &self->ledger[FLEET_AT];
    }
    uint8_t *unused = NULL;
    uint8_t *oldest = &self->ledger[USERS_AT];
    for (uint8_t *entry = oldest; entry < &self->ledger[REVOCATION_AT]; entry += ENTRY_SIZE) {
        if (moteseal_half_decode(entry) == signer) {
            return entry;
        }
        if (unused == NULL &&
            (is_behind_horizon(self, &entry[ENTRY_EXPIRY]) || is_revoked(self, entry))) {
            unused = entry;
        }
        if (compare_words(&entry[ENTRY_EXPIRY], &oldest[ENTRY_EXPIRY]) < 0) {
            oldest = entry;
        }
    }
    return unused == NULL && has_passed(&oldest[ENTRY_EXPIRY], now) ? oldest : unused;
}

moteseal_command_verdict moteseal_ledger_check(moteseal_commands *self, const uint8_t *frame,
                                               const moteseal_command_now *now)
{
    if (frame[0] == MOTESEAL_FRAME_REVOCATION) {
        const uint8_t *held = &moteseal_ledger_revocation(self)[MOTESEAL_FRAME_COUNTER];
        return compare_words(&frame[MOTESEAL_FRAME_COUNTER], held) > 0 ? MOTESEAL_COMMAND_QUEUED
                                                                       : MOTESEAL_COMMAND_REPLAYED;
    }
    const uint8_t *claim = &frame[MOTESEAL_FRAME_SIGNER];
    if (is_revoked(self, claim)) {
        return MOTESEAL_COMMAND_REVOKED;
    }
    if (is_behind_horizon(self, &claim[ENTRY_EXPIRY]) || has_passed(&claim[ENTRY_EXPIRY], now) ||
        has_passed(&frame[MOTESEAL_FRAME_EXPIRY], now)) {
        return MOTESEAL_COMMAND_EXPIRED;
    }
    const uint8_t *entry = find_entry(self, frame, now);
    if (entry == NULL) {
        return MOTESEAL_COMMAND_NO_ROOM;
    }
    const bool stale = memcmp(claim, entry, 2) == 0 && memcmp(claim, entry, ENTRY_SIZE) <= 0;
    return stale ? MOTESEAL_COMMAND_REPLAYED : MOTESEAL_COMMAND_QUEUED;
}

moteseal_status moteseal_ledger_commit(moteseal_commands *self, const uint8_t *frame,
                                       const moteseal_command_now *now)
{
    if (frame[0] == MOTESEAL_FRAME_REVOCATION) {
        memcpy(&self->ledger[REVOCATION_AT], frame, MOTESEAL_COMMAND_FRAME_MAX);
        raise_horizon(self, &frame[MOTESEAL_FRAME_EXPIRY]);
    } else {
        uint8_t *entry = find_entry(self, frame, now);
        /* The key whose counter is dropped must stay refused if the clock is lost or set back. */
        if (moteseal_half_decode(entry) != moteseal_frame_signer(frame) &&
            !is_revoked(self, entry)) {
            raise_horizon(self, &entry[ENTRY_EXPIRY]);
        }
        memcpy(entry, &frame[MOTESEAL_FRAME_SIGNER], ENTRY_SIZE);
    }
    const moteseal_board *board = moteseal_command_board(self);
    moteseal_record record;
    invert(self);
    const bool saved = moteseal_layout_ledger(board, &record) == MOTESEAL_OK &&
                       moteseal_record_save(board, &record, self->ledger) == MOTESEAL_OK;
    invert(self);
    return saved ? MOTESEAL_OK : MOTESEAL_STORAGE_FAILED;
}
