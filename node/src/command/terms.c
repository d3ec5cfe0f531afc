#include "terms.h"

#include "../base/one_copy.h"
#include "../base/word.h"
#include "chain.h"

/* A lifetime with this bit counts in units of 1,024 seconds. */
#define COARSE 0x8000U
#define COARSE_SHIFT 10

static bool is_addressed(const uint8_t *frame)
{
    return frame[0] == MOTESEAL_FRAME_ADDRESSED;
}

MOTESEAL_ONE_COPY uint8_t moteseal_terms_end(const moteseal_commands *self, const uint8_t *frame)
{
    return (uint8_t)(MOTESEAL_FRAME_POINT + self->mode->point_size +
                     (is_addressed(frame) ? MOTESEAL_TERMS_SIZE : 0));
}

MOTESEAL_ONE_COPY uint8_t moteseal_terms_flags(const moteseal_commands *self, const uint8_t *frame)
{
    return is_addressed(frame) ? moteseal_frame_body(self, frame)[MOTESEAL_TERMS_FLAGS] : 0;
}

uint32_t moteseal_terms_expiry(const uint8_t *frame)
{
    if (!is_addressed(frame)) {
        return moteseal_word_decode(&frame[MOTESEAL_FRAME_EXPIRY]);
    }
    const uint16_t lifetime = moteseal_half_decode(&frame[MOTESEAL_FRAME_LIFETIME]);
    if (lifetime == UINT16_MAX) {
        return UINT32_MAX;
    }
    return moteseal_word_decode(&frame[MOTESEAL_FRAME_COUNTER]) +
           (lifetime < COARSE ? lifetime : (uint32_t)(lifetime - COARSE) << COARSE_SHIFT);
}

MOTESEAL_ONE_COPY static bool includes(const moteseal_commands *self, const uint8_t *target,
                                       uint8_t is_cluster)
{
    const uint16_t number = moteseal_half_decode(target);
    return is_cluster != 0 ? number == self->cluster
                           : number == MOTESEAL_ALL_NODES || number == self->address;
}

bool moteseal_terms_name_this_node(const moteseal_commands *self, const uint8_t *frame)
{
    return !is_addressed(frame) ||
           includes(self, &frame[MOTESEAL_FRAME_TARGET],
                    moteseal_terms_flags(self, frame) & MOTESEAL_TERMS_TO_CLUSTER);
}

MOTESEAL_SMALL moteseal_command_verdict moteseal_terms_judge(const moteseal_commands *self,
                                                             const uint8_t *frame)
{
    const moteseal_command_config *config = self->config;
    const uint8_t *terms = moteseal_frame_body(self, frame);
    const uint8_t flags = moteseal_terms_flags(self, frame);
    const uint16_t verb = (uint16_t)(1U << (flags & MOTESEAL_TERMS_VERB));
    const bool is_long = (flags & MOTESEAL_TERMS_LONG) != 0;
    if (!moteseal_terms_name_this_node(self, frame)) {
        return MOTESEAL_COMMAND_RELAYED;
    }
    if (is_addressed(frame)) {
        if (!includes(self, &terms[MOTESEAL_TERMS_SCOPE], flags & MOTESEAL_TERMS_CLUSTER_SCOPE)) {
            return MOTESEAL_COMMAND_OUT_OF_SCOPE;
        }
        if ((moteseal_half_decode(&terms[MOTESEAL_TERMS_RIGHTS]) & verb) == 0) {
            return MOTESEAL_COMMAND_NO_RIGHT;
        }
    }
    if ((config->verbs & verb) == 0 || (is_long && !(MOTESEAL_CHAINS && config->takes_long))) {
        return MOTESEAL_COMMAND_UNSUPPORTED;
    }
    return is_long && moteseal_chain_is_open(self) ? MOTESEAL_COMMAND_OCCUPIED
                                                   : MOTESEAL_COMMAND_ACCEPTED;
}
