#include "base/names.h"
#include "base/text.h"
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* FNV-1a, but for the last digit, which is added: x[10] to x[19] are used together, and so share the cache. */
static uint32_t hash_of(const char *name, size_t length)
{
    uint64_t hash = 0xcbf29ce484222325U;
    size_t digit = length - 1;
    while (digit < length && (name[digit] < '0' || name[digit] > '9'))
        digit--;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (i == digit ? 0 : (unsigned char)name[i])) * 0x100000001b3U;
    return (uint32_t)(hash ^ hash >> 32) + (digit < length ? (uint32_t)name[digit] : 0);
}

/* With no name, the first free slot. */
static pfaff__named *slot_of(const pfaff__names *names, uint32_t hash, const char *name, size_t length)
{
    enum { STRIDE = 11 }; /* past such a run of ten */
    for (size_t i = hash;; i += STRIDE) {
        pfaff__named *slot = &names->slots[i & (names->room - 1)];
        if (!slot->name ||
            (slot->hash == hash && name && strncmp(slot->name, name, length) == 0 && !slot->name[length]))
            return slot;
    }
}

const pfaff__named *pfaff__names_find(const pfaff__names *names, const char *name, size_t length)
{
    pfaff__name_room room;
    name = pfaff__respell_in(&room, name, &length);
    return pfaff__names_find_spelled(names, name, length);
}

const pfaff__named *pfaff__names_find_spelled(const pfaff__names *names, const char *name, size_t length)
{
    const pfaff__named *slot = names->room ? slot_of(names, hash_of(name, length), name, length) : NULL;
    return slot && slot->name ? slot : NULL;
}

void pfaff__names_reserve(pfaff__heap *heap, pfaff__names *names, size_t count)
{
    if (3 * count <= 2 * names->room)
        return;
    pfaff__names grown = {.count = names->count, .room = 32};
    while (3 * count > 2 * grown.room)
        grown.room *= 2;
    grown.slots = pfaff__take_raw(heap, grown.room, sizeof *grown.slots);
    memset(grown.slots, 0, grown.room * sizeof *grown.slots);
    for (size_t i = 0; i < names->room; i++) {
        if (names->slots[i].name)
            *slot_of(&grown, names->slots[i].hash, NULL, 0) = names->slots[i];
    }
    pfaff__give_back(heap, names->slots);
    *names = grown;
}

bool pfaff__names_add(pfaff__heap *heap, pfaff__names *names, const char *name, size_t value)
{
    pfaff__names_reserve(heap, names, names->count + 1);
    size_t length = strlen(name);
    uint32_t hash = hash_of(name, length);
    pfaff__named *slot = slot_of(names, hash, name, length);
    if (slot->name)
        return false;
    *slot = (pfaff__named){name, (uint32_t)value, hash};
    names->count++;
    return true;
}

enum { LONGEST = 64, EDIT = 2 };

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t replacement_cost(char a, char b)
{
    bool letter = (a | 0x20) >= 'a' && (a | 0x20) <= 'z';
    if (a == b)
        return 0;
    return letter && (a ^ b) == 0x20 ? 1 : EDIT;
}

/* Edit distance with swaps of neighbours; a change of case is half an edit. */
static size_t distance(const char *a, size_t na, const char *b, size_t nb)
{
    size_t rows[3][LONGEST + 1];
    for (size_t j = 0; j <= nb; j++)
        rows[0][j] = EDIT * j;
    for (size_t i = 1; i <= na; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *older = rows[(i + 1) % 3];
        row[0] = EDIT * i;
        for (size_t j = 1; j <= nb; j++) {
            row[j] =
                least(least(row[j - 1], above[j]) + EDIT, above[j - 1] + replacement_cost(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = least(row[j], older[j - 2] + EDIT);
        }
    }
    return rows[na % 3][nb];
}

void pfaff__suggest(pfaff__suggestion *suggestion, const char *candidate)
{
    size_t length = strlen(suggestion->wrong), other = strlen(candidate);
    if (length > LONGEST || other > LONGEST)
        return;
    if (strcmp(suggestion->wrong, candidate) == 0)
        return;
    size_t found = pfaff__look_alike(suggestion->wrong, candidate, (uint32_t[2]){0}) ? 0
                   : length == other && pfaff__same_letters(suggestion->wrong, candidate, length)
                       ? 1
                       : distance(suggestion->wrong, length, candidate, other);
    size_t allowed = length == 1 && other == 1 ? 1 : EDIT * (1 + length / 5);
    if (found > allowed)
        return;
    if (!suggestion->best || found < suggestion->distance ||
        (found == suggestion->distance && other > strlen(suggestion->best))) {
        suggestion->best = candidate;
        suggestion->distance = found;
    }
}

void pfaff__suggest_among(pfaff__suggestion *suggestion, const pfaff__names *names)
{
    for (size_t i = 0; i < names->room; i++) {
        if (names->slots[i].name)
            pfaff__suggest(suggestion, names->slots[i].name);
    }
}

pfaff__hint pfaff__hint_of(const pfaff__suggestion *suggestion)
{
    pfaff__hint hint = {""};
    uint32_t pair[2];
    if (suggestion->best && pfaff__look_alike(suggestion->wrong, suggestion->best, pair))
        (void)snprintf(hint.text, sizeof hint.text,
                       "; did you mean '%s'? It looks alike, but has the letter U+%04X where this has U+%04X",
                       suggestion->best, (unsigned)pair[1], (unsigned)pair[0]);
    else if (suggestion->best)
        (void)snprintf(hint.text, sizeof hint.text, "; did you mean '%s'?", suggestion->best);
    return hint;
}
