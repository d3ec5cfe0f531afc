/* The native node's dealings with the program that started it, over standard input and output.
 * Samples come by the same input, and the node exits when that ends. */
#ifndef LAUNCHER_H
#define LAUNCHER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Exactly one of these two is called, before the node starts. */
void launcher_tell_ports(uint16_t coap, uint16_t http);
void launcher_tell_failure(const char *what, const char *which, const char *problem);

/* One message, in two parts. */
void launcher_tell(const uint8_t *head, size_t head_size, const uint8_t *body, size_t body_size);

bool launcher_has_more(void);
void launcher_read(uint8_t *bytes, size_t size);

#endif
