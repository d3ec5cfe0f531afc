#include "moteseal/udp.h"

#include "../base/libc.h"
#include "../mesh/frames.h"
#include "../mesh/messages.h"
#include "../mesh/timers.h"
#include "../mesh/tree.h"

#define ACKNOWLEDGEMENT 0x02U /* as in 802.15.4, so no frame begins with it */
#define ACKNOWLEDGEMENT_SIZE (1U + FRAME_CODE_SIZE)

/* Each doubles with each step of the mote's slowness. */
#define PATIENCE_MS UINT32_C(500)
#define BROADCAST_GAP_MS UINT32_C(16) /* a host's queues hold only a few datagrams */
#define SILENCE_MS UINT32_C(3600000)  /* beacons come more than twice as often */

#define MISSES_MAX 12U
#define STRAYS_MAX 4U
#define DOUBLINGS_WHILE_UNHEARD 6U

/* Whether multicast does not reach it. */
static bool is_distant(const moteseal_udp_endpoint *endpoint)
{
    const bool is_link_local = endpoint->address[0] == 0xfe && endpoint->address[1] >> 6 == 2;
    return endpoint->port != 0 && !is_link_local;
}

/* A distant node's datagrams may come in by any interface. */
static bool is_same(const moteseal_udp_endpoint *endpoint, const moteseal_udp_endpoint *other)
{
    return memcmp(endpoint->address, other->address, sizeof other->address) == 0 &&
           endpoint->port == other->port &&
           (is_distant(endpoint) || endpoint->interface == other->interface);
}

static moteseal_udp_peer *peers_end(const moteseal_udp *link)
{
    return link->config.peers + link->config.peer_count;
}

/* MOTESEAL_EVERYONE finds a free entry. */
static moteseal_udp_peer *find(const moteseal_udp *link, uint16_t address)
{
    for (moteseal_udp_peer *peer = link->config.peers; peer < peers_end(link); peer++) {
        if (peer->address == address) {
            return peer;
        }
    }
    return NULL;
}

moteseal_status moteseal_udp_start(moteseal_udp *link, moteseal_mote *mote,
                                   const moteseal_udp_config *config)
{
    *link = (moteseal_udp){.preferred = MOTESEAL_EVERYONE};
    if (mote == NULL || config->send == NULL || config->peers == NULL || config->peer_count < 2) {
        return MOTESEAL_BAD_INPUT;
    }
    link->mote = mote;
    link->config = *config;
    for (moteseal_udp_peer *peer = config->peers; peer < peers_end(link); peer++) {
        peer->address = MOTESEAL_EVERYONE;
    }
    return MOTESEAL_OK;
}

void moteseal_udp_name_parent(moteseal_udp *link, const moteseal_udp_endpoint *parent)
{
    const moteseal_udp_endpoint named = parent != NULL ? *parent : (moteseal_udp_endpoint){0};
    if (link->mote != NULL && is_distant(&named) && !is_same(&named, &link->named)) {
        moteseal_tree_hurry(&link->mote->mesh, 0);
    }
    link->named = named;
}

/* A distant parent knows of this node only from its beacons, so they stay frequent until then. */
static void follow_host(moteseal_udp *link)
{
    uint16_t address = MOTESEAL_EVERYONE;
    for (const moteseal_udp_peer *peer = link->config.peers; peer < peers_end(link); peer++) {
        if (peer->address != MOTESEAL_EVERYONE && is_same(&peer->endpoint, &link->named)) {
            address = peer->address;
        }
    }
    if (address != MOTESEAL_EVERYONE) {
        moteseal_tree_prefer(&link->mote->mesh, address, address != link->preferred);
    }
    link->preferred = address;
    if (is_distant(&link->named) &&
        (address == MOTESEAL_EVERYONE || moteseal_mote_parent(link->mote) == MOTESEAL_EVERYONE)) {
        moteseal_tree_hurry(&link->mote->mesh, DOUBLINGS_WHILE_UNHEARD);
    }
}

static void send_to(const moteseal_udp *link, const moteseal_udp_endpoint *to,
                    const moteseal_action *frame)
{
    link->config.send(link->config.context, to, frame->bytes, frame->size);
}

static void send_to_distant_peers(const moteseal_udp *link, const moteseal_action *frame,
                                  uint32_t now_ms)
{
    for (moteseal_udp_peer *peer = link->config.peers; peer < peers_end(link); peer++) {
        if (peer->address == MOTESEAL_EVERYONE) {
            continue;
        }
        if (now_ms - peer->heard_ms > SILENCE_MS << link->mote->mesh.slowness) {
            peer->address = MOTESEAL_EVERYONE;
        } else if (is_distant(&peer->endpoint) && !is_same(&peer->endpoint, &link->named)) {
            send_to(link, &peer->endpoint, frame);
        }
    }
}

/* A frame names its destination, so one for a neighbour whose place is unknown may go to all. */
static void transmit(moteseal_udp *link, const moteseal_action *frame, uint32_t now_ms)
{
    const bool is_broadcast = frame->to == MOTESEAL_EVERYONE;
    const moteseal_udp_peer *peer = is_broadcast ? NULL : find(link, frame->to);
    if (peer != NULL) {
        send_to(link, &peer->endpoint, frame);
    } else {
        send_to(link, NULL, frame);
        if (is_distant(&link->named)) {
            send_to(link, &link->named, frame);
        }
    }
    if (peer == NULL && frame->bytes[FRAME_FRAGMENT_AT] == KIND_GRANT &&
        is_distant(&link->stranger)) {
        send_to(link, &link->stranger, frame);
    }
    if (is_broadcast) {
        send_to_distant_peers(link, frame, now_ms);
    }
    memcpy(link->code, &frame->bytes[frame->size - FRAME_CODE_SIZE], FRAME_CODE_SIZE);
    link->to = frame->to;
    link->due_ms =
        now_ms + ((is_broadcast ? BROADCAST_GAP_MS : PATIENCE_MS) << link->mote->mesh.slowness);
    link->is_sending = true;
}

static void settle(moteseal_udp *link, bool arrived, uint32_t now_ms)
{
    moteseal_udp_peer *peer = link->to != MOTESEAL_EVERYONE ? find(link, link->to) : NULL;
    if (peer != NULL) {
        peer->misses = arrived ? 0 : (uint8_t)(peer->misses + (peer->misses < MISSES_MAX));
    }
    link->is_sending = false;
    moteseal_mote_sent(link->mote, arrived, now_ms);
}

moteseal_status moteseal_udp_poll(moteseal_udp *link, uint32_t now_ms, moteseal_action *action)
{
    if (link->mote == NULL) {
        *action = (moteseal_action){.kind = MOTESEAL_SLEEP};
        return MOTESEAL_BAD_INPUT;
    }
    if (link->is_sending && !moteseal_is_before(now_ms, link->due_ms)) {
        settle(link, false, now_ms);
    }
    link->mote->mesh.now_ms = now_ms;
    follow_host(link);
    const moteseal_status status = moteseal_mote_poll(link->mote, now_ms, action);
    if (action->kind == MOTESEAL_SEND) {
        transmit(link, action, now_ms);
        *action = (moteseal_action){.kind = MOTESEAL_SLEEP};
    } else if (link->is_sending && action->wait_ms > link->due_ms - now_ms) {
        action->wait_ms = link->due_ms - now_ms;
    }
    return status;
}

/* A free entry, or else the longest silent one but the parent's. */
static moteseal_udp_peer *make_room(const moteseal_udp *link, uint32_t now_ms)
{
    moteseal_udp_peer *stalest = NULL;
    for (moteseal_udp_peer *peer = link->config.peers; peer < peers_end(link); peer++) {
        if (peer->address == MOTESEAL_EVERYONE) {
            return peer;
        }
        if (peer->address != moteseal_mote_parent(link->mote) &&
            (stalest == NULL || now_ms - peer->heard_ms > now_ms - stalest->heard_ms)) {
            stalest = peer;
        }
    }
    return stalest;
}

/* An outsider can replay a frame that was lost, so it takes several new ones from elsewhere to move
 * a neighbour. Any frame does once its old place is silent, since a new export counts from 0. */
static bool has_moved(moteseal_udp_peer *peer, const moteseal_udp_endpoint *from, uint32_t counter,
                      uint32_t now_ms)
{
    const bool is_there = is_same(&peer->endpoint, from);
    if (is_there) {
        peer->heard_ms = now_ms;
    }
    if (moteseal_is_before(peer->counter, counter)) {
        peer->counter = counter;
        peer->strays = is_there ? 0 : (uint8_t)(peer->strays + 1);
    }
    return peer->strays == STRAYS_MAX || peer->misses == MISSES_MAX;
}

static void note_sender(const moteseal_udp *link, const moteseal_udp_endpoint *from,
                        const moteseal_fragment *frame, uint32_t now_ms)
{
    moteseal_udp_peer *peer = find(link, frame->peer);
    if (peer == NULL) {
        peer = make_room(link, now_ms);
        if (is_distant(from)) { /* it has heard no beacon yet */
            moteseal_tree_hurry(&link->mote->mesh, 0);
        }
    } else if (!has_moved(peer, from, frame->counter, now_ms)) {
        return;
    }
    *peer = (moteseal_udp_peer){
        .endpoint = *from, .counter = frame->counter, .heard_ms = now_ms, .address = frame->peer};
}

void moteseal_udp_receive(moteseal_udp *link, const moteseal_udp_endpoint *from,
                          const uint8_t *bytes, size_t size, uint32_t now_ms)
{
    if (link->mote == NULL || link->mote->config == NULL) {
        return;
    }
    if (size == ACKNOWLEDGEMENT_SIZE && bytes[0] == ACKNOWLEDGEMENT) {
        if (link->is_sending && memcmp(&bytes[1], link->code, FRAME_CODE_SIZE) == 0) {
            settle(link, true, now_ms);
        }
        return;
    }
    moteseal_mesh *mesh = &link->mote->mesh;
    moteseal_fragment frame;
    if (!moteseal_frame_read(mesh, bytes, size, &frame)) {
        return;
    }
    if (!moteseal_frame_is_authentic(mesh, bytes, (uint8_t)size)) {
        link->stranger = *from;
        moteseal_mote_receive(link->mote, bytes, size, now_ms); /* it may need or bring a grant */
        return;
    }
    mesh->now_ms = now_ms;
    note_sender(link, from, &frame, now_ms);
    if (!moteseal_mote_wants(link->mote, bytes, size)) {
        return;
    }
    if ((bytes[0] & FRAME_ASKS_ACKNOWLEDGEMENT) != 0) {
        uint8_t acknowledgement[ACKNOWLEDGEMENT_SIZE] = {ACKNOWLEDGEMENT};
        memcpy(&acknowledgement[1], &bytes[size - FRAME_CODE_SIZE], FRAME_CODE_SIZE);
        link->config.send(link->config.context, from, acknowledgement, sizeof acknowledgement);
    }
    moteseal_mote_receive(link->mote, bytes, size, now_ms);
}
