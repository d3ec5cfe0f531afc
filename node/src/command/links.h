/* The node's provisioning, and tags made with the keys in it. Link 0 is the node's own address and
 * its key with the station; links from 1 are its neighbours. */
#ifndef MOTESEAL_COMMAND_LINKS_H
#define MOTESEAL_COMMAND_LINKS_H

#include "mode.h"

#define MOTESEAL_OWN_LINK 0U

/* Checks the provisioning, and notes the node's address and cluster. */
MOTESEAL_MUST_USE moteseal_status moteseal_links_load(moteseal_commands *self);

void moteseal_links_network(const moteseal_commands *self, uint8_t id[MOTESEAL_NETWORK_ID_SIZE]);
uint8_t moteseal_links_neighbours(const moteseal_commands *self);
uint16_t moteseal_links_address(const moteseal_commands *self, uint8_t link);

/* The briefing that follows the keys, in flash on AVR, or null. */
const uint8_t *moteseal_links_briefing(const moteseal_commands *self);

/* Gives 0 for an address that is no neighbour's. */
uint8_t moteseal_links_find(const moteseal_commands *self, uint16_t address);

/* For a message of up to 55 bytes. */
void moteseal_links_tag(moteseal_commands *self, uint8_t link, const uint8_t *message, size_t size,
                        uint8_t tag[MOTESEAL_TAG_SIZE]);

/* SHA-256 of `head`, then of the frame in `slot` unless that is null. */
void moteseal_command_digest(moteseal_commands *self, const uint8_t *head, size_t size,
                             const moteseal_command_slot *slot,
                             uint8_t digest[MOTESEAL_SHA256_SIZE]);

#endif
