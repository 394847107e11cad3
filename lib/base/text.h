/* Text as people type and save it: decode.c turns bytes into UTF-8, and spelling.c knows the letters and signs.
 */
#ifndef PFAFF_BASE_TEXT_H
#define PFAFF_BASE_TEXT_H

#include "base/job.h"
#include "base/letter.h"

/* The host may name a pipe or a device. A model may not: it could wait for ever, or take another's input. */
typedef enum { NAMED_BY_HOST, NAMED_BY_MODEL } pfaff__namer;

/* The whole of a file in a raw block, with a zero after it. */
char *pfaff__read_named(pfaff__heap *heap, const char *path, pfaff__namer namer, size_t *length);
/* Refuses what is past the 'text' limit. */
void pfaff__check_length(pfaff__job *job, const char *name, size_t length);
/* Both give valid UTF-8 in a raw block, with '\n' for every line end, no byte-order mark and a zero at the end.
 * `cure` is said of a file that is not text. */
char *pfaff__decode_file(pfaff__heap *heap, const char *path, pfaff__namer namer, const char *cure);
char *pfaff__decode_text(pfaff__heap *heap, const char *name, const char *text);

enum { PFAFF__UNSEEN = PFAFF__NO_LETTER + 1 };

/* The ASCII for a space, a dash, a prime or a full-width form; PFAFF__UNSEEN; or else the letter itself. */
uint32_t pfaff__plain(uint32_t letter);
/* Beyond ASCII: whether it can begin a name, and whether it can follow in one. */
bool pfaff__begins_name(uint32_t letter);
bool pfaff__continues_name(uint32_t letter);
/* Returns the end. */
char *pfaff__put_letter(char *to, uint32_t letter);

/* Every name is kept in one spelling: NFC of its plain letters, with μ for µ. This writes it, with a zero, if
 * it fits, and returns its length in any case. */
size_t pfaff__respell(const char *name, size_t length, char *spelled, size_t room);
char *pfaff__respell_kept(pfaff__heap *heap, const char *name, size_t length);

typedef struct {
    char text[1024];
} pfaff__name_room;

/* The same without allocating. A name too long for that is returned as it is. */
const char *pfaff__respell_in(pfaff__name_room *room, const char *name, size_t *length);
bool pfaff__same_name(const char *a, const char *b);

/* Whether the text begins with the name, in any case. */
bool pfaff__begins_with(const char *text, const char *name);

/* If two names differ only by letters that look alike, this gives the first such pair. */
bool pfaff__look_alike(const char *a, const char *b, uint32_t pair[2]);
/* 1 if the name has a dot above it, as Newton's velocities do, 2 for two dots, else 0. */
int pfaff__dots_above(const char *name);

/* The room that a letter takes in a terminal: 0, 1 or 2. */
int pfaff__width_of(uint32_t letter);

/* strcasecmp follows the locale. */
static inline bool pfaff__same_letters(const char *a, const char *b, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        bool letter = (a[i] | 32) >= 'a' && (a[i] | 32) <= 'z';
        if (a[i] != b[i] && !(letter && (a[i] ^ 32) == b[i]))
            return false;
    }
    return true;
}

#endif
