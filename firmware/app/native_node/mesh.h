/* The native node as a mote or the sink of a mesh on UDP.
 *
 * usage: moteseal-node --mesh STORAGE STORAGE_SIZE SOCKET INTERFACE PARENT_SIZE LINE
 *                      STATION_TABLE_SIZE NETWORK_TABLE_SIZE
 *                      [HOST COAP_PORT HTTP_PORT NONCE_INTERVAL_MS]
 *
 * SOCKET is a bound IPv6 socket's descriptor, and INTERFACE the index of the one that has its
 * neighbours, or 0. LINE is the descriptor of a sink's line to its gateway, or 0 on a mote. It
 * reads any parent's moteseal_udp_endpoint and the tables from its launcher. Given HOST, it signs
 * its samples and serves the latest. Otherwise it seals them.
 *
 * Numbers are big-endian. A sample is a label (4) and each channel's value (4). The node tells:
 *
 *   STATUS  a status (1)
 *   TAKEN   the label (4) of a sample that it has taken
 *   OBEYED  the verb (1), the signer (2), the counter (4) and the whole payload
 *   PLACE   its parent (2), the samples it holds (2), and whether it has a time (1). It does so
 *           when they change, and twice a minute */
#ifndef MESH_H
#define MESH_H

/* Returns only if it fails. */
int mesh_main(int count, char **arguments);

#endif
