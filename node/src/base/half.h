/* 16-bit numbers as they are stored and sent: big-endian. */
#ifndef MOTESEAL_HALF_H
#define MOTESEAL_HALF_H

#include <stdint.h>

static inline uint16_t moteseal_half_decode(const uint8_t bytes[2])
{
    return (uint16_t)((unsigned)bytes[0] << 8 | bytes[1]);
}

static inline void moteseal_half_encode(uint8_t bytes[2], uint16_t half)
{
    bytes[0] = (uint8_t)(half >> 8);
    bytes[1] = (uint8_t)half;
}

#endif
