#include "lang/lexer.h"
#include "base/letter.h"
#include "base/number.h"
#include <string.h>

typedef struct {
    pfaff__heap *heap;
    const pfaff__source *source;
    size_t at;
    PFAFF__LIST(pfaff__token) tokens;
    PFAFF__LIST(size_t) open; /* offsets of the brackets that wait to be closed */
} lexer;

enum { SPACE = ' ', SQUARED = 512, CUBED, TWO_PRIMES };

static noreturn void complain(const lexer *l, size_t offset, const char *text)
{
    pfaff__throw_at(l->heap->job, PFAFF_E_MODEL, (pfaff__place){l->source, offset}, "%s", text);
}

/* What a sign from a book or a word processor stands for, or 0. */
static int typographic(uint32_t code)
{
    static const struct {
        uint32_t from, to;
        int kind;
    } signs[] = {
        {0xA0, 0xA0, SPACE},
        {0xB0, 0xB0, TOKEN_DEGREE},
        {0xB2, 0xB2, SQUARED},
        {0xB3, 0xB3, CUBED},
        {0xB4, 0xB4, '\''},
        {0xB7, 0xB7, '*'},
        {0xD7, 0xD7, '*'},
        {0xF7, 0xF7, '/'},
        {0x2000, 0x200B, SPACE},
        {0x2010, 0x2013, '-'},
        {0x2018, 0x2019, '\''},
        {0x202F, 0x202F, SPACE},
        {0x2032, 0x2032, '\''},
        {0x2033, 0x2033, TWO_PRIMES},
        {0x2212, 0x2212, '-'},
        {0x22C5, 0x22C5, '*'},
        {0xFEFF, 0xFEFF, SPACE},
        {0x2264, 0x2264, TOKEN_AT_MOST},
        {0x2265, 0x2265, TOKEN_AT_LEAST},
    };
    for (size_t i = 0; code >= 0x80 && i < sizeof signs / sizeof *signs; i++) {
        if (code >= signs[i].from && code <= signs[i].to)
            return signs[i].kind;
    }
    return 0;
}

static bool is_digit(uint32_t code)
{
    return code >= '0' && code <= '9';
}

/* Beyond ASCII, all is a letter but the blocks of punctuation and symbols. Subscripts belong to names. */
static bool is_letter(uint32_t code)
{
    if (code < 0xC0)
        return ((code | 0x20) >= 'a' && (code | 0x20) <= 'z') || code == '_' || code == 0xB5;
    bool symbol = (code >= 0x2000 && code < 0x2080) || (code >= 0x2190 && code < 0x2C00) ||
                  (code >= 0x3000 && code < 0x3040) || (code >= 0xFF00 && code < 0xFF21);
    return code != PFAFF__NO_LETTER && !symbol && !typographic(code);
}

static void emit(lexer *l, int kind, size_t length, double value)
{
    PFAFF__PUSH(l->heap, l->tokens, (pfaff__token){kind, (uint32_t)length, {l->source, l->at}, value});
}

bool pfaff__is_word(const pfaff__token *token, const char *word)
{
    return token->kind == TOKEN_NAME && strncmp(pfaff__token_text(token), word, token->length) == 0 &&
           !word[token->length];
}

bool pfaff__same_word(const pfaff__token *a, const pfaff__token *b)
{
    return a->length == b->length && memcmp(pfaff__token_text(a), pfaff__token_text(b), a->length) == 0;
}

static void end_line(lexer *l)
{
    int last = l->tokens.count ? l->tokens.at[l->tokens.count - 1].kind : TOKEN_LINE;
    bool goes_on = last >= TOKEN_RANGE || (last < TOKEN_NAME && strchr("\n+-*/^,=<>:", last));
    if (!goes_on && !l->open.count)
        emit(l, TOKEN_LINE, 0, 0);
}

static size_t scan_name(lexer *l)
{
    size_t length = 0, step;
    for (;; length += step) {
        uint32_t code = pfaff__letter_at(l->source->text + l->at + length, &step);
        if (!is_letter(code) && !is_digit(code))
            break;
    }
    emit(l, TOKEN_NAME, length, 0);
    return length;
}

static size_t scan_number(lexer *l)
{
    double value;
    size_t length = pfaff__read_number(l->source->text + l->at, &value);
    if (!isfinite(value))
        complain(l, l->at, "this number is too large");
    emit(l, TOKEN_NUMBER, length, value);
    return length;
}

static bool is_quote(uint32_t code)
{
    return code == '"' || (code >= 0x201C && code <= 0x201E);
}

/* There are no escapes, so that a backslash in a path stays one. */
static size_t scan_string(lexer *l, size_t opening)
{
    size_t end = l->at + opening, step;
    for (uint32_t code; !is_quote(code = pfaff__letter_at(l->source->text + end, &step)); end += step) {
        if (code == PFAFF__NO_LETTER)
            complain(l, end, "the text is not UTF-8; save the file in that encoding");
        if (code == 0 || code == '\n' || code == '\r')
            complain(l, l->at, "this quotation mark is never closed");
    }
    l->at += opening;
    emit(l, TOKEN_STRING, end - l->at, 0);
    l->at -= opening;
    return end + step - l->at;
}

static void match_bracket(lexer *l, char sign)
{
    if (sign == '(' || sign == '[') {
        PFAFF__PUSH(l->heap, l->open, l->at);
    } else if (sign == ')' || sign == ']') {
        if (!l->open.count)
            complain(l, l->at, "this bracket closes nothing");
        if (l->source->text[l->open.at[--l->open.count]] != (sign == ')' ? '(' : '['))
            complain(l, l->at, sign == ')' ? "expected ']' here" : "expected ')' here");
    }
}

static size_t scan_sign(lexer *l, uint32_t code)
{
    static const struct {
        char text[3];
        int kind;
    } pairs[] = {{"**", '^'},         {"..", TOKEN_RANGE},  {"<=", TOKEN_AT_MOST}, {">=", TOKEN_AT_LEAST},
                 {"==", TOKEN_EQUAL}, {"!=", TOKEN_UNEQUAL}};
    const char *text = l->source->text + l->at;
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        if (text[0] == pairs[i].text[0] && text[1] == pairs[i].text[1]) {
            emit(l, pairs[i].kind, 2, 0);
            return 2;
        }
    }
    if (text[0] == ';')
        complain(l, l->at, "a statement ends with its line, and a list takes commas; remove the ';'");
    if (code == 0 || code >= 0x80 || !strchr("+-*/^,=<>:'.()[]", text[0]))
        pfaff__throw_at(l->heap->job, PFAFF_E_MODEL, (pfaff__place){l->source, l->at},
                        "this character, U+%04X, has no meaning in a model%s", (unsigned)code,
                        code ? "" : "; if the file is UTF-16, save it as UTF-8");
    match_bracket(l, text[0]);
    emit(l, text[0], 1, 0);
    return 1;
}

static void emit_typographic(lexer *l, int kind, size_t length)
{
    if (kind == SQUARED || kind == CUBED) {
        emit(l, '^', length, 0);
        emit(l, TOKEN_NUMBER, length, kind == SQUARED ? 2 : 3);
    } else if (kind == TWO_PRIMES) {
        emit(l, '\'', length, 0);
        emit(l, '\'', length, 0);
    } else if (kind != SPACE) {
        emit(l, kind, length, 0);
    }
}

static size_t scan(lexer *l)
{
    const char *text = l->source->text + l->at;
    size_t length;
    uint32_t code = pfaff__letter_at(text, &length);
    if (code == PFAFF__NO_LETTER)
        complain(l, l->at, "the text is not UTF-8; save the file in that encoding");
    if (code == '#')
        return strcspn(text, "\r\n");
    if (code == '\n' || code == '\r')
        end_line(l);
    else if (is_letter(code))
        return scan_name(l);
    else if (is_digit(code) || (code == '.' && is_digit((unsigned char)text[1])))
        return scan_number(l);
    else if (is_quote(code))
        return scan_string(l, length);
    else if (typographic(code))
        emit_typographic(l, typographic(code), length);
    else if (code != ' ' && code != '\t' && code != '\f')
        return scan_sign(l, code);
    return length;
}

const pfaff__token *pfaff__tokenize(pfaff__heap *heap, const pfaff__source *source, size_t length)
{
    lexer l = {.heap = heap, .source = source};
    while (l.at < length)
        l.at += scan(&l);
    if (l.open.count)
        complain(&l, l.open.at[l.open.count - 1], "this bracket is never closed");
    if (l.tokens.count)
        l.at = l.tokens.at[l.tokens.count - 1].place.offset + l.tokens.at[l.tokens.count - 1].length;
    emit(&l, TOKEN_LINE, 0, 0);
    emit(&l, TOKEN_END, 0, 0);
    pfaff__give_back(heap, l.open.at);
    return l.tokens.at;
}
