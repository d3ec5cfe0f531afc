/* The modes of Benzaid et al., "Fast Authentication in Wireless Sensor Networks", for command.h.
 * They are for comparison, and exist only if MOTESEAL_INSECURE is defined: in those that take
 * hints, any radio can forge a command. See docs/formats/commands.md. */
#ifndef MOTESEAL_PAPER_MODES_H
#define MOTESEAL_PAPER_MODES_H

#include "moteseal/command.h"

#ifdef MOTESEAL_INSECURE

#ifdef __cplusplus
extern "C" {
#endif

#define MOTESEAL_PAPER_CERTIFICATE_MAX 104

/* What came with the frame in one slot of the queue. Its members are private. */
typedef struct moteseal_paper_slot {
    uint8_t packets;
    uint8_t hint[MOTESEAL_P256_PUBLIC_SIZE];
    uint8_t certificate[MOTESEAL_PAPER_CERTIFICATE_MAX];
} moteseal_paper_slot;

/* The configuration's `mode_state` in all these modes. Its `hints` and `cache` are not used. */
typedef struct moteseal_paper_state {
    moteseal_paper_slot *slots; /* one for each slot of the queue */
    uint8_t releases;           /* nonzero if this node sends a hint after each relay */
    uint8_t beta;               /* in the enhanced mode, the packets that must agree; 1 or more */
    uint8_t last_certificate[MOTESEAL_PAPER_CERTIFICATE_MAX]; /* private */
} moteseal_paper_state;

const moteseal_command_mode *moteseal_p256_command_paper_plain(void);
const moteseal_command_mode *moteseal_p256_command_paper_basic(void);
const moteseal_command_mode *moteseal_p256_command_paper_enhanced(void);
const moteseal_command_mode *moteseal_secp160r1_command_paper_plain(void);
const moteseal_command_mode *moteseal_secp160r1_command_paper_basic(void);
const moteseal_command_mode *moteseal_secp160r1_command_paper_enhanced(void);

/* In these, the configuration's `table` is the authority's public key. */
const moteseal_command_mode *moteseal_p256_command_paper_ecdsa(void);
const moteseal_command_mode *moteseal_p256_command_paper_ecdsa_accelerated(void);
const moteseal_command_mode *moteseal_secp160r1_command_paper_ecdsa(void);
const moteseal_command_mode *moteseal_secp160r1_command_paper_ecdsa_accelerated(void);

#ifdef __cplusplus
}
#endif

#endif

#endif
