/* Named arrays in a stream of bytes: the format of saved states, which doc/c.md describes.
 *
 * One function both writes and reads a thing, by passing each of its parts to pfaff__keep. The first failure
 * sticks, and later calls do nothing. Nothing here allocates. */
#ifndef PFAFF_BASE_ARCHIVE_H
#define PFAFF_BASE_ARCHIVE_H

#include "base/message.h"
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    pfaff_status status;
    pfaff__message *message;
    const char *group; /* what the names begin with, before a full stop */

    const unsigned char *fields; /* NULL while writing */
    bool has_other_kinks;        /* it comes from a release that derives them otherwise, so what goes by kink is
                                    useless */

    pfaff_write_fn write;
    void *user;
    uint32_t checksum, remainders[256];
    size_t held;
    unsigned char buffer[4096];
} pfaff__archive;

/* What is read must lie within these. Only PFAFF__ANY lets in NaN. */
typedef struct {
    double low, high;
} pfaff__bounds;

#define PFAFF__WITHIN(low, high) ((pfaff__bounds){(double)(low), (double)(high)})
#define PFAFF__ANY PFAFF__WITHIN(-INFINITY, INFINITY)
#define PFAFF__FINITE PFAFF__WITHIN(-DBL_MAX, DBL_MAX)
#define PFAFF__SIZE PFAFF__WITHIN(0, DBL_MAX)
#define PFAFF__COUNTER PFAFF__WITHIN(0, 0x1p53)
#define PFAFF__FLAG PFAFF__WITHIN(0, 1)

/* Doubles, or whole numbers of any width, `stride` bytes apart. */
typedef struct {
    void *first;
    size_t count, stride, width;
    bool is_whole;
} pfaff__strand;

#define PFAFF__STRAND(first, count, stride) \
    ((pfaff__strand){&(first), count, stride, sizeof(first), _Generic(first, double : false, default : true)})
#define PFAFF__KEEP(a, name, value, bounds) pfaff__keep(a, name, PFAFF__STRAND(value, 1, 0), bounds)
#define PFAFF__KEEP_ALL(a, name, array, count, bounds) \
    pfaff__keep(a, name, PFAFF__STRAND(*(array), count, sizeof *(array)), bounds)
#define PFAFF__KEEP_EACH(a, name, array, count, member, bounds) \
    pfaff__keep(a, name, PFAFF__STRAND((array)->member, count, sizeof *(array)), bounds)

void pfaff__begin_writing(pfaff__archive *a, pfaff__message *message, pfaff_write_fn write, void *user);
pfaff_status pfaff__end_writing(pfaff__archive *a);
/* Checks the version, the checksum and the lengths. The bytes must outlast the archive. */
pfaff_status pfaff__begin_reading(pfaff__archive *a, pfaff__message *message, const void *bytes, size_t length);

static inline bool pfaff__is_reading(const pfaff__archive *a)
{
    return a->fields && a->status == PFAFF_OK;
}

void pfaff__keep(pfaff__archive *a, const char *name, pfaff__strand strand, pfaff__bounds bounds);
/* A string in `room` bytes. What is read has no control characters but line ends. */
void pfaff__keep_text(pfaff__archive *a, const char *name, char *text, size_t room);
/* While reading: how many numbers a field has, or 0 if there is none. */
size_t pfaff__kept_count(const pfaff__archive *a, const char *name);
/* Fails the reading, because this field is not what a run can hold. */
void pfaff__refuse_field(pfaff__archive *a, const char *name);

#endif
