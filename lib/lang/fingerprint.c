/* What tells one model's saved states from another's. It goes by the words, which no release can change, and
 * not by the equations, which one may derive otherwise. Whatever is added here would refuse every state saved
 * before. */
#include "base/mark.h"
#include "base/number.h"
#include "lang/parser.h"
#include <string.h>

static void mix_kind(pfaff_system *s, const char *kind)
{
    s->fingerprint = pfaff__mix_text(s->fingerprint, kind, strlen(kind));
}

void pfaff__mark_numbers(pfaff_system *s, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        s->fingerprint = pfaff__mix(s->fingerprint, bits);
    }
}

/* Its last digits may depend on libm. */
void pfaff__mark_constant(pfaff_system *s, double value)
{
    double rounded;
    pfaff__read_number(pfaff__show_digits(fabs(value), 12).text, &rounded);
    pfaff__mark_numbers(s, &(double){value < 0 ? -rounded : rounded}, 1);
}

static void mark_token(pfaff_system *s, const pfaff__token *token)
{
    static const char *const signs[] = {
        [TOKEN_DEGREE - TOKEN_NAME] = "deg", [TOKEN_POWER - TOKEN_NAME] = "^",
        [TOKEN_STRING - TOKEN_NAME] = "\"",  [TOKEN_RANGE - TOKEN_NAME] = "..",
        [TOKEN_AT_MOST - TOKEN_NAME] = "<=", [TOKEN_AT_LEAST - TOKEN_NAME] = ">=",
        [TOKEN_EQUAL - TOKEN_NAME] = "==",   [TOKEN_UNEQUAL - TOKEN_NAME] = "!="};
    if (token->kind == TOKEN_NAME)
        s->fingerprint = pfaff__mix_text(s->fingerprint, token->name, token->length);
    else if (token->kind < TOKEN_NAME)
        s->fingerprint = pfaff__mix_text(s->fingerprint, &(char){(char)token->kind}, 1);
    else if (token->kind != TOKEN_NUMBER)
        mix_kind(s, signs[token->kind - TOKEN_NAME]);
    if (token->kind == TOKEN_POWER && token->value < 0)
        mix_kind(s, "-");
    if (token->kind == TOKEN_NUMBER || token->kind == TOKEN_POWER)
        pfaff__mark_numbers(s, &(double){fabs(token->value)}, 1);
}

void pfaff__mark_formula(pfaff_system *s, const char *word, const pfaff__token *token)
{
    mix_kind(s, word);
    for (; token->kind != TOKEN_LINE; token++)
        mark_token(s, token);
    mix_kind(s, "\n");
}

void pfaff__mark_statements(pfaff_system *s, const pfaff__token *token)
{
    for (; token->kind != TOKEN_END; token++) {
        char word[16] = "";
        for (size_t i = 0; token->kind == TOKEN_NAME && i < token->length && i + 1 < sizeof word; i++)
            word[i] = (char)(token->name[i] | 32);
        if (word[0] && strcmp(word, "until") != 0 && strcmp(word, "draw") != 0)
            pfaff__mark_formula(s, word, token + 1);
        while (token->kind != TOKEN_LINE)
            token++;
    }
}
