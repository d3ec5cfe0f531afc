/* The simulator's inner loop: motes and sinks that run moteseal/mote.h, on the sleeping link or
 * on radios that always listen. It is part of the host's library alone, and moteseal.simulate.mesh
 * owns all its memory.
 *
 * A radio gets a frame or an acknowledgement if it was listening when that began, no other in range
 * overlaps it, and chance does not lose it. It holds one frame while its processor is busy. */
#ifndef MOTESEAL_SIMULATOR_H
#define MOTESEAL_SIMULATOR_H

#include "moteseal/radio.h"

/* What takes a processor's time. The command protocol's own kinds of work come last. */
typedef enum moteseal_sim_unit {
    MOTESEAL_SIM_POLL, /* the bookkeeping of one poll, or of one frame that has come */
    MOTESEAL_SIM_AES_BLOCK,
    MOTESEAL_SIM_SAMPLE,
    MOTESEAL_SIM_AGREEMENT,
    MOTESEAL_SIM_SIGNATURE,
    MOTESEAL_SIM_SIGNED_BYTE,
    MOTESEAL_SIM_WRITTEN_BYTE,
    MOTESEAL_SIM_ERASED_PAGE,
    MOTESEAL_SIM_LEDGER_SAVE, /* the processor's part: checksums, and reading back */
    MOTESEAL_SIM_COMMAND_WORK,
    MOTESEAL_SIM_UNITS = MOTESEAL_SIM_COMMAND_WORK + MOTESEAL_WORK_KINDS,
} moteseal_sim_unit;

/* What a frame carries. */
typedef enum moteseal_sim_traffic {
    MOTESEAL_SIM_OFFERS,
    MOTESEAL_SIM_PACKETS,    /* one node's readings, which may yet be merged */
    MOTESEAL_SIM_AGGREGATES, /* several nodes' */
    MOTESEAL_SIM_SINGLES,    /* readings that are sent again */
    MOTESEAL_SIM_STATUSES,
    MOTESEAL_SIM_ORDERS,  /* all that comes down by a route */
    MOTESEAL_SIM_BEACONS, /* with probes and echoes */
    MOTESEAL_SIM_REPORTS,
    MOTESEAL_SIM_COMMANDS,
    MOTESEAL_SIM_TRAFFIC_KINDS,
} moteseal_sim_traffic;

/* A sample that the application takes in the first round that begins once it is due. */
typedef struct moteseal_sim_row {
    int64_t due_us;
    int32_t values[MOTESEAL_CHANNELS_MAX];
    moteseal_carriage carriage;
    uint32_t round; /* that the mote gave it */
    int64_t taken_us;
} moteseal_sim_row;

/* What a radio is doing. */
typedef enum moteseal_sim_mode {
    MOTESEAL_SIM_OFF,
    MOTESEAL_SIM_DRIVING,   /* the processor serves it, while it neither listens nor sends */
    MOTESEAL_SIM_LISTENING, /* in case a frame should come */
    MOTESEAL_SIM_RECEIVING, /* for a reason: a frame, an acknowledgement, or a clear channel */
    MOTESEAL_SIM_TRANSMITTING,
    MOTESEAL_SIM_MODES,
} moteseal_sim_mode;

typedef struct moteseal_sim_tally {
    uint64_t work[MOTESEAL_SIM_UNITS];
    int64_t mode_us[MOTESEAL_SIM_MODES];            /* until moteseal_sim_settle */
    int64_t traffic_us[MOTESEAL_SIM_TRAFFIC_KINDS]; /* transmitting, without acknowledgements */
    uint64_t starts;                                /* of a radio that was off */
    uint64_t frames;                                /* a train of copies counts as one */
    uint64_t bytes;                                 /* of those, with all overhead */
    uint64_t received;
    uint64_t collided; /* this and `lost` count copies that the radio had begun to receive */
    uint64_t lost;
    uint64_t parent_changes;
} moteseal_sim_tally;

/* Each node has these timers. Of those that are due together, the first goes first. */
typedef enum moteseal_sim_timer {
    MOTESEAL_SIM_AIR,
    MOTESEAL_SIM_DRIVER,
    MOTESEAL_SIM_PROCESSOR,
    MOTESEAL_SIM_TIMERS,
} moteseal_sim_timer;

/* A radio, as the medium sees it. */
typedef struct moteseal_sim_antenna {
    struct moteseal_sim_node *source; /* of the frame that it is receiving, or null */
    int64_t listens_us;               /* from when */
    int64_t quiet_us;                 /* since when, if there are no signals */
    int64_t source_began_us;
    int64_t preamble_us;
    int64_t mode_began_us;
    moteseal_sim_mode mode;
    uint32_t signals; /* on the air here */
    uint8_t stage;
    uint8_t sequence; /* of its acknowledgement */
    bool acknowledges;
    bool is_garbled;
} moteseal_sim_antenna;

typedef struct moteseal_sim_node {
    /* Given by the caller. */
    moteseal_mote_config config;
    const moteseal_command_mode *command_mode; /* null for none */
    moteseal_command_config command_config;
    bool is_sink;
    bool is_tapped; /* each frame that it sends is an event */
    double drift;   /* of its ticks, as a fraction */
    uint32_t first_tick;
    bool hears_forgeries; /* an outsider acknowledges every frame that it sends */
    bool stands_by;       /* its radio is off unless it sends; not for the sleeping link */
    uint32_t *hearers;
    uint32_t hearer_count;
    moteseal_sim_row *rows;
    uint32_t row_count;
    uint8_t *storage;
    size_t storage_size;
    size_t page_size;
    uint32_t writes_to_cut; /* the power fails within that write or erase from now, unless 0 */

    moteseal_sim_tally tally;
    uint32_t rows_taken;
    uint32_t rows_dated; /* their rounds can change no more */
    uint64_t writes;
    bool is_on;

    /* After the event TAPPED the caller may change these. */
    uint8_t frame[MOTESEAL_FRAME_MAX];
    uint8_t frame_size;
    bool swallows; /* the frame is not sent, and the mote is told that it arrived */

    moteseal_board board;
    moteseal_node node;
    moteseal_commands commands;
    moteseal_mote mote;
    moteseal_radio radio;
    moteseal_action action;
    moteseal_sim_antenna antenna;
    struct moteseal_sim *sim;
    int64_t timers_us[MOTESEAL_SIM_TIMERS];
    int64_t wake_us;  /* the first of those */
    int64_t free_us;  /* when the processor's work ends */
    int64_t order_us; /* when the driver began what it is doing */
    int64_t patience_us;
    int64_t interrupted_us;
    uint32_t place; /* in the heap */
    moteseal_sim_traffic traffic;
    uint16_t last_parent;
    uint8_t stage; /* the driver's */
    uint8_t backoffs;
    bool is_interrupted; /* the driver has the processor */
    bool repeats;        /* the frame is going out a second time */
    bool arrived;
    bool has_just_received; /* so a poll comes next, however many frames wait */
    uint8_t inbox_size;
    uint8_t inbox[MOTESEAL_FRAME_MAX];
} moteseal_sim_node;

typedef struct moteseal_sim {
    /* Given by the caller. */
    moteseal_sim_node *nodes;
    uint32_t *heap; /* room for an index of each node */
    uint32_t count;
    bool sleeps;   /* the link is moteseal/radio.h's */
    bool captures; /* each frame and acknowledgement on the air is an event */
    double byte_us;
    int64_t delay_us; /* for a signal to reach the radios in range */
    int64_t wake_us;  /* another stack's motes wake this often, so its senders must wait; or 0 */
    double loss;
    double duplicates; /* the chance that a frame is sent twice */
    double unit_us[MOTESEAL_SIM_UNITS];
    uint64_t chance;

    uint64_t bytes[MOTESEAL_SIM_TRAFFIC_KINDS]; /* with all overhead, and acknowledgements */
    int64_t now_us;
    uint32_t subject; /* the node of the latest event */
} moteseal_sim;

typedef enum moteseal_sim_event {
    MOTESEAL_SIM_TIME_UP,
    MOTESEAL_SIM_UPLINK, /* the subject's action has the message */
    MOTESEAL_SIM_OBEYED, /* likewise, the command or a piece of it */
    MOTESEAL_SIM_TAPPED,
    MOTESEAL_SIM_AIRED,   /* the subject's frame has begun, or else its antenna's acknowledgement */
    MOTESEAL_SIM_STOPPED, /* its power or its storage failed, and it is off */
} moteseal_sim_event;

/* All nodes begin switched off. */
void moteseal_sim_begin(moteseal_sim *sim);

/* Starts a node with nothing in its RAM. After a failure it is off. */
moteseal_status moteseal_sim_switch_on(moteseal_sim *sim, uint32_t index);
void moteseal_sim_switch_off(moteseal_sim *sim, uint32_t index);

moteseal_sim_event moteseal_sim_run(moteseal_sim *sim, int64_t until_us);

/* A frame from a radio that is no node's. Gives whether the node's radio took it. */
bool moteseal_sim_hear(moteseal_sim *sim, uint32_t index, const uint8_t *frame, size_t size);

/* As moteseal_sink_take. */
moteseal_status moteseal_sim_give(moteseal_sim *sim, uint32_t index, const uint8_t *message,
                                  size_t size);

/* Brings the node's tally up to the present. */
void moteseal_sim_settle(moteseal_sim *sim, uint32_t index);

/* What the node's millisecond counter shows. */
uint32_t moteseal_sim_ticks(const moteseal_sim *sim, uint32_t index);

#endif
