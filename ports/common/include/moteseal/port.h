/* What an application gives a host system's module, which then runs a whole mote on UDP.
 * See docs/firmware/systems.md. */
#ifndef MOTESEAL_PORT_H
#define MOTESEAL_PORT_H

#include "moteseal/udp.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The callbacks run on the module's thread, which alone may use the mote. Any may be null. */
typedef struct moteseal_application {
    const uint8_t *identity;      /* an exported header's, or null for the export in storage */
    const uint8_t *membership;    /* likewise */
    const uint8_t *station_table; /* from `moteseal fleet export-station-table` */
    const uint8_t *network_table; /* from `moteseal fleet export-table`, or null for no commands */
    uint32_t latency_ms;          /* as in moteseal_mote_config, or 0 for its default */
    uint8_t slowness;             /* as in moteseal_mote_config */

    /* As in moteseal_command_config. With no `verbs`, only verb 0 is obeyed; with no `obey`, none.
     */
    uint16_t verbs;
    bool takes_long;

    /* A round has begun: measure, and call moteseal_mote_sample. */
    void (*sample)(moteseal_mote *mote);

    /* Gets each MOTESEAL_OBEY and MOTESEAL_OBEY_PIECE, and may call moteseal_mote_set_result. */
    void (*obey)(moteseal_mote *mote, const moteseal_action *command);

    /* Asked at each step. Fills in the zeroed `parent` to name one, as moteseal_udp_name_parent
     * does. A port of 0 stands for MOTESEAL_UDP_PORT. */
    bool (*name_parent)(moteseal_udp_endpoint *parent);

    /* After each start, and after a failure. A node that has failed starts again in a minute. */
    void (*show)(moteseal_status status);

    /* Makes the node a sink, which needs no tables. Gets each message for the gateway. */
    void (*uplink)(const uint8_t *message, size_t size);
} moteseal_application;

/* Each system's module defines this. Call it once; `application` must last for ever. It starts the
 * mote's thread, or fails with MOTESEAL_STORAGE_FAILED or, for the socket, MOTESEAL_NO_ROOM. */
MOTESEAL_MUST_USE moteseal_status moteseal_port_launch(const moteseal_application *application);

#ifdef __cplusplus
}
#endif

#endif
