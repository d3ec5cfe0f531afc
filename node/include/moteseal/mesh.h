/* The state of a node's place in the mesh, which moteseal/mote.h holds. All of it is private. */
#ifndef MOTESEAL_MESH_H
#define MOTESEAL_MESH_H

#include "moteseal/cmac.h"
#include "moteseal/node.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MOTESEAL_FRAME_MIN 51
#define MOTESEAL_FRAME_MAX 125 /* 802.15.4's, less the checksum that the radio adds */
#define MOTESEAL_MESSAGE_MAX 208
#define MOTESEAL_EVERYONE 0xffff
#define MOTESEAL_DEPTH_MAX 64
#define MOTESEAL_NEIGHBOURS 8
#define MOTESEAL_SLOWNESS_MAX 10

/* Messages, one after another. */
typedef struct moteseal_queue {
    uint8_t *bytes;
    uint16_t size;
    uint16_t used;
} moteseal_queue;

typedef struct moteseal_radio_link {
    uint8_t key[MOTESEAL_AES_SIZE];
    uint32_t counter; /* of the frame that is being sent, or else of the next */
    uint32_t retry_ms;
    uint16_t pan;
    uint16_t to;
    uint8_t key_index;
    uint8_t payload; /* the bytes of a message that one frame carries */
    uint8_t fragment;
    uint8_t attempts;
    bool awaited;    /* the radio has a frame, and has not said what became of it */
    bool has_sequel; /* another frame for the same neighbour will follow it */
    uint8_t next_heard;
    uint8_t heard[4][4]; /* the integrity codes of the latest frames */
} moteseal_radio_link;

typedef struct moteseal_neighbour {
    uint16_t address; /* MOTESEAL_EVERYONE in a free entry */
    uint16_t cost;
    uint8_t depth;
    uint8_t transmissions; /* for each frame, in sixteenths, or 0 if none was sent */
    uint8_t penalty;
} moteseal_neighbour;

typedef struct moteseal_tree {
    moteseal_neighbour neighbours[MOTESEAL_NEIGHBOURS];
    moteseal_neighbour *parent;
    uint32_t challenge;
    uint32_t choose_ms;
    uint32_t beacon_ms;
    uint32_t interval_end_ms;
    uint16_t probed;
    uint16_t parent_cost; /* as it last proved, while its entry may hold a replayed one */
    uint16_t told_cost;
    uint8_t depth;
    uint8_t deepest_parent;
    uint8_t doublings;
    bool beacon_due;
    bool undecided;
    bool doubts_parent;
    bool is_unanswered; /* by the station */
} moteseal_tree;

typedef struct moteseal_mesh {
    moteseal_node *node;
    uint32_t now_ms;
    uint32_t wait_ms;
    uint32_t chance;
    uint16_t address;
    uint16_t aes_blocks;
    uint16_t stranger_tick; /* when the station was last told of one */
    uint8_t energy;
    uint8_t slowness; /* waits on neighbours double this many times */
    bool is_sink;
    bool sleeps;         /* the link is moteseal/radio.h's, on which a hop takes about a second */
    uint8_t summary[10]; /* of commands, for beacons. Zeros are not sent */
    moteseal_queue queue;
    moteseal_radio_link link;
    moteseal_tree tree;
} moteseal_mesh;

#ifdef __cplusplus
}
#endif

#endif
