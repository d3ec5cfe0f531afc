#include "tree.h"

#include "../base/half.h"
#include "../base/libc.h"
#include "../base/word.h"
#include "messages.h"
#include "outbox.h"
#include "timers.h"

/* Costs are in sixteenths of a transmission. */
#define NO_ROUTE 0xffffU
#define ONE_TRANSMISSION 16U
#define AS_GOOD 6U
#define WORTH_A_CHANGE 12U
#define WORTH_TELLING 24U
#define ATTEMPTS_COUNTED 5U /* more mean a busy neighbour sooner than a poor link */
#define FAILURE 56U
#define BROKEN_LINK 180U
#define SILENCE 80U
#define LONG_SILENCE 200U
#define NOT_PREFERRED (2 * SILENCE) /* so a preferred parent is left after its third */

#define UNANSWERED 0x80U /* beside a depth */
#define NO_DEPTH (MOTESEAL_DEPTH_MAX + 1U)

/* Trickle (RFC 6206), with no suppression: from 1 s to 17 minutes. */
#define SHORTEST_INTERVAL_MS UINT32_C(1024)
#define DOUBLINGS_MAX 10U
#define DOUBLINGS_TO_SETTLE 6U
#define DOUBLINGS_TO_FORGET 3U /* by then an orphan's descendants know that it is one */

/* Among sleepers a beacon is costly. So intervals grow fourfold, and a mote's first is long, since
 * a network that starts together needs no asking. */
#define SLEEPING_DOUBLINGS_FIRST 3U

#define ECHO_WAIT_MS 3000U
#define CHOICE_WAIT_MS 400U

enum {
    BEACON_COST = 1,
    BEACON_DEPTH = 3,
    BEACON_PARENT = 4,
    BEACON_SIZE = 6,
    PROBE_SIZE = 1 + MOTESEAL_WORD_SIZE,
    ECHO_SIZE = BEACON_SIZE + MOTESEAL_WORD_SIZE,
};

static uint8_t add_saturating(uint8_t number, unsigned more)
{
    return number + more > UINT8_MAX ? UINT8_MAX : (uint8_t)(number + more);
}

static unsigned distance(uint16_t cost, uint16_t other)
{
    return cost > other ? (unsigned)cost - other : (unsigned)other - cost;
}

/* A link that was never tried is taken to be as good as the parent's, unless that is poor. */
static unsigned link_cost(const moteseal_tree *tree, const moteseal_neighbour *neighbour)
{
    if (neighbour->transmissions != 0) {
        return neighbour->transmissions;
    }
    const unsigned known = tree->parent != NULL ? tree->parent->transmissions : 0;
    if (known == 0) {
        return ONE_TRANSMISSION;
    }
    return known < 2 * ONE_TRANSMISSION ? known : 2 * ONE_TRANSMISSION;
}

static uint16_t cost_through(const moteseal_tree *tree, const moteseal_neighbour *neighbour)
{
    const uint16_t cost = neighbour == tree->parent ? tree->parent_cost : neighbour->cost;
    const uint32_t sum = (uint32_t)cost + link_cost(tree, neighbour) + neighbour->penalty;
    return sum < NO_ROUTE ? (uint16_t)sum : NO_ROUTE;
}

/* A node that is running down asks up to four transmissions more of its children. */
static uint16_t own_cost(const moteseal_mesh *mesh)
{
    const moteseal_tree *tree = &mesh->tree;
    if (tree->parent == NULL) {
        return mesh->is_sink ? 0 : NO_ROUTE;
    }
    const uint32_t sum = (uint32_t)tree->parent_cost + link_cost(tree, tree->parent) +
                         (UINT8_MAX - mesh->energy) / 4U;
    return sum < NO_ROUTE ? (uint16_t)sum : NO_ROUTE;
}

static void begin_interval(moteseal_mesh *mesh, uint8_t doublings)
{
    moteseal_tree *tree = &mesh->tree;
    doublings = doublings < DOUBLINGS_MAX ? doublings : DOUBLINGS_MAX;
    const uint32_t interval = SHORTEST_INTERVAL_MS << (doublings + mesh->slowness);
    tree->doublings = doublings;
    tree->interval_end_ms = mesh->now_ms + interval;
    tree->beacon_ms = mesh->now_ms + interval / 2 + moteseal_mesh_jitter(mesh, interval / 2);
    tree->beacon_due = true;
}

static void hurry_beacons(moteseal_mesh *mesh)
{
    if (mesh->tree.doublings > 0) {
        begin_interval(mesh, 0);
    }
}

static void reconsider(moteseal_mesh *mesh)
{
    moteseal_tree *tree = &mesh->tree;
    if (!tree->undecided && tree->probed == MOTESEAL_EVERYONE) {
        tree->choose_ms = moteseal_mesh_after_hops(mesh, CHOICE_WAIT_MS);
    }
    tree->undecided = !mesh->is_sink;
}

void moteseal_tree_start(moteseal_mesh *mesh)
{
    moteseal_tree *tree = &mesh->tree;
    for (size_t i = 0; i < MOTESEAL_NEIGHBOURS; i++) {
        tree->neighbours[i] = (moteseal_neighbour){.address = MOTESEAL_EVERYONE, .cost = NO_ROUTE};
    }
    tree->probed = MOTESEAL_EVERYONE;
    tree->depth = mesh->is_sink ? 0 : NO_DEPTH;
    tree->deepest_parent = MOTESEAL_DEPTH_MAX;
    begin_interval(mesh, mesh->sleeps && !mesh->is_sink ? SLEEPING_DOUBLINGS_FIRST : 0);
}

static moteseal_neighbour *find(moteseal_tree *tree, uint16_t address)
{
    for (size_t i = 0; i < MOTESEAL_NEIGHBOURS && address != MOTESEAL_EVERYONE; i++) {
        if (tree->neighbours[i].address == address) {
            return &tree->neighbours[i];
        }
    }
    return NULL;
}

static void lose_parent(moteseal_mesh *mesh)
{
    mesh->tree.parent->cost = NO_ROUTE;
    mesh->tree.parent = NULL;
    mesh->tree.depth = NO_DEPTH;
    begin_interval(mesh, 0);
    reconsider(mesh);
}

static void take_parent(moteseal_mesh *mesh, moteseal_neighbour *parent)
{
    moteseal_tree *tree = &mesh->tree;
    tree->parent = parent;
    tree->parent_cost = parent->cost;
    tree->doubts_parent = false;
    if (tree->depth != parent->depth + 1) {
        tree->depth = (uint8_t)(parent->depth + 1);
        hurry_beacons(mesh);
    }
    /* Its children say that they are, so only deeper nodes could be descendants unawares. */
    tree->deepest_parent = (uint8_t)(tree->depth + 1);
}

static uint16_t lot_of(const moteseal_mesh *mesh, const moteseal_neighbour *neighbour)
{
    const uint16_t pair =
        (uint16_t)((mesh->address ^ mesh->link.pan) * 40503U + neighbour->address);
    return (uint16_t)((uint16_t)(pair * 25173U) * (pair | 1U));
}

/* Estimates waver, and more so along a long path, so only a shorter path is taken for a small gain.
 * A long silence is worth the risk of a loop, since the way out may be a long way round. */
static bool is_better(const moteseal_mesh *mesh, const moteseal_neighbour *neighbour)
{
    const moteseal_tree *tree = &mesh->tree;
    const uint32_t cost = cost_through(tree, neighbour);
    if (cost == NO_ROUTE || tree->parent == NULL) {
        return cost != NO_ROUTE && neighbour->depth <= tree->deepest_parent;
    }
    /* Whoever spoke first has most children, so sleepers choose again by lot once all is quiet. */
    if (mesh->sleeps && tree->doublings >= DOUBLINGS_TO_SETTLE && neighbour->depth < tree->depth &&
        cost < cost_through(tree, tree->parent) + AS_GOOD &&
        lot_of(mesh, neighbour) > lot_of(mesh, tree->parent)) {
        return true;
    }
    const bool is_shorter = neighbour->depth + 1 < tree->depth;
    const uint32_t margin = is_shorter ? WORTH_A_CHANGE : 2 * WORTH_A_CHANGE + cost / 8;
    return cost + margin < cost_through(tree, tree->parent) &&
           (neighbour->depth <= tree->deepest_parent || tree->parent->penalty >= LONG_SILENCE);
}

static const moteseal_neighbour *worth_probing(const moteseal_mesh *mesh)
{
    const moteseal_tree *tree = &mesh->tree;
    const moteseal_neighbour *best = NULL;
    for (const moteseal_neighbour *each = tree->neighbours;
         each < &tree->neighbours[MOTESEAL_NEIGHBOURS]; each++) {
        if (is_better(mesh, each) &&
            (best == NULL || cost_through(tree, each) < cost_through(tree, best))) {
            best = each;
        }
    }
    return tree->parent != NULL && tree->doubts_parent ? tree->parent : best;
}

static void choose(moteseal_mesh *mesh)
{
    moteseal_tree *tree = &mesh->tree;
    moteseal_neighbour *silent = find(tree, tree->probed);
    if (silent != NULL && silent != tree->parent) {
        silent->cost = NO_ROUTE;
    }
    const moteseal_neighbour *next = worth_probing(mesh);
    tree->undecided = false;
    tree->doubts_parent = false;
    tree->probed = next != NULL ? next->address : MOTESEAL_EVERYONE;
    if (next != NULL) {
        uint8_t probe[PROBE_SIZE] = {KIND_PROBE};
        tree->challenge = mesh->link.counter; /* which never repeats, even after a restart */
        moteseal_word_encode(&probe[1], tree->challenge);
        (void)moteseal_outbox_add(&mesh->queue, next->address, probe, sizeof probe);
        tree->choose_ms = moteseal_mesh_after_hops(mesh, ECHO_WAIT_MS);
    }
}

static void describe(const moteseal_mesh *mesh, uint8_t kind, uint8_t *message)
{
    const moteseal_neighbour *parent = mesh->tree.parent;
    message[0] = kind;
    moteseal_half_encode(&message[BEACON_COST], own_cost(mesh));
    message[BEACON_DEPTH] = mesh->tree.depth | (mesh->tree.is_unanswered ? UNANSWERED : 0);
    moteseal_half_encode(&message[BEACON_PARENT],
                         parent != NULL ? parent->address : MOTESEAL_EVERYONE);
}

/* What is held against a neighbour fades, so that it gets another chance. */
static void forgive(moteseal_tree *tree)
{
    for (moteseal_neighbour *each = tree->neighbours; each < &tree->neighbours[MOTESEAL_NEIGHBOURS];
         each++) {
        each->penalty = (uint8_t)(each->penalty * 3U / 4);
        if (each != tree->parent && each->transmissions > 2 * ONE_TRANSMISSION) {
            const uint8_t less = (uint8_t)(each->transmissions * 3U / 4);
            each->transmissions = less > 2 * ONE_TRANSMISSION ? less : 0;
        }
    }
}

static void end_interval(moteseal_mesh *mesh)
{
    moteseal_tree *tree = &mesh->tree;
    if (tree->doublings >= DOUBLINGS_MAX - 1) {
        forgive(tree);
    }
    if (tree->parent == NULL && tree->doublings + 1U >= DOUBLINGS_TO_FORGET) {
        tree->deepest_parent = MOTESEAL_DEPTH_MAX;
    }
    reconsider(mesh);
    begin_interval(mesh, (uint8_t)(tree->doublings + 1 + mesh->sleeps));
}

void moteseal_tree_step(moteseal_mesh *mesh)
{
    moteseal_tree *tree = &mesh->tree;
    if (tree->beacon_due && moteseal_mesh_due(mesh, tree->beacon_ms)) {
        uint8_t beacon[BEACON_SUMMARY + sizeof mesh->summary] = {0};
        const bool is_empty = memcmp(mesh->summary, beacon, sizeof mesh->summary) == 0;
        describe(mesh, KIND_BEACON, beacon);
        memcpy(&beacon[BEACON_SUMMARY], mesh->summary, sizeof mesh->summary);
        (void)moteseal_outbox_add(&mesh->queue, MOTESEAL_EVERYONE, beacon,
                                  is_empty ? BEACON_SUMMARY : sizeof beacon);
        tree->told_cost = own_cost(mesh);
        tree->beacon_due = false;
    }
    if (moteseal_mesh_due(mesh, tree->interval_end_ms)) {
        end_interval(mesh);
    }
    if (!tree->beacon_due &&
        distance(own_cost(mesh), tree->told_cost) >= WORTH_TELLING + tree->told_cost / 4U) {
        hurry_beacons(mesh);
    }
    while ((tree->undecided || tree->probed != MOTESEAL_EVERYONE) &&
           moteseal_mesh_due(mesh, tree->choose_ms)) {
        choose(mesh);
    }
    (void)moteseal_mesh_due(mesh, tree->beacon_due ? tree->beacon_ms : tree->interval_end_ms);
}

/* The entry of a sender, which takes the place of the worst if it is new and looks better. */
static moteseal_neighbour *enter(moteseal_tree *tree, uint16_t sender, uint16_t cost)
{
    moteseal_neighbour *entry = find(tree, sender);
    if (entry != NULL) {
        return entry;
    }
    uint32_t worst = (uint32_t)cost + 2 * ONE_TRANSMISSION;
    for (moteseal_neighbour *each = tree->neighbours; each < &tree->neighbours[MOTESEAL_NEIGHBOURS];
         each++) {
        const uint32_t through =
            cost_through(tree, each) + (uint32_t)(each->address == MOTESEAL_EVERYONE);
        if (through > worst && each != tree->parent &&
            (each->address != tree->probed || each->address == MOTESEAL_EVERYONE)) {
            worst = through;
            entry = each;
        }
    }
    if (entry != NULL) {
        *entry = (moteseal_neighbour){.address = sender};
    }
    return entry;
}

static moteseal_neighbour *note_place(moteseal_mesh *mesh, uint16_t sender, const uint8_t *beacon)
{
    /* While the station is down all are unanswered, and to wander would only make loops. */
    const moteseal_neighbour *parent = mesh->tree.parent;
    const uint8_t depth = beacon[BEACON_DEPTH] & (uint8_t)~UNANSWERED;
    const bool is_no_help =
        depth != beacon[BEACON_DEPTH] && parent != NULL && parent->address != sender;
    const bool usable = depth < MOTESEAL_DEPTH_MAX && !is_no_help &&
                        moteseal_half_decode(&beacon[BEACON_PARENT]) != mesh->address;
    const uint16_t cost = usable ? moteseal_half_decode(&beacon[BEACON_COST]) : NO_ROUTE;
    moteseal_neighbour *neighbour = enter(&mesh->tree, sender, cost);
    if (neighbour != NULL) {
        neighbour->cost = cost;
        neighbour->depth = depth;
    }
    return neighbour;
}

static void take_beacon(moteseal_mesh *mesh, uint16_t sender, const uint8_t *beacon)
{
    moteseal_tree *tree = &mesh->tree;
    if ((beacon[BEACON_DEPTH] & ~UNANSWERED) >= NO_DEPTH && tree->depth < MOTESEAL_DEPTH_MAX) {
        hurry_beacons(mesh);
    }
    const moteseal_neighbour *neighbour = note_place(mesh, sender, beacon);
    if (neighbour == NULL) {
        return;
    }
    if (neighbour == tree->parent &&
        (neighbour->depth + 1 != tree->depth ||
         distance(neighbour->cost, tree->parent_cost) >= WORTH_A_CHANGE)) {
        tree->doubts_parent = true;
    }
    if (tree->doubts_parent || is_better(mesh, neighbour)) {
        reconsider(mesh);
    }
}

static void take_echo(moteseal_mesh *mesh, uint16_t sender, const uint8_t *echo)
{
    moteseal_tree *tree = &mesh->tree;
    if (sender != tree->probed || moteseal_word_decode(&echo[BEACON_SIZE]) != tree->challenge ||
        !moteseal_is_before(mesh->now_ms, tree->choose_ms)) {
        return;
    }
    moteseal_neighbour *neighbour = note_place(mesh, sender, echo); /* it kept its entry */
    tree->probed = MOTESEAL_EVERYONE;
    tree->undecided = false;
    if (neighbour == tree->parent && neighbour->cost == NO_ROUTE) {
        lose_parent(mesh);
    } else if (neighbour == tree->parent || is_better(mesh, neighbour)) {
        take_parent(mesh, neighbour);
    }
    reconsider(mesh);
}

/* Later versions may add bytes to the end of each. */
void moteseal_tree_receive(moteseal_mesh *mesh, uint16_t sender, const uint8_t *message,
                           uint8_t size)
{
    if (message[0] == KIND_BEACON && size >= BEACON_SIZE) {
        take_beacon(mesh, sender, message);
    } else if (message[0] == KIND_ECHO && size >= ECHO_SIZE) {
        take_echo(mesh, sender, message);
    } else if (message[0] == KIND_PROBE && size >= PROBE_SIZE) {
        uint8_t echo[ECHO_SIZE];
        describe(mesh, KIND_ECHO, echo);
        memcpy(&echo[BEACON_SIZE], &message[1], MOTESEAL_WORD_SIZE);
        (void)moteseal_outbox_add(&mesh->queue, sender, echo, sizeof echo);
    }
}

void moteseal_tree_note_link(moteseal_mesh *mesh, uint16_t neighbour, uint8_t attempts)
{
    moteseal_tree *tree = &mesh->tree;
    moteseal_neighbour *entry = find(tree, neighbour);
    if (entry == NULL) {
        return;
    }
    const unsigned before = link_cost(tree, entry);
    if (attempts > 0) {
        const unsigned counted = attempts < ATTEMPTS_COUNTED ? attempts : ATTEMPTS_COUNTED;
        entry->transmissions = (uint8_t)((7 * before + counted * ONE_TRANSMISSION) / 8);
        return;
    }
    /* A stranger's first silence costs it nothing, since it may only have been busy. */
    entry->transmissions = add_saturating((uint8_t)before, entry->transmissions != 0 ? FAILURE : 0);
    if (entry == tree->parent && entry->transmissions >= BROKEN_LINK) {
        lose_parent(mesh);
    }
    reconsider(mesh);
}

/* As in RPL (RFC 6550), once may be a change that is still spreading, and twice is a loop. */
bool moteseal_tree_admits(moteseal_mesh *mesh, uint8_t *rank)
{
    if ((*rank & ~RANK_STRAYED) > mesh->tree.depth) {
        return true;
    }
    hurry_beacons(mesh);
    const bool first = (*rank & RANK_STRAYED) == 0;
    *rank |= RANK_STRAYED;
    return first;
}

void moteseal_tree_judge_parent(moteseal_mesh *mesh, bool delivers)
{
    moteseal_neighbour *parent = mesh->tree.parent;
    mesh->tree.is_unanswered = !delivers;
    if (parent != NULL) {
        parent->penalty = delivers ? 0 : add_saturating(parent->penalty, SILENCE);
        if (!delivers) {
            reconsider(mesh);
        }
    }
}

void moteseal_tree_hurry(moteseal_mesh *mesh, uint8_t doublings)
{
    if (mesh->tree.doublings > doublings) {
        hurry_beacons(mesh);
    }
}

void moteseal_tree_prefer(moteseal_mesh *mesh, uint16_t address, bool is_new)
{
    moteseal_tree *tree = &mesh->tree;
    for (moteseal_neighbour *each = tree->neighbours; each < &tree->neighbours[MOTESEAL_NEIGHBOURS];
         each++) {
        if (each->address != address && each->penalty < NOT_PREFERRED) {
            each->penalty = NOT_PREFERRED;
        }
    }
    moteseal_neighbour *preferred = find(tree, address);
    if (preferred != NULL && is_new) {
        preferred->penalty = 0;
    }
    if (preferred != NULL && is_better(mesh, preferred)) {
        reconsider(mesh);
    }
}
