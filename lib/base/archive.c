#include "base/archive.h"
#include <stdio.h>
#include <string.h>

/* As in PNG, its first bytes show a file that was sent as text. */
static const unsigned char magic[] = {0x89, 'p', 'f', 'a', 'f', 'f', '\r', '\n'};

enum { VERSION = 1, HEAD = sizeof magic + 4, TAIL = 1 + 4, NUMBERS = 'n', TEXT = 't' };

/* CRC-32 as zlib has it. */
static void begin_checksum(pfaff__archive *a)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t rest = byte;
        for (int bit = 0; bit < 8; bit++)
            rest = rest >> 1 ^ (rest & 1 ? 0xEDB88320 : 0);
        a->remainders[byte] = rest;
    }
    a->checksum = UINT32_MAX;
}

static void add_to_checksum(pfaff__archive *a, const unsigned char *bytes, size_t length)
{
    uint32_t sum = a->checksum;
    for (size_t i = 0; i < length; i++)
        sum = sum >> 8 ^ a->remainders[(sum ^ bytes[i]) & 0xFF];
    a->checksum = sum;
}

static void flush(pfaff__archive *a)
{
    add_to_checksum(a, a->buffer, a->held);
    pfaff_status status =
        a->status == PFAFF_OK ? a->write(a->user, (const char *)a->buffer, a->held) : PFAFF_OK;
    if (status != PFAFF_OK)
        a->status = pfaff__fail(a->message, status, "stopped by the receiver of the saved state");
    a->held = 0;
}

static void put(pfaff__archive *a, uint64_t value, size_t width)
{
    if (a->held + width > sizeof a->buffer)
        flush(a);
    for (size_t i = 0; i < width; i++)
        a->buffer[a->held++] = (unsigned char)(value >> 8 * i);
}

static void put_bytes(pfaff__archive *a, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        put(a, ((const unsigned char *)bytes)[i], 1);
}

static uint64_t take(const unsigned char *bytes, size_t width)
{
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++)
        value |= (uint64_t)bytes[i] << 8 * i;
    return value;
}

void pfaff__begin_writing(pfaff__archive *a, pfaff__message *message, pfaff_write_fn write, void *user)
{
    *a = (pfaff__archive){.message = message, .write = write, .user = user};
    begin_checksum(a);
    put_bytes(a, magic, sizeof magic);
    put(a, VERSION, 4);
}

pfaff_status pfaff__end_writing(pfaff__archive *a)
{
    put(a, 0, 1);
    flush(a);
    put(a, ~a->checksum, 4);
    flush(a);
    return a->status;
}

typedef struct {
    const unsigned char *name, *values;
    size_t name_length, count;
    unsigned char type;
} field;

static size_t head_of(const unsigned char *at)
{
    return 1 + (size_t)at[0] + 1 + 8;
}

static field field_at(const unsigned char *at)
{
    return (field){at + 1, at + head_of(at), at[0], (size_t)take(at + 2 + at[0], 8), at[1 + at[0]]};
}

static size_t width_of(field f)
{
    return f.type == NUMBERS ? 8 : 1;
}

static bool fields_fit(const unsigned char *at, const unsigned char *end)
{
    while (at < end && *at && head_of(at) <= (size_t)(end - at)) {
        field f = field_at(at);
        if (f.count > (size_t)(end - f.values) / width_of(f))
            return false;
        at = f.values + f.count * width_of(f);
    }
    return at == end && *at == 0;
}

pfaff_status pfaff__begin_reading(pfaff__archive *a, pfaff__message *message, const void *bytes, size_t length)
{
    const unsigned char *first = bytes;
    *a = (pfaff__archive){.status = PFAFF_E_FILE, .message = message};
    if (length < HEAD + TAIL || memcmp(first, magic, sizeof magic) != 0)
        return pfaff__fail(message, a->status,
                           "this is not a saved state, or it has been changed as if it were text");
    begin_checksum(a);
    add_to_checksum(a, first, length - 4);
    if (~a->checksum != take(first + length - 4, 4))
        return pfaff__fail(message, a->status,
                           "the saved state is damaged or cut short: its checksum is wrong");
    unsigned long version = (unsigned long)take(first + sizeof magic, 4);
    if (version > VERSION)
        return pfaff__fail(message, a->status,
                           "the saved state is in format %lu, from a later release than this, "
                           "which reads up to format %d",
                           version, VERSION);
    if (version == 0 || !fields_fit(first + HEAD, first + length - TAIL))
        return pfaff__fail(message, a->status, "the saved state is damaged: its fields do not fill it");
    a->fields = first + HEAD;
    return a->status = PFAFF_OK;
}

typedef struct {
    char text[UINT8_MAX + 1];
} full_name;

static full_name name_in_group(const pfaff__archive *a, const char *name)
{
    full_name full;
    (void)snprintf(full.text, sizeof full.text, "%s.%s", a->group, name);
    return full;
}

/* It has no name if there is none. */
static field find(const pfaff__archive *a, const char *name, unsigned char type)
{
    full_name full = name_in_group(a, name);
    size_t length = strlen(full.text);
    for (const unsigned char *at = a->fields; *at;) {
        field f = field_at(at);
        if (f.type == type && f.name_length == length && memcmp(f.name, full.text, length) == 0)
            return f;
        at = f.values + f.count * width_of(f);
    }
    return (field){0};
}

size_t pfaff__kept_count(const pfaff__archive *a, const char *name)
{
    return pfaff__is_reading(a) ? find(a, name, NUMBERS).count : 0;
}

void pfaff__refuse_field(pfaff__archive *a, const char *name)
{
    if (pfaff__is_reading(a))
        a->status =
            pfaff__fail(a->message, PFAFF_E_FILE, "the saved state is damaged: '%s' is missing or impossible",
                        name_in_group(a, name).text);
}

static void put_head(pfaff__archive *a, const char *name, unsigned char type, size_t count)
{
    full_name full = name_in_group(a, name);
    put(a, strlen(full.text), 1);
    put_bytes(a, full.text, strlen(full.text));
    put(a, type, 1);
    put(a, count, 8);
}

/* Only whole numbers of four bytes may be negative. */
static double load(const pfaff__strand *s, const void *at)
{
    return !s->is_whole    ? *(const double *)at
           : s->width == 1 ? *(const uint8_t *)at
           : s->width == 2 ? *(const uint16_t *)at
           : s->width == 4 ? *(const int32_t *)at
                           : (double)*(const uint64_t *)at;
}

static void store(const pfaff__strand *s, void *at, double value)
{
    if (!s->is_whole)
        *(double *)at = value;
    else if (s->width == 1)
        *(uint8_t *)at = (uint8_t)value;
    else if (s->width == 2)
        *(uint16_t *)at = (uint16_t)value;
    else if (s->width == 4)
        *(int32_t *)at = (int32_t)value;
    else
        *(uint64_t *)at = (uint64_t)value;
}

static bool is_allowed(const pfaff__strand *s, pfaff__bounds bounds, double value)
{
    if (isnan(value))
        return bounds.low == -INFINITY && bounds.high == INFINITY;
    return value >= bounds.low && value <= bounds.high && (!s->is_whole || value == floor(value));
}

void pfaff__keep(pfaff__archive *a, const char *name, pfaff__strand strand, pfaff__bounds bounds)
{
    if (a->status != PFAFF_OK)
        return;
    field f = a->fields ? find(a, name, NUMBERS) : (field){0};
    if (!a->fields)
        put_head(a, name, NUMBERS, strand.count);
    else if (!f.name || f.count != strand.count)
        pfaff__refuse_field(a, name);
    for (size_t i = 0; i < strand.count && a->status == PFAFF_OK; i++) {
        void *at = (char *)strand.first + i * strand.stride;
        union {
            uint64_t bits;
            double value;
        } number = {f.values ? take(f.values + 8 * i, 8) : 0};
        if (!f.values) {
            number.value = load(&strand, at);
            put(a, number.bits, 8);
        } else if (is_allowed(&strand, bounds, number.value)) {
            store(&strand, at, number.value);
        } else {
            pfaff__refuse_field(a, name);
        }
    }
}

void pfaff__keep_text(pfaff__archive *a, const char *name, char *text, size_t room)
{
    if (a->status != PFAFF_OK)
        return;
    if (!a->fields) {
        put_head(a, name, TEXT, strlen(text));
        put_bytes(a, text, strlen(text));
        return;
    }
    field f = find(a, name, TEXT);
    if (!f.name || f.count >= room) {
        pfaff__refuse_field(a, name);
        return;
    }
    for (size_t i = 0; i < f.count; i++)
        text[i] = (char)(f.values[i] < ' ' && f.values[i] != '\n' ? ' ' : f.values[i]);
    text[f.count] = 0;
}
