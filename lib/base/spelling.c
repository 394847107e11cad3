/* Which letters and signs count as one. Of utf8proc, only calls that do not allocate are used. */
#include "base/text.h"
#include <string.h>
#include <utf8proc.h>

static const utf8proc_property_t *facts_of(uint32_t letter)
{
    return utf8proc_get_property((utf8proc_int32_t)letter);
}

uint32_t pfaff__plain(uint32_t letter)
{
    static const uint16_t dashes[] = u"\u2010\u2011\u2012\u2013\u2014\u2015\u2212\uFE63",
                          primes[] = u"\u00B4\u02B9\u02BC\u0374\u2018\u2019\u2032";
    if (letter < 0x80)
        return letter == '\f' || letter == '\v' ? ' ' : letter == 0x1A ? PFAFF__UNSEEN : letter;
    if (letter >= 0xFF01 && letter <= 0xFF5E)
        return letter - 0xFF01 + '!';
    for (size_t i = 0; dashes[i]; i++) {
        if (letter == dashes[i] || letter == primes[i])
            return letter == dashes[i] ? '-' : '\'';
    }
    const utf8proc_property_t *facts = facts_of(letter);
    /* The invisible times of MathML is an operator: to drop it would join two names. */
    bool is_unseen = facts->ignorable && letter != 0x2062;
    return facts->category == UTF8PROC_CATEGORY_ZS ? ' ' : is_unseen ? PFAFF__UNSEEN : letter;
}

enum { MICRO = 0xB5, MU = 0x3BC, INCREMENT = 0x2206, DELTA = 0x394 };

/* A raised letter would be a power or a transpose. */
bool pfaff__begins_name(uint32_t letter)
{
    const utf8proc_property_t *facts = facts_of(letter);
    return letter == INCREMENT ||
           (facts->category >= UTF8PROC_CATEGORY_LU && facts->category <= UTF8PROC_CATEGORY_LO &&
            facts->decomp_type != UTF8PROC_DECOMP_TYPE_SUPER && letter != 0x2BA);
}

static bool is_mark(uint32_t letter)
{
    int category = facts_of(letter)->category;
    return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC;
}

bool pfaff__continues_name(uint32_t letter)
{
    const utf8proc_property_t *facts = facts_of(letter);
    return pfaff__begins_name(letter) || is_mark(letter) || facts->category == UTF8PROC_CATEGORY_ND ||
           facts->decomp_type == UTF8PROC_DECOMP_TYPE_SUB;
}

int pfaff__width_of(uint32_t letter)
{
    return letter < 0xA0 ? 1 : utf8proc_charwidth((utf8proc_int32_t)letter);
}

char *pfaff__put_letter(char *to, uint32_t letter)
{
    return to + utf8proc_encode_char((utf8proc_int32_t)letter, (utf8proc_uint8_t *)to);
}

/* A letter and its marks are normalized together. Unicode's stream-safe text has at most 30 marks in a row. */
enum { MOST_MARKS = 30, MOST_PARTS = 4 };

typedef struct {
    char *to;
    size_t room, length, waiting;
    char cluster[4 * (MOST_MARKS + 1)], *end;
} speller;

static void put_bytes(speller *s, const char *bytes, size_t count)
{
    if (s->length + count < s->room)
        memcpy(s->to + s->length, bytes, count);
    s->length += count;
}

static void flush(speller *s)
{
    enum { ROOM = MOST_PARTS * (MOST_MARKS + 1) };
    const utf8proc_option_t nfc = UTF8PROC_STABLE | UTF8PROC_COMPOSE;
    utf8proc_int32_t parts[ROOM];
    utf8proc_ssize_t count =
        utf8proc_decompose((const utf8proc_uint8_t *)s->cluster, s->end - s->cluster, parts, ROOM, nfc);
    count = count > 0 && count <= ROOM ? utf8proc_normalize_utf32(parts, count, nfc) : 0;
    for (utf8proc_ssize_t i = 0; i < count; i++) {
        char bytes[4];
        put_bytes(s, bytes, (size_t)(pfaff__put_letter(bytes, (uint32_t)parts[i]) - bytes));
    }
    s->end = s->cluster;
    s->waiting = 0;
}

static void take(speller *s, uint32_t letter)
{
    bool ends_syllable = letter >= 0x1160 && letter < 0x1200; /* of Hangul */
    if (s->waiting > MOST_MARKS || !(is_mark(letter) || ends_syllable))
        flush(s);
    s->end = pfaff__put_letter(s->end, letter == MICRO ? MU : letter == INCREMENT ? DELTA : letter);
    s->waiting++;
}

size_t pfaff__respell(const char *name, size_t length, char *spelled, size_t room)
{
    speller s = {.to = spelled, .room = room};
    s.end = s.cluster;
    bool is_quoting = false;
    for (size_t at = 0, step; at < length; at += step) {
        uint32_t letter = pfaff__letter_at(name + at, &step);
        if (letter == PFAFF__NO_LETTER) {
            flush(&s);
            put_bytes(&s, name + at, step = 1);
            continue;
        }
        is_quoting |= letter == 0x201C;
        int primes = letter == 0x2033 || letter == 0x2BA || (letter == 0x201D && !is_quoting) ? 2 : 0;
        for (int k = 0; k < primes; k++)
            take(&s, '\'');
        if (!primes && pfaff__plain(letter) != PFAFF__UNSEEN)
            take(&s, pfaff__plain(letter));
    }
    flush(&s);
    if (s.length < room)
        spelled[s.length] = 0;
    return s.length;
}

static bool is_ascii(const char *name, size_t length)
{
    size_t i = 0;
    while (i < length && !(name[i] & 0x80))
        i++;
    return i == length;
}

char *pfaff__respell_kept(pfaff__heap *heap, const char *name, size_t length)
{
    if (is_ascii(name, length))
        return memcpy(PFAFF__NEW(heap, char, length + 1), name, length);
    size_t room = pfaff__respell(name, length, NULL, 0) + 1;
    char *spelled = PFAFF__NEW(heap, char, room);
    pfaff__respell(name, length, spelled, room);
    return spelled;
}

const char *pfaff__respell_in(pfaff__name_room *room, const char *name, size_t *length)
{
    size_t needed =
        is_ascii(name, *length) ? SIZE_MAX : pfaff__respell(name, *length, room->text, sizeof room->text);
    if (needed >= sizeof room->text)
        return name;
    *length = needed;
    return room->text;
}

bool pfaff__same_name(const char *a, const char *b)
{
    pfaff__name_room rooms[2];
    return strcmp(pfaff__respell_in(rooms, a, &(size_t){strlen(a)}),
                  pfaff__respell_in(rooms + 1, b, &(size_t){strlen(b)})) == 0;
}

bool pfaff__begins_with(const char *text, const char *name)
{
    for (size_t step, other; *name; text += step, name += step) {
        uint32_t a = pfaff__letter_at(text, &step), b = pfaff__letter_at(name, &other);
        if (a == PFAFF__NO_LETTER || b == PFAFF__NO_LETTER || step != other ||
            utf8proc_toupper((utf8proc_int32_t)a) != utf8proc_toupper((utf8proc_int32_t)b))
            return false;
    }
    return true;
}

/* What a reader would take the letter for: 𝑥 and the Cyrillic х for x, ϕ for φ, ₁ for 1. */
static uint32_t looks_of(uint32_t letter)
{
    static const uint16_t foreign[] = u"АВЕКМНОРСТХаеорсухіјѕΑΒΕΖΗΙΚΜΝΟΡΤΥΧονГПФф",
                          familiar[] = u"ABEKMHOPCTXaeopcyxijsABEZHIKMNOPTYXovΓΠΦφ";
    utf8proc_int32_t bare;
    if (utf8proc_decompose_char((utf8proc_int32_t)letter, &bare, 1, UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT,
                                NULL) == 1)
        letter = (uint32_t)bare;
    for (size_t i = 0; foreign[i]; i++) {
        if (letter == foreign[i])
            return familiar[i];
    }
    return letter;
}

bool pfaff__look_alike(const char *a, const char *b, uint32_t pair[2])
{
    bool differ = false;
    for (size_t step_a, step_b; *a && *b; a += step_a, b += step_b) {
        uint32_t of_a = pfaff__letter_at(a, &step_a), of_b = pfaff__letter_at(b, &step_b);
        if (of_a == PFAFF__NO_LETTER || of_b == PFAFF__NO_LETTER ||
            (of_a != of_b && ((of_a | of_b) < 0x80 || looks_of(of_a) != looks_of(of_b))))
            return false;
        if (of_a != of_b && !differ) {
            pair[0] = of_a;
            pair[1] = of_b;
            differ = true;
        }
    }
    return differ && !*a && !*b;
}

int pfaff__dots_above(const char *name)
{
    enum { ROOM = 3 };
    utf8proc_int32_t parts[ROOM];
    utf8proc_ssize_t count = utf8proc_decompose((const utf8proc_uint8_t *)name, (utf8proc_ssize_t)strlen(name),
                                                parts, ROOM, UTF8PROC_DECOMPOSE);
    return count == 2 && (parts[1] == 0x307 || parts[1] == 0x308) ? parts[1] - 0x306 : 0;
}
