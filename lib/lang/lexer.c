#include "lang/lexer.h"
#include "base/number.h"
#include "base/text.h"
#include "lang/signs.h"
#include <string.h>

typedef struct {
    size_t offset;
    size_t tight_comma; /* the offset of one between digits, or 0 */
    bool is_round, has_spaced_comma;
} bracket;

typedef struct {
    pfaff__heap *heap;
    const pfaff__source *source;
    size_t at, end; /* of the token being read, and of the last one */
    PFAFF__LIST(pfaff__token) tokens;
    PFAFF__LIST(bracket) open;
    PFAFF__LIST(char) digits;
} lexer;

#define COMPLAIN(l, offset, ...) \
    pfaff__throw_at((l)->heap->job, PFAFF_E_MODEL, (pfaff__place){(l)->source, offset}, __VA_ARGS__)

/* The next plain letter that can be seen, and where it ends. */
typedef struct {
    uint32_t code;
    size_t end;
} glyph;

static glyph peek(const lexer *l, size_t at)
{
    glyph g = {PFAFF__UNSEEN, at};
    for (size_t step; g.code == PFAFF__UNSEEN; g.end += step) {
        g.code = pfaff__letter_at(l->source->text + g.end, &step);
        g.code = g.code >= ' ' && g.code < 0x80 ? g.code : pfaff__plain(g.code);
    }
    return g;
}

static bool is_digit(uint32_t code)
{
    return code >= '0' && code <= '9';
}

static bool is_letter(uint32_t code)
{
    return code < 0x80 ? ((code | 0x20) >= 'a' && (code | 0x20) <= 'z') || code == '_'
                       : pfaff__begins_name(code);
}

static pfaff__token *emit(lexer *l, int kind, size_t end)
{
    PFAFF__PUSH(l->heap, l->tokens, (pfaff__token){kind, (uint32_t)(end - l->at), {l->source, l->at}, {0}});
    l->end = end;
    if (l->tokens.count % 65536 == 0)
        pfaff__poll(l->heap->job);
    return &l->tokens.at[l->tokens.count - 1];
}

static int last_kind(const lexer *l)
{
    return l->tokens.count ? l->tokens.at[l->tokens.count - 1].kind : TOKEN_LINE;
}

bool pfaff__is_name(const pfaff__token *token, const char *name)
{
    return token->kind == TOKEN_NAME && strncmp(token->name, name, token->length) == 0 && !name[token->length];
}

bool pfaff__is_word(const pfaff__token *token, const char *word)
{
    return token->kind == TOKEN_NAME && pfaff__same_letters(token->name, word, token->length) &&
           !word[token->length];
}

bool pfaff__same_word(const pfaff__token *a, const pfaff__token *b)
{
    return a->length == b->length && memcmp(pfaff__token_text(a), pfaff__token_text(b), a->length) == 0;
}

static void end_line(lexer *l)
{
    int last = last_kind(l);
    bool goes_on = last >= TOKEN_RANGE || (last < TOKEN_NAME && strchr("\n+-*/^,=<>:", last));
    if (!goes_on && !l->open.count)
        emit(l, TOKEN_LINE, l->at);
}

static size_t emit_name(lexer *l, size_t end, const char *name, size_t length)
{
    pfaff__token *token = emit(l, TOKEN_NAME, end);
    token->name = name;
    token->length = (uint32_t)length;
    return end;
}

static size_t scan_name(lexer *l)
{
    size_t end = l->at, letters = 0;
    for (glyph g = peek(l, end);
         g.code < 0x80 ? is_letter(g.code) || is_digit(g.code) : pfaff__continues_name(g.code);
         g = peek(l, end)) {
        end = g.end;
        letters++;
    }
    const char *typed = l->source->text + l->at;
    if (letters == end - l->at)
        return emit_name(l, end, typed, letters);
    size_t length = pfaff__respell(typed, end - l->at, NULL, 0);
    char *name = PFAFF__NEW(l->heap, char, length + 1);
    pfaff__respell(typed, end - l->at, name, length + 1);
    return emit_name(l, end, name, length);
}

static glyph take_digit(lexer *l, glyph g, size_t *end)
{
    PFAFF__PUSH(l->heap, l->digits, (char)g.code);
    return peek(l, *end = g.end);
}

static glyph take_digits(lexer *l, glyph g, size_t *end)
{
    while (is_digit(g.code))
        g = take_digit(l, g, end);
    return g;
}

static size_t emit_number(lexer *l, int kind, size_t end)
{
    PFAFF__PUSH(l->heap, l->digits, 0);
    l->digits.count = 0;
    double value;
    pfaff__read_number(l->digits.at, &value);
    if (!isfinite(value))
        COMPLAIN(l, l->at, "this number is too large; the largest is about 1e308");
    emit(l, kind, end)->value = value;
    return end;
}

static size_t scan_number(lexer *l, glyph g)
{
    size_t end = l->at;
    g = take_digits(l, g, &end);
    if (g.code == '.' && peek(l, g.end).code != '.')
        g = take_digits(l, take_digit(l, g, &end), &end);
    if (g.code == 'e' || g.code == 'E') {
        glyph sign = peek(l, g.end);
        bool is_signed = sign.code == '+' || sign.code == '-';
        if (is_digit(is_signed ? peek(l, sign.end).code : sign.code))
            take_digits(l, take_digit(l, take_digit(l, g, &end), &end), &end);
    }
    return emit_number(l, TOKEN_NUMBER, end);
}

/* As in x² and 10⁻³. */
static size_t scan_power(lexer *l, glyph g)
{
    char sign = pfaff__lowered(g.code);
    size_t end = is_digit((uint32_t)sign) ? l->at : g.end;
    for (g = peek(l, end); is_digit(g.code = (uint32_t)pfaff__lowered(g.code));)
        g = take_digit(l, g, &end);
    if (!l->digits.count || g.code)
        COMPLAIN(l, l->at, "only a whole number can be raised like this; write other powers with '^'");
    emit_number(l, TOKEN_POWER, end);
    l->tokens.at[l->tokens.count - 1].value *= sign == '-' ? -1 : 1;
    return end;
}

/* Directly after a value, where no text could stand, a quotation mark is two primes. */
static bool follows_value(const lexer *l)
{
    static const char *const before_text[] = {"column", "columns", "label", "colour", "color"};
    int last = last_kind(l);
    if (l->end != l->at || (last != TOKEN_NAME && last != ')' && last != ']' && last != '\''))
        return false;
    for (size_t i = 0; i < sizeof before_text / sizeof *before_text; i++) {
        if (pfaff__is_word(&l->tokens.at[l->tokens.count - 1], before_text[i]))
            return false;
    }
    return true;
}

/* There are no escapes, so that a backslash in a path stays one; nor is a letter of it changed. */
static size_t scan_string(lexer *l, size_t first)
{
    size_t end = first;
    glyph g;
    for (; pfaff__sign_of((g = peek(l, end)).code) != '"'; end = g.end) {
        if (g.code == 0 || g.code == '\n')
            COMPLAIN(l, l->at, "this quotation mark is never closed; close it on the same line");
    }
    l->at = first;
    emit(l, TOKEN_STRING, end);
    return l->end = g.end;
}

/* In [0, -9,81] the spaces show that two kinds of comma are meant. In [0,05] the zero does. */
static void note_comma(lexer *l, size_t end)
{
    bracket *b = &l->open.at[l->open.count - 1];
    const pfaff__token *before = &l->tokens.at[l->tokens.count - 1];
    glyph next = peek(l, end);
    bool is_tight = before->kind == TOKEN_NUMBER && l->end == l->at && is_digit(next.code) &&
                    !memchr(pfaff__token_text(before), '.', before->length);
    b->tight_comma = is_tight && !b->tight_comma ? l->at : b->tight_comma;
    b->has_spaced_comma |= next.code == ' ';
    bool is_padded = is_tight && next.code == '0' && is_digit(peek(l, next.end).code);
    if (is_padded || (b->tight_comma && b->has_spaced_comma))
        COMPLAIN(l, is_padded ? l->at : b->tight_comma,
                 "this looks like a decimal comma; write a point, or if it parts two items, a space after it");
}

static void match_bracket(lexer *l, int sign)
{
    if (sign == '(' || sign == '[') {
        PFAFF__PUSH(l->heap, l->open, (bracket){.offset = l->at, .is_round = sign == '('});
    } else if (sign == ')' || sign == ']') {
        if (!l->open.count)
            COMPLAIN(l, l->at, "this bracket closes nothing");
        if (l->open.at[--l->open.count].is_round != (sign == ')'))
            COMPLAIN(l, l->at, "expected '%c' here", sign == ')' ? ']' : ')');
    }
}

static size_t scan_sign(lexer *l, glyph g, int kind)
{
    glyph next = peek(l, g.end);
    int pair = pfaff__pair_of(g.code, next.code);
    if (pair == TOKEN_RANGE && peek(l, next.end).code == '.')
        COMPLAIN(l, l->at, "%s", pfaff__cure_for(0x2026));
    if (g.code == '/' && (next.code == '/' || next.code == '*'))
        COMPLAIN(l, l->at, "%s", pfaff__cure_for('%'));
    if (!pair && !kind)
        COMPLAIN(l, l->at, "this character, U+%04X, has no meaning in a model; %s", (unsigned)g.code,
                 pfaff__cure_for(g.code));
    if (kind == ',' && l->open.count)
        note_comma(l, g.end);
    match_bracket(l, kind);
    emit(l, pair ? pair : kind, pair ? next.end : g.end)->is_cross = g.code == 0xD7 || g.code == 0x2A2F;
    return l->end;
}

static size_t scan_printed(lexer *l, glyph g)
{
    int kind = pfaff__sign_of(g.code);
    if (kind == '"' && !follows_value(l))
        return scan_string(l, g.end);
    int primes = kind == SIGN_THREE_PRIMES ? 3 : kind == SIGN_TWO_PRIMES || kind == '"' ? 2 : 0;
    for (int k = 0; k < primes; k++)
        emit(l, '\'', g.end);
    if (primes)
        return g.end;
    if (kind == SIGN_ROOT && peek(l, g.end).code == '(')
        return emit_name(l, g.end, "sqrt", 4);
    if (kind == SIGN_ROOT)
        COMPLAIN(l, l->at, "a root needs brackets directly after it, as in √(x)");
    if (pfaff__fraction_of(g.code) > 0) {
        emit(l, TOKEN_NUMBER, g.end)->value = pfaff__fraction_of(g.code);
        return g.end;
    }
    return pfaff__lowered(g.code) ? scan_power(l, g) : scan_sign(l, g, kind);
}

/* Returns where the next token may begin. */
static size_t scan(lexer *l)
{
    const char *text = l->source->text + l->at;
    size_t step;
    uint32_t code = pfaff__plain(pfaff__letter_at(text, &step));
    glyph g = {code, l->at + step};
    if (code == PFAFF__UNSEEN && l->end == l->at)
        l->end = g.end;
    if (code == '\n')
        end_line(l);
    if (code == '\n' || code == ' ' || code == '\t' || code == PFAFF__UNSEEN)
        return g.end;
    if (code == '#')
        return l->at + strcspn(text, "\n");
    if (is_letter(code))
        return scan_name(l);
    if (is_digit(code) || (code == '.' && is_digit(peek(l, g.end).code)))
        return scan_number(l, g);
    return scan_printed(l, g);
}

const pfaff__token *pfaff__tokenize(pfaff__heap *heap, const char *name, const char *text)
{
    pfaff__source *source = PFAFF__NEW(heap, pfaff__source, 1);
    *source = (pfaff__source){name, text};
    lexer l = {.heap = heap, .source = source};
    while (text[l.at])
        l.at = scan(&l);
    if (l.open.count)
        COMPLAIN(&l, l.open.at[l.open.count - 1].offset, "this bracket is never closed");
    l.at = l.end;
    emit(&l, TOKEN_LINE, l.at);
    emit(&l, TOKEN_END, l.at);
    pfaff__give_back(heap, l.open.at);
    pfaff__give_back(heap, l.digits.at);
    return l.tokens.at;
}
