/* A native sink's end of the serial line to its gateway. docs/formats/transport.md has the frames.
 */
#ifndef GATEWAY_LINE_H
#define GATEWAY_LINE_H

#include <poll.h>

#include "moteseal/mote.h"

/* It does not block. Until this is called there is no line, and nothing to watch. */
void gateway_line_adopt(moteseal_mote *sink, int line);

struct pollfd gateway_line_watch(void);

/* Answers the frames that have come. */
void gateway_line_serve(void);

void gateway_line_send(const uint8_t *message, size_t size);

#endif
