#include "handshake.h"

#include "../base/half.h"
#include "../base/libc.h"
#include "../base/tags.h"
#include "../base/wipe_stack.h"
#include "../base/word.h"
#include "../hash/cmac_stack.h"
#include "../mesh/messages.h"
#include "../store/counter.h"
#include "../store/membership.h"
#include "clock.h"
#include "moteseal/agreement.h"
#include "parts.h"

enum {
    OFFER_ADDRESS = 2,
    OFFER_LAST_TICKET = 4,
    OFFER_COUNTER = 5,
    OFFER_DIGEST = 11,
};

#define HAS_RESTARTED 0xff

enum {
    ANSWER_NONCE = 1,
    ANSWER_TICKET = 9,
    ANSWER_SCHEDULE = 10,
    ANSWER_FLOOR = 24,
    ANSWER_REVOCATION = 30,
    ANSWER_TAG = 34,
    ANSWER_SIZE = ANSWER_TAG + MESSAGE_TAG_SIZE,
};

#define NONCE_SIZE 8U
#define TICKETS 8U
#define COMMAND_BEACON 0x13

MOTESEAL_DEFINE_WIPE_STACK(wipe_stack, MOTESEAL_SECRET_STACK(0))

MOTESEAL_OWN_FRAME static void make_tag(moteseal_mote *mote, uint8_t *out, uint8_t size,
                                        const uint8_t *key, const moteseal_tagged *tagged)
{
    moteseal_cmac mac;
    moteseal_cmac_start(&mac, key);
    moteseal_cmac_add(&mac, &tagged->label, 1);
    moteseal_cmac_add(&mac, tagged->first, tagged->first_size);
    moteseal_cmac_add(&mac, tagged->second, tagged->second_size);
    moteseal_cmac_finish(&mac);
    memcpy(out, mac.block, size);
    mote->mesh.aes_blocks = (uint16_t)(mote->mesh.aes_blocks + mac.blocks);
    moteseal_wipe(&mac, sizeof mac);
}

void moteseal_session_tag(moteseal_mote *mote, uint8_t *out, uint8_t size, const uint8_t *key,
                          const moteseal_tagged *tagged)
{
    make_tag(mote, out, size, key, tagged);
    moteseal_cmac_wipe_stack();
}

MOTESEAL_OWN_FRAME static bool make_node_tag(moteseal_mote *mote, uint8_t *out,
                                             const moteseal_tagged *tagged)
{
    uint8_t membership[MOTESEAL_MEMBERSHIP_SIZE];
    const bool is_read = moteseal_membership_read(mote->mesh.node, membership) == MOTESEAL_OK;
    moteseal_session_tag(mote, out, MESSAGE_TAG_SIZE, &membership[MOTESEAL_MEMBERSHIP_NODE_KEY],
                         tagged);
    moteseal_wipe(membership, sizeof membership);
    return is_read;
}

bool moteseal_session_node_tag(moteseal_mote *mote, uint8_t *out, const moteseal_tagged *tagged)
{
    const bool is_made = make_node_tag(mote, out, tagged);
    wipe_stack();
    return is_made;
}

/* The node's key waits where the epoch's will be. */
MOTESEAL_OWN_FRAME static moteseal_status load_membership(moteseal_mote *mote)
{
    uint8_t membership[MOTESEAL_MEMBERSHIP_SIZE];
    const moteseal_status status = moteseal_membership_read(mote->mesh.node, membership);
    memcpy(&mote->session.asked.offer[OFFER_DIGEST], &membership[MOTESEAL_MEMBERSHIP_DIGEST],
           MOTESEAL_CHANNELS_DIGEST_SIZE);
    memcpy(mote->session.epoch.key, &membership[MOTESEAL_MEMBERSHIP_NODE_KEY], MOTESEAL_AES_SIZE);
    moteseal_wipe(membership, sizeof membership);
    return status;
}

moteseal_status moteseal_handshake_offer(moteseal_mote *mote)
{
    moteseal_node *node = mote->mesh.node;
    uint8_t *offer = mote->session.asked.offer;
    uint8_t secret[MOTESEAL_P256_SECRET_SIZE];
    const uint64_t counter = moteseal_counter_peek(node); /* which the random bytes take */
    offer[0] = KIND_OFFER;
    offer[UP_RANK] = 0;
    moteseal_half_encode(&offer[OFFER_ADDRESS], mote->mesh.address);
    offer[OFFER_LAST_TICKET] =
        mote->session.was_established ? mote->session.epoch.ticket : HAS_RESTARTED;
    moteseal_half_encode(&offer[OFFER_COUNTER], (uint16_t)(counter >> 32));
    moteseal_word_encode(&offer[OFFER_COUNTER + 2], (uint32_t)counter);
    moteseal_status status = moteseal_node_random(node, secret, sizeof secret);
    if (status == MOTESEAL_OK) {
        status = load_membership(mote);
    }
    if (status == MOTESEAL_OK) {
        mote->work.agreements++;
        status = moteseal_collect_state(offer, mote->session.epoch.key, secret,
                                        mote->config->station_table, node->board);
    }
    mote->session.stage = status == MOTESEAL_OK ? STAGE_OFFERED : STAGE_NONE;
    moteseal_wipe(secret, sizeof secret);
    wipe_stack();
    return status;
}

/* As if a neighbour had told of it: a node that is behind then asks its own for the revocation. */
static void hear_of_revocation(moteseal_mote *mote, const uint8_t *number)
{
    if (mote->services[SERVICE_COMMANDS] != NULL && moteseal_word_decode(number) != 0) {
        uint8_t beacon[2 + MOTESEAL_WORD_SIZE] = {COMMAND_BEACON};
        memcpy(&beacon[1], number, MOTESEAL_WORD_SIZE);
        mote->services[SERVICE_COMMANDS]->take(mote, beacon, sizeof beacon, MOTESEAL_EVERYONE);
    }
}

static void begin_epoch(moteseal_mote *mote, const uint8_t *answer, const uint8_t *key)
{
    moteseal_session *session = &mote->session;
    memcpy(session->epoch.key, key, MOTESEAL_AES_SIZE);
    session->epoch.address = mote->mesh.address;
    session->epoch.ticket = answer[ANSWER_TICKET] % TICKETS;
    session->stage = STAGE_ANSWERED;
    memcpy(session->schedule, &answer[ANSWER_SCHEDULE], sizeof session->schedule);
    memset(&session->asked, 0, sizeof session->asked);
    memcpy(session->asked.status.epoch, &answer[ANSWER_NONCE], sizeof session->asked.status.epoch);
    moteseal_counter_raise(mote->mesh.node, moteseal_half_decode(&answer[ANSWER_FLOOR]),
                           moteseal_word_decode(&answer[ANSWER_FLOOR + 2]));
    hear_of_revocation(mote, &answer[ANSWER_REVOCATION]);
}

bool moteseal_handshake_take_answer(moteseal_mote *mote, const uint8_t *answer, uint8_t size)
{
    if (mote->session.stage != STAGE_OFFERED || size != ANSWER_SIZE) {
        return false;
    }
    uint8_t key[MOTESEAL_AES_SIZE];
    uint8_t tag[MESSAGE_TAG_SIZE];
    moteseal_tagged tagged = {LABEL_EPOCH, &answer[ANSWER_NONCE], NONCE_SIZE, NULL, 0};
    moteseal_session_tag(mote, key, sizeof key, mote->session.epoch.key, &tagged);
    tagged.label = KIND_ANSWER;
    tagged.first_size = ANSWER_TAG - ANSWER_NONCE;
    moteseal_session_tag(mote, tag, sizeof tag, key, &tagged);
    const uint32_t period_ms = moteseal_word_decode(&answer[ANSWER_SCHEDULE + SCHEDULE_PERIOD]);
    const bool sound = moteseal_tags_match(tag, &answer[ANSWER_TAG], sizeof tag) &&
                       period_ms >= PERIOD_MIN_MS && period_ms <= PERIOD_MAX_MS;
    if (sound) {
        begin_epoch(mote, answer, key);
    }
    moteseal_wipe(key, sizeof key);
    return sound;
}

bool moteseal_handshake_is_renewal(moteseal_mote *mote, const uint8_t *message, uint8_t size)
{
    uint8_t tag[MESSAGE_TAG_SIZE];
    const moteseal_session *session = &mote->session;
    const moteseal_tagged tagged = {KIND_RENEWAL, session->asked.status.epoch,
                                    sizeof session->asked.status.epoch, session->asked.status.tag,
                                    MESSAGE_TAG_SIZE};
    return size == 1 + MESSAGE_TAG_SIZE && moteseal_session_node_tag(mote, tag, &tagged) &&
           moteseal_tags_match(tag, &message[1], sizeof tag);
}
