/* Saved states in memory, and changes to them that keep the checksum right. Written from the format in
 * doc/c.md. */
#ifndef PFAFF_TESTS_SAVED_H
#define PFAFF_TESTS_SAVED_H

#include <pfaff.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    unsigned char *bytes;
    size_t length;
} saved;

static inline pfaff_status gather(void *user, const char *bytes, size_t length)
{
    saved *s = user;
    unsigned char *longer = realloc(s->bytes, s->length + length + 1);
    if (!longer)
        return PFAFF_E_MEMORY;
    memcpy(longer + s->length, bytes, length);
    *s = (saved){longer, s->length + length};
    return PFAFF_OK;
}

static inline void seal(saved s)
{
    uint32_t sum = UINT32_MAX;
    for (size_t i = 0; i + 4 < s.length; i++) {
        sum ^= s.bytes[i];
        for (int bit = 0; bit < 8; bit++)
            sum = sum >> 1 ^ (sum & 1 ? 0xEDB88320 : 0);
    }
    for (size_t i = 0; i < 4 && s.length >= 4; i++)
        s.bytes[s.length - 4 + i] = (unsigned char)(~sum >> 8 * i);
}

typedef struct {
    const char *name;
    size_t name_length, count, next;
    unsigned char *values;
    char type;
} saved_field;

enum { FIRST_FIELD = 12 };

/* It has no values if none fits there. The processor is taken to be little-endian. */
static inline saved_field field_in(saved s, size_t at)
{
    saved_field f = {0};
    if (!s.bytes || at >= s.length || s.bytes[at] == 0 || s.bytes[at] + 10U > s.length - at)
        return f;
    f = (saved_field){(const char *)s.bytes + at + 1, s.bytes[at], .type = (char)s.bytes[at + 1 + s.bytes[at]]};
    size_t first = at + f.name_length + 10, width = f.type == 'n' ? 8 : 1;
    memcpy(&f.count, s.bytes + first - 8, sizeof f.count);
    f.values = f.count <= (s.length - first) / width ? s.bytes + first : NULL;
    f.next = first + f.count * width;
    return f;
}

static inline saved_field field_named(saved s, const char *name)
{
    saved_field f = field_in(s, FIRST_FIELD);
    while (f.values && (f.name_length != strlen(name) || memcmp(f.name, name, f.name_length) != 0))
        f = field_in(s, f.next);
    return f;
}

#endif
