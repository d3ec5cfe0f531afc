/* Signed commands, flooded through a mesh: verify, deliver once, relay. It does no I/O.
 * docs/formats/commands.md has the formats and the rules.
 *
 * Give every frame from the radio to moteseal_command_receive, which is quick. After that, and
 * whenever `wait_ms` has passed, call moteseal_command_poll until its action is IDLE. */
#ifndef MOTESEAL_COMMAND_H
#define MOTESEAL_COMMAND_H

#include "moteseal/ibs.h"
#include "moteseal/node.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MOTESEAL_COMMAND_FRAME_MAX 116
#define MOTESEAL_COMMAND_NEIGHBOURS_MAX 32

/* A command is refused as a replay once its node has obeyed this many that were issued later. */
#define MOTESEAL_COMMAND_WINDOW 16

/* The users in a ledger of version 1 or 2. The window has no such limit. */
#define MOTESEAL_COMMAND_USERS_MAX 11

/* The size of each piece of a long payload but the last. */
#define MOTESEAL_COMMAND_PIECE_MAX 64

/* The storage that a node with commands needs. Flash needs five pages of 512 bytes or more. */
#define MOTESEAL_COMMAND_EEPROM_SIZE 1344

/* The same, with room for a long list of revoked signers. Flash needs eight such pages. */
#define MOTESEAL_COMMAND_EEPROM_SIZE_WITH_LIST 1920

/* As `wait_ms`: nothing is due until a frame comes. */
#define MOTESEAL_COMMAND_NEVER 0xffffffffUL

/* How commands are checked. An image links only the modes, and the curves, that it names. */
typedef struct moteseal_command_mode moteseal_command_mode;

/* Trusts no neighbour. */
const moteseal_command_mode *moteseal_p256_command_solo(void);

/* The same, and nearly twice as quick for a signer that has sent three commands in a row. It needs
 * a cache, and a moteseal_command_comb as `mode_state`. */
const moteseal_command_mode *moteseal_p256_command_solo_with_comb(void);

/* Saves work, and is safe while no node has more than `tolerated` captured neighbours. */
const moteseal_command_mode *moteseal_p256_command_vouched(void);

#ifdef MOTESEAL_INSECURE
const moteseal_command_mode *moteseal_secp160r1_command_solo(void);
const moteseal_command_mode *moteseal_secp160r1_command_vouched(void);
#endif

/* The caller supplies arrays of the next four. Their members are private. */

/* A frame that waits to be verified, delivered or relayed. */
typedef struct moteseal_command_slot {
    uint32_t due_ms;
    uint16_t sender;
    uint8_t stage;
    uint8_t size;
    uint8_t endorsed;
    uint8_t relays;
    uint8_t helps;
    uint8_t cursor;
    bool is_missed;
    uint8_t digest[8];
    uint8_t frame[MOTESEAL_COMMAND_FRAME_MAX];
} moteseal_command_slot;

/* A signer's key, which makes its later commands quicker. */
typedef struct moteseal_command_key {
    uint8_t signer[43]; /* all but the start, which is the same for the whole network */
    uint8_t key[MOTESEAL_P256_PUBLIC_SIZE];
} moteseal_command_key;

/* A link sender whose frames have failed. */
typedef struct moteseal_command_suspect {
    uint16_t address;
    uint8_t strikes;
} moteseal_command_suspect;

/* What neighbours have said of the frame in one slot. */
typedef struct moteseal_command_hint {
    uint32_t vouchers;
    uint32_t served;
    uint8_t state;
    uint8_t dissenter;
    uint8_t point[MOTESEAL_P256_PUBLIC_SIZE];
} moteseal_command_hint;

/* The comb of a frequent signer. All members but the two counts are private. */
typedef struct moteseal_command_comb {
    uint16_t made; /* combs since the start, which `work` leaves out; it may wrap */
    uint16_t used; /* verifications with one, likewise */
    uint8_t run;
    moteseal_command_key owner;
    uint8_t rows[MOTESEAL_P256_IBS_COMB_SIZE];
} moteseal_command_comb;

/* Start from moteseal_command_defaults. Times are below 2^30 ms, and `repeat_ms` below 2^22. */
typedef struct moteseal_command_config {
    moteseal_node *node;         /* started; gives the board, and the counter of reports */
    const uint8_t *table;        /* the network's; in flash on AVR */
    const uint8_t *provisioning; /* the node's address and secret keys; in flash on AVR */

    /* If set, it gives the provisioning's bytes instead, or zeros if it cannot. */
    void (*read_provisioning)(const moteseal_node *node, size_t offset, uint8_t *bytes,
                              size_t size);

    moteseal_command_slot *queue;       /* 1 or more; 2 or more to withstand forgers */
    moteseal_command_key *cache;        /* may be empty */
    moteseal_command_suspect *suspects; /* may be empty; best one for each radio in range */
    moteseal_command_hint *hints;       /* one for each slot of the queue; null in solo */
    void *mode_state;                   /* null in solo and vouched */
    uint8_t queue_size;
    uint8_t cache_size;
    uint8_t suspects_size;

    uint8_t burst;        /* verifications that may be made in a row; 1 or more */
    uint8_t repeats;      /* further relays of a verified frame; at most 8 */
    uint8_t report_after; /* failures that raise a report; 1 or more */
    uint8_t tolerated;    /* v: a hint needs v + 1 vouchers */
    uint32_t refill_ms;   /* to earn one more verification; above 0 */
    uint32_t repeat_ms;   /* longest gap to the first repeat; it doubles for each later one */
    uint32_t report_ms;   /* the least time between reports */
    uint32_t beacon_ms;   /* between beacons, the first at the start; 0 for none */
    uint32_t alpha_ms;    /* the longest wait for hints */
    uint16_t want_ms;     /* before a chunk is asked for again, which doubles each time; above 0 */
    uint16_t ahead_s;     /* how far a time of issue may be ahead of the clock; 0 for any */

    /* Bit v is set if the application tells verb v from the others. By default that is verb 0. */
    uint16_t verbs;
    bool takes_long; /* the application handles PIECE */
    bool answers;    /* it handles ANSWER, at the cost of a second save for each command */
    bool clockless;  /* the node never has a time, so it obeys commands whatever their expiry */
} moteseal_command_config;

typedef struct moteseal_command_now {
    uint32_t ms;    /* from any origin; it may wrap */
    uint32_t clock; /* seconds since 1970, or 0 until the node has a time */
    uint8_t energy; /* what is left, from 0 to 255 */
} moteseal_command_now;

/* What became of a frame. */
typedef enum moteseal_command_verdict {
    MOTESEAL_COMMAND_ACCEPTED = 0,  /* verified, and to be obeyed */
    MOTESEAL_COMMAND_QUEUED = 1,    /* waits to be verified, or for the node to have a time */
    MOTESEAL_COMMAND_NOTED = 2,     /* a beacon, a hint or the like */
    MOTESEAL_COMMAND_MALFORMED = 3, /* or of a kind that this mode does not use */
    MOTESEAL_COMMAND_TOO_NEW = 4,   /* in a later version of the format */
    MOTESEAL_COMMAND_EXPIRED = 5,   /* the command or its key */
    MOTESEAL_COMMAND_REVOKED = 6,
    MOTESEAL_COMMAND_REPLAYED = 7, /* or signed before the node's export or its window */
    MOTESEAL_COMMAND_NO_ROOM = 8,  /* in storage, for the list of who is revoked */
    MOTESEAL_COMMAND_BUSY = 9,     /* the queue is full of likelier frames */
    MOTESEAL_COMMAND_FORGED = 10,
    MOTESEAL_COMMAND_STOPPED = 11, /* not started, or storage has failed */

    /* The next five are verified, and relayed. */
    MOTESEAL_COMMAND_OUT_OF_SCOPE = 12,
    MOTESEAL_COMMAND_NO_RIGHT = 13,
    MOTESEAL_COMMAND_UNSUPPORTED = 14, /* see `verbs` and `takes_long` */
    MOTESEAL_COMMAND_OCCUPIED = 15,    /* another long payload is on its way to this node */
    MOTESEAL_COMMAND_RELAYED = 16,     /* it is for other nodes */

    MOTESEAL_COMMAND_EARLY = 17, /* see `ahead_s` */
} moteseal_command_verdict;

/* What a target did with an authentic command. */
typedef enum moteseal_command_outcome {
    MOTESEAL_OUTCOME_ACTED = 0,
    MOTESEAL_OUTCOME_CUT = 1, /* power failed before the result was saved, or chunks stopped */
    MOTESEAL_OUTCOME_OUT_OF_SCOPE = 2,
    MOTESEAL_OUTCOME_NO_RIGHT = 3,
    MOTESEAL_OUTCOME_UNSUPPORTED = 4,
    MOTESEAL_OUTCOME_OCCUPIED = 5,
} moteseal_command_outcome;

/* Offsets in an answer. Numbers are big-endian. */
enum {
    MOTESEAL_ANSWER_SIGNER = 0,
    MOTESEAL_ANSWER_ISSUED = 2,
    MOTESEAL_ANSWER_DIGEST = 6, /* the start of the SHA-256 of the command's frame */
    MOTESEAL_ANSWER_OUTCOME = 14,
    MOTESEAL_ANSWER_RESULT = 15,
    MOTESEAL_ANSWER_TO_GROUP = 16, /* 0 if the command was for this node alone, and otherwise 1 */
    MOTESEAL_COMMAND_ANSWER_SIZE = 17,
};

typedef enum moteseal_command_action_kind {
    MOTESEAL_COMMAND_IDLE = 0,      /* poll again after `wait_ms`, or after the next frame */
    MOTESEAL_COMMAND_CHECKED = 1,   /* nothing to do: the queued frame in `bytes` got `verdict` */
    MOTESEAL_COMMAND_DELIVER = 2,   /* obey the payload in `bytes`, from `signer` */
    MOTESEAL_COMMAND_BROADCAST = 3, /* send the frame in `bytes` to all neighbours */
    MOTESEAL_COMMAND_REPORT = 4,    /* send the frame in `bytes` to the station */

    /* Keep the piece of a long payload in `bytes`. Pieces are authentic and come in order, from
     * `offset` 0, but the rest may never come: act only once `is_last` is set. */
    MOTESEAL_COMMAND_PIECE = 5,
    MOTESEAL_COMMAND_ANSWER = 6, /* `bytes` says what this node did with a command for it */
} moteseal_command_action_kind;

typedef struct moteseal_command_action {
    moteseal_command_action_kind kind;
    moteseal_command_verdict verdict; /* means something only for CHECKED */
    uint32_t wait_ms;
    uint32_t counter; /* the time of issue; with `signer`, set for all that concerns a command */
    uint16_t signer;
    uint16_t offset;
    uint8_t verb;
    bool is_last;
    uint8_t size;
    uint8_t bytes[MOTESEAL_COMMAND_FRAME_MAX];
} moteseal_command_action;

/* The costly operations, named as `moteseal bench` names them. */
typedef enum moteseal_command_work {
    MOTESEAL_WORK_SHA256_BLOCK = 0, /* outside the operations below */
    MOTESEAL_WORK_IBS_VERIFY_FIRST = 1,
    MOTESEAL_WORK_IBS_VERIFY_CACHED = 2,
    MOTESEAL_WORK_IBS_VERIFY_HINTED = 3,
    MOTESEAL_WORK_IBS_FIND_KEY = 4,
    MOTESEAL_WORK_IBS_MAKE_HINT = 5,
    MOTESEAL_WORK_IBS_MAKE_HINT_PLAINLY = 6,
    MOTESEAL_WORK_ECDSA_VERIFY = 7,
    MOTESEAL_WORK_ECDSA_MAKE_HINT = 8,
    MOTESEAL_WORK_ECDSA_VERIFY_HINTED = 9,
    MOTESEAL_WORK_ECDSA_DECOMPRESS = 10,
    MOTESEAL_WORK_KINDS = 11,
} moteseal_command_work;

/* The long payload or list that a node is fetching. Private. */
typedef struct moteseal_command_chain {
    uint16_t index;
    bool is_open;
    uint8_t wants;
    uint8_t slowness; /* of a mote's link, by which its waits are doubled */
    uint8_t verb;
    uint8_t asked_for;
    uint8_t hash[16];
    uint8_t answer[MOTESEAL_COMMAND_ANSWER_SIZE];
} moteseal_command_chain;

/* Holds no secret. All members but `work` are private. */
typedef struct moteseal_commands {
    uint8_t work[MOTESEAL_WORK_KINDS]; /* done by the last call of receive or poll */

    uint8_t tokens;
    uint8_t wanted;
    uint8_t next_failed;
    uint8_t list;
    uint8_t trail_size;
    bool owes_answer;
    uint16_t address;
    uint16_t cluster;
    uint16_t failures;
    uint16_t disagreements;
    uint16_t suspect;
    const moteseal_command_mode *mode; /* null until started, and after a failed write */
    const moteseal_command_config *config;
    size_t list_at;
    moteseal_command_chain chain;
    uint32_t timers[8];
    uint8_t forgotten[4];
    uint8_t trail[8 * 6];
    uint8_t endorsed[8];
    uint8_t failed[3][8];
    uint8_t ledger[248];
} moteseal_commands;

/* Sets every number but the sizes of the arrays, and clears the rest. */
void moteseal_command_defaults(moteseal_command_config *config);

/* Loads the ledger and the export's briefing, and writes nothing. `config` and all that it points
 * to must outlive `commands`. Fails as moteseal_node_start does, for the provisioning and the
 * storage, and with MOTESEAL_BAD_INPUT for the configuration. The table is not checked here: with a
 * wrong one, real commands are FORGED. */
MOTESEAL_MUST_USE moteseal_status moteseal_command_start(moteseal_commands *commands,
                                                         const moteseal_command_mode *mode,
                                                         const moteseal_command_config *config,
                                                         const moteseal_command_now *now);

/* `sender` is the link's source address, which need not be authentic. The frame is copied. */
moteseal_command_verdict moteseal_command_receive(moteseal_commands *commands, const uint8_t *frame,
                                                  size_t size, uint16_t sender,
                                                  const moteseal_command_now *now);

/* Takes one step, with at most one verification. Fails only with MOTESEAL_STORAGE_FAILED, also if
 * it was not started. The action is then IDLE, and nothing is accepted until the next start. */
MOTESEAL_MUST_USE moteseal_status moteseal_command_poll(moteseal_commands *commands,
                                                        const moteseal_command_now *now,
                                                        moteseal_command_action *action);

/* The application's result, for the answer. Call it before the next poll, after an action that has
 * `is_last` set, as DELIVER always has. Otherwise the result is 0. */
void moteseal_command_set_result(moteseal_commands *commands, uint8_t result);

/* The answer to the last command that was obeyed, or null. With `answers` it outlives a restart. */
const uint8_t *moteseal_command_last_answer(const moteseal_commands *commands);

/* For a network that has beacons of its own. A summary in those takes the place of `beacon_ms`: a
 * node that compares one, and finds that it has missed something, asks its neighbours. */
#define MOTESEAL_COMMAND_SUMMARY_SIZE 10
void moteseal_command_summarize(const moteseal_commands *commands, const moteseal_command_now *now,
                                uint8_t summary[MOTESEAL_COMMAND_SUMMARY_SIZE]);
void moteseal_command_compare(moteseal_commands *commands,
                              const uint8_t summary[MOTESEAL_COMMAND_SUMMARY_SIZE]);

#ifdef __cplusplus
}
#endif

#endif
