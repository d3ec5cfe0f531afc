/* What a mode decides: when a queued frame is verified, how, and what follows its relay. The cheap
 * checks, the queue, the rate limit, the counters and the relays are the same in every mode. */
#ifndef MOTESEAL_COMMAND_MODE_H
#define MOTESEAL_COMMAND_MODE_H

#include "frame.h"
#include "moteseal/command.h"

/* A slot's stage. */
enum {
    MOTESEAL_SLOT_FREE,
    MOTESEAL_SLOT_WAITING, /* not verified; every later stage is */
    MOTESEAL_SLOT_KEPT,    /* relayed, and perhaps to be repeated */
    MOTESEAL_SLOT_DELIVER,
    MOTESEAL_SLOT_REFUSE, /* its cursor is the outcome */
    MOTESEAL_SLOT_CHUNK,
    MOTESEAL_SLOT_ENDORSE,
    MOTESEAL_SLOT_RELAY,
    MOTESEAL_SLOT_FOLLOW,
};

struct moteseal_command_mode {
    uint8_t
        command_type; /* the first byte of a command; other signed frames exist only beside 0x11 */
    uint8_t point_size; /* of R in a command; 0 if it has none */
    uint8_t signature_size;

    /* Gives ACCEPTED, FORGED, or QUEUED to be called again at the slot's `due_ms`. Only FORGED
     * is charged to the rate limit. It comes early, once, if a later command of the signer is
     * due. */
    moteseal_command_verdict (*verify)(moteseal_commands *self, moteseal_command_slot *slot,
                                       const moteseal_command_now *now);

    /* The four below are optional. */

    /* Whether the configuration has what the mode needs. It may set up `mode_state`. */
    bool (*start)(const moteseal_command_config *config);

    /* A waiting frame was heard. If `first`, it has just taken the slot, and is due now unless
     * this moves `due_ms`. */
    void (*heard)(moteseal_commands *self, moteseal_command_slot *slot, uint16_t sender, bool first,
                  const moteseal_command_now *now);

    /* Takes a frame, of 1 byte or more, of a kind that the core does not know. */
    moteseal_command_verdict (*receive)(moteseal_commands *self, const uint8_t *frame, size_t size,
                                        uint16_t sender, const moteseal_command_now *now);

    /* Called after each relay until it gives 0: writes a frame to broadcast, and gives its size.
     * The slot's `cursor` is 0 at first, and is the mode's to use. `relays` is 1 after the first.
     */
    uint8_t (*follow)(moteseal_commands *self, moteseal_command_slot *slot, uint8_t *frame);

    /* The curve's calls from ibs.h. A mode names only those that it uses. */
    moteseal_status (*verify_first)(const uint8_t *signature, const uint8_t *signer, uint8_t *key,
                                    const uint8_t *message, size_t size, const uint8_t *table,
                                    const moteseal_board *board);
    moteseal_status (*verify_cached)(const uint8_t *signature, const uint8_t *signer,
                                     const uint8_t *key, const uint8_t *message, size_t size,
                                     const moteseal_board *board);
    moteseal_status (*find_key)(uint8_t *key, const uint8_t *signer, const uint8_t *table,
                                const moteseal_board *board);
    moteseal_status (*make_hint)(uint8_t *hint, const uint8_t *signature, const uint8_t *key,
                                 const moteseal_board *board);
    moteseal_status (*verify_hinted)(const uint8_t *signature, const uint8_t *signer,
                                     const uint8_t *hint, const uint8_t *message, size_t size,
                                     const moteseal_board *board);
};

/* The first three members, for commands signed with ibs.h. `CURVE` is P256 or SECP160R1. */
#define MOTESEAL_IBS_FRAMES(CURVE)                                                                 \
    .command_type = MOTESEAL_FRAME_COMMAND,                                                        \
    .point_size = MOTESEAL_##CURVE##_IBS_SIGNER_SIZE - MOTESEAL_IBS_IDENTITY_SIZE,                 \
    .signature_size = MOTESEAL_##CURVE##_IBS_SIGNATURE_SIZE

static inline const moteseal_board *moteseal_command_board(const moteseal_commands *self)
{
    return self->config->node->board;
}

static inline bool moteseal_command_is_running(const moteseal_commands *self)
{
    return self->mode != NULL && moteseal_command_board(self) != NULL;
}

/* What follows R. */
static inline const uint8_t *moteseal_frame_body(const moteseal_commands *self,
                                                 const uint8_t *frame)
{
    return &frame[MOTESEAL_FRAME_POINT + self->mode->point_size];
}

/* As moteseal_command_start. A mote has no vault, so it keeps a long list in that record's place.
 */
MOTESEAL_MUST_USE moteseal_status moteseal_command_begin(moteseal_commands *commands,
                                                         const moteseal_command_mode *mode,
                                                         const moteseal_command_config *config,
                                                         uint32_t now_ms, bool is_mote);

/* The signature covers this many bytes of the frame, and follows them. */
static inline uint8_t moteseal_command_signed_size(const moteseal_commands *self,
                                                   const moteseal_command_slot *slot)
{
    return (uint8_t)(slot->size - self->mode->signature_size);
}

#endif
