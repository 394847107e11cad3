/* A hash that saved states carry, so it must never change: 64-bit FNV-1a. It guards against accidents alone. */
#ifndef PFAFF_BASE_MARK_H
#define PFAFF_BASE_MARK_H

#include <stddef.h>
#include <stdint.h>

#define PFAFF__BLANK_MARK UINT64_C(0xCBF29CE484222325)

static inline uint64_t pfaff__mix_byte(uint64_t mark, unsigned char byte)
{
    return (mark ^ byte) * UINT64_C(0x100000001B3);
}

static inline uint64_t pfaff__mix(uint64_t mark, uint64_t value)
{
    for (int i = 0; i < 64; i += 8)
        mark = pfaff__mix_byte(mark, (unsigned char)(value >> i));
    return mark;
}

static inline uint64_t pfaff__mix_text(uint64_t mark, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        mark = pfaff__mix_byte(mark, (unsigned char)text[i]);
    return pfaff__mix_byte(mark, 0);
}

#endif
