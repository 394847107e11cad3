/* One letter of UTF-8. */
#ifndef PFAFF_BASE_LETTER_H
#define PFAFF_BASE_LETTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PFAFF__NO_LETTER = 0x110000 };

/* The text ends with a zero. The length means nothing if there is no letter. */
static inline uint32_t pfaff__letter_at(const char *text, size_t *length)
{
    const unsigned char *bytes = (const unsigned char *)text;
    *length = bytes[0] < 0x80 ? 1 : bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    if (bytes[0] < 0x80)
        return bytes[0];
    uint32_t code = bytes[0] & 0x7FU >> *length;
    for (size_t i = 1; i < *length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return PFAFF__NO_LETTER;
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    uint32_t least = *length == 2 ? 0x80 : *length == 3 ? 0x800 : 0x10000;
    bool surrogate = code >= 0xD800 && code < 0xE000;
    return bytes[0] < 0xC2 || bytes[0] > 0xF4 || code < least || code > PFAFF__NO_LETTER || surrogate
               ? PFAFF__NO_LETTER
               : code;
}

#endif
