#include "lang/signs.h"
#include "lang/lexer.h"
#include <string.h>

/* Counts from 1. */
static size_t place_in(const uint16_t *letters, uint32_t code)
{
    for (size_t i = 0; letters[i]; i++) {
        if (letters[i] == code)
            return i + 1;
    }
    return 0;
}

int pfaff__sign_of(uint32_t code)
{
    static const struct {
        uint16_t letters[9];
        int kind;
    } signs[] = {
        {u"·×∙⋅∗•⨯\u2062", '*'},  {u"÷∕⁄", '/'},
        {u"°º˚", TOKEN_DEGREE},   {u"“”„‟", '"'},
        {u"″ʺ", SIGN_TWO_PRIMES}, {u"‴", SIGN_THREE_PRIMES},
        {u"≤⩽≦", TOKEN_AT_MOST},  {u"≥⩾≧", TOKEN_AT_LEAST},
        {u"≠", TOKEN_UNEQUAL},    {u"√", SIGN_ROOT},
    };
    if (code < 0x80)
        return code && strchr("+-*/^,=<>:'\".()[]", (int)code) ? (int)code : 0;
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++) {
        if (place_in(signs[i].letters, code))
            return signs[i].kind;
    }
    return 0;
}

int pfaff__pair_of(uint32_t first, uint32_t second)
{
    static const struct {
        uint16_t letters[3];
        int kind;
    } pairs[] = {
        {u"**", '^'},         {u"..", TOKEN_RANGE},   {u"<=", TOKEN_AT_MOST},     {u">=", TOKEN_AT_LEAST},
        {u"==", TOKEN_EQUAL}, {u"!=", TOKEN_UNEQUAL}, {u"=\u0338", TOKEN_UNEQUAL}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        if (first == pairs[i].letters[0] && second == pairs[i].letters[1])
            return pairs[i].kind;
    }
    return 0;
}

char pfaff__lowered(uint32_t code)
{
    size_t place = code < 0x80 ? 0 : place_in(u"⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", code);
    return (char)(place ? "0123456789+-"[place - 1] : 0);
}

double pfaff__fraction_of(uint32_t code)
{
    static const double values[] = {0, 1.0 / 2, 1.0 / 3, 2.0 / 3, 1.0 / 4, 3.0 / 4};
    return code < 0x80 ? 0 : values[place_in(u"½⅓⅔¼¾", code)];
}

const char *pfaff__cure_for(uint32_t code)
{
    static const struct {
        uint16_t letters[8];
        const char *cure;
    } cures[] = {
        {u";", "a statement ends with its line, and a list takes commas; remove the ';'"},
        {u"%", "a comment begins with '#'"},
        {u"{}", "group with round brackets, and close a loop with 'end'"},
        {u"\\", "write θ or theta with no backslash; a line goes on if it ends in an operator or a comma"},
        {u"|‖", "write abs(x), norm(v) or 'or'"},
        {u"&!~∧∨¬", "conditions take 'and', 'or', 'not' and '!='"},
        {u"`", "a prime is written '"},
        {u"«»", "a file's name stands in double quotes"},
        {u"…", "a range has two points, as in 1..N"},
        {u"ⁿⁱᵀ", "write a power with '^', and a transpose as transpose(m)"},
        {u"∑", "write sum(i in 1..N, x[i])"},
        {u"\uFFFD", "the file's encoding is not known, or it is damaged; save it as UTF-8"},
    };
    for (size_t i = 0; i < sizeof cures / sizeof *cures; i++) {
        if (place_in(cures[i].letters, code))
            return cures[i].cure;
    }
    return "remove it, or put it in a comment after '#'";
}
