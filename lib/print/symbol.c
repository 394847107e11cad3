/* Names and numbers. */
#include "base/number.h"
#include "expr/spline.h"
#include "print/page.h"
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

static void put_bytes(pfaff__page *p, pfaff__text *text, const char *more, size_t length)
{
    PFAFF__RESERVE(p->heap, *text, text->count + length + 1);
    memcpy(text->at + text->count, more, length);
    text->at[text->count += length] = 0;
}

void pfaff__put(pfaff__page *p, pfaff__text *text, const char *more)
{
    put_bytes(p, text, more, strlen(more));
}

const char *pfaff__take_text(pfaff__page *p, pfaff__text *text)
{
    const char *kept = text->at ? memcpy(pfaff__take(p->heap, text->count + 1, 1), text->at, text->count) : "";
    pfaff__give_back(p->heap, text->at);
    *text = (pfaff__text){0};
    return kept;
}

size_t pfaff__width(const pfaff__page *p, const char *text)
{
    size_t width = 0;
    for (const char *c = text; *c; c++) {
        if (p->latex && *c == '\\') { /* one that wraps its argument takes no room of its own */
            c += strspn(c + 1, LETTERS);
            width += c[1] != '{' && c[1] != '(' && c[1] != ')' && c[1] != ',';
        } else {
            width += (*c & 0xC0) != 0x80 && !(p->latex && strchr("{}^_,", *c));
        }
    }
    return width;
}

/* A letter, and its command. Capitals that look Latin have none. */
static const char *const greek[][2] = {
    {"α", "alpha"},  {"β", "beta"},  {"γ", "gamma"},  {"δ", "delta"}, {"ϵ", "epsilon"}, {"ε", "varepsilon"},
    {"ζ", "zeta"},   {"η", "eta"},   {"θ", "theta"},  {"ι", "iota"},  {"κ", "kappa"},   {"ϑ", "vartheta"},
    {"λ", "lambda"}, {"μ", "mu"},    {"ϱ", "varrho"}, {"ν", "nu"},    {"ξ", "xi"},      {"π", "pi"},
    {"ρ", "rho"},    {"σ", "sigma"}, {"τ", "tau"},    {"ϕ", "phi"},   {"φ", "varphi"},  {"υ", "upsilon"},
    {"χ", "chi"},    {"ψ", "psi"},   {"ω", "omega"},  {"Γ", "Gamma"}, {"Δ", "Delta"},   {"Θ", "Theta"},
    {"Λ", "Lambda"}, {"Ξ", "Xi"},    {"Π", "Pi"},     {"Σ", "Sigma"}, {"Φ", "Phi"},     {"Ψ", "Psi"},
    {"Ω", "Omega"},  {"ℓ", "ell"},
};

static const char *command_for(const char *text, size_t length)
{
    for (size_t i = 0; i < 2 * (sizeof greek / sizeof *greek); i++) {
        if (strlen(greek[i / 2][i % 2]) == length && memcmp(greek[i / 2][i % 2], text, length) == 0)
            return greek[i / 2][1];
    }
    return NULL;
}

static size_t letter_length(const char *c)
{
    size_t length = 1;
    while ((c[length] & 0xC0) == 0x80)
        length++;
    return length;
}

static bool is_low_digit(const char *c)
{
    return strncmp(c, "\xE2\x82", 2) == 0 && (unsigned char)c[2] >= 0x80 && (unsigned char)c[2] <= 0x89;
}

static void put_letter(pfaff__page *p, pfaff__text *text, const char *c, size_t length)
{
    const char *command = length > 1 ? command_for(c, length) : NULL;
    pfaff__put(p, text,
               command                  ? pfaff__print(p->heap, "\\%s ", command)
               : is_low_digit(c)        ? (char[]){DIGITS[c[2] & 15], 0}
               : length > 1             ? pfaff__print(p->heap, "\\text{%.*s}", (int)length, c)
               : strchr("\\^~", *c)     ? "?"
               : strchr("_#$%&{} ", *c) ? (char[]){'\\', *c, 0}
                                        : (char[]){*c, 0});
}

static void put_word(pfaff__page *p, pfaff__text *text, const char *word, size_t length, const char *font)
{
    const char *command = command_for(word, length);
    if (command) {
        pfaff__put(p, text, pfaff__print(p->heap, "\\%s", command));
        return;
    }
    bool is_bare = letter_length(word) >= length || strspn(word, DIGITS ",-") >= length || is_low_digit(word);
    pfaff__put(p, text, is_bare ? "" : font);
    for (const char *c = word; c < word + length; c += letter_length(c))
        put_letter(p, text, c, letter_length(c));
    pfaff__put(p, text, is_bare ? "" : "}");
}

const char *pfaff__spell_word(pfaff__page *p, const char *name)
{
    pfaff__text text = {0};
    if (p->latex)
        put_word(p, &text, name, strlen(name), "\\mathrm{");
    return p->latex ? pfaff__take_text(p, &text) : name;
}

static void put_subscript(pfaff__page *p, pfaff__text *text, const char *from, const char *to)
{
    if (from >= to)
        return;
    pfaff__put(p, text, text->count ? "," : "");
    put_word(p, text, from, (size_t)(to - from), "\\mathrm{");
}

static const char *add_dots(pfaff__page *p, const char *text, size_t order)
{
    for (; order > 0; order -= order > 1 ? 2 : 1)
        text = pfaff__print(p->heap, "\\%sdot{%s}", order > 1 ? "d" : "", text);
    return text;
}

/* Of left.q_max[2], the symbol is q, and the rest goes below it. So do the digits at the end of m12. */
static const char *typeset_name(pfaff__page *p, const char *name, size_t order)
{
    const char *point = strrchr(name, '.'), *own = point ? point + 1 : name, *index = own + strcspn(own, "[");
    const char *end = own + (own < index ? letter_length(own) : 0), *last = index + strcspn(index, "]");
    while (end < index && !(*end == '_' && end + 1 < index) && !is_low_digit(end) &&
           end + strspn(end, DIGITS) < index)
        end++;
    pfaff__text symbol = {0}, below = {0};
    put_word(p, &symbol, own, (size_t)(end - own), "\\mathit{");
    put_subscript(p, &below, end + (*end == '_'), index);
    put_subscript(p, &below, index + (*index == '['), last);
    put_subscript(p, &below, name, point ? point : name);
    const char *text = pfaff__take_text(p, &symbol), *subscript = pfaff__take_text(p, &below);
    text = add_dots(p, text, order);
    return *subscript ? pfaff__print(p->heap, "%s_{%s}", text, subscript) : text;
}

/* θ and theta, or x₁, x1 and x[1], would be one symbol. A name with a letter beyond ASCII has the first claim.
 */
static void give_out_symbols(pfaff__page *p)
{
    const pfaff_system *s = p->system;
    const pfaff__entities *lists[] = {&s->coordinates, &s->states, &s->parameters, &s->inputs};
    for (size_t k = 0; k < 8; k++) {
        for (size_t i = 0; i < lists[k % 4]->count; i++) {
            const char *name = lists[k % 4]->at[i].name;
            bool is_ascii = !name[strspn(name, LETTERS DIGITS "_.,-[]()")];
            if (is_ascii == (k >= 4) &&
                pfaff__names_add(p->heap, &p->owners, typeset_name(p, name, 0), p->owner_names.count))
                PFAFF__PUSH(p->heap, p->owner_names, name);
        }
    }
}

/* A name whose symbol is taken is shown as it was typed. */
static const char *typeset_apart(pfaff__page *p, const char *name, size_t order)
{
    if (!p->owners.count)
        give_out_symbols(p);
    const char *symbol = typeset_name(p, name, 0);
    const pfaff__named *owner = pfaff__names_find_spelled(&p->owners, symbol, strlen(symbol));
    if (!owner || strcmp(p->owner_names.at[owner->value], name) == 0)
        return order ? typeset_name(p, name, order) : symbol;
    pfaff__text text = {0};
    pfaff__put(p, &text, "\\mathtt{");
    for (const char *c = name; *c; c += letter_length(c))
        put_letter(p, &text, c, letter_length(c));
    pfaff__put(p, &text, "}");
    return add_dots(p, pfaff__take_text(p, &text), order);
}

const char *pfaff__spell_name(pfaff__page *p, const char *name, size_t order)
{
    if (p->latex)
        return typeset_apart(p, name, order);
    pfaff__text text = {0};
    for (size_t k = 0; k <= order; k++)
        pfaff__put(p, &text, k ? "'" : name);
    return pfaff__take_text(p, &text);
}

const char *pfaff__spell_row(pfaff__page *p, size_t row)
{
    const pfaff_constraint *c = p->system->rows.at[row].constraint;
    const char *suffix = c->is_vector ? pfaff__component_suffix(p->heap, row - c->first_row, c->rows) : "";
    return pfaff__spell_word(p, pfaff__print(p->heap, "%s%s", c->name, suffix));
}

const char *pfaff__name_of_leaf(const pfaff__page *p, pfaff__cell cell)
{
    const pfaff_system *s = p->system;
    if (cell.op != OP_VARIABLE)
        return cell.op == OP_TABLE ? pfaff__spline_of(cell.value)->name : "";
    switch (cell.a) {
    case VAR_POSITION:
    case VAR_VELOCITY:
    case VAR_ACCELERATION:
        return s->coordinates.at[cell.b].name;
    case VAR_STATE:
        return s->states.at[cell.b].name;
    case VAR_PARAMETER:
        return s->parameters.at[cell.b].name;
    case VAR_INPUT:
        return s->inputs.at[cell.b].name;
    case VAR_SIGNAL:
        return cell.b < s->signals.count ? s->signals.at[cell.b].name
                                         : p->unknowns.at[cell.b - s->signals.count];
    case VAR_MULTIPLIER:
        return s->names[PFAFF_MULTIPLIERS][cell.b];
    case VAR_GRIP:
        return pfaff__print(p->heap, "grip(%s)", s->constraints.at[cell.b]->name);
    default:
        return cell.a == VAR_TIME ? "t" : "energy";
    }
}

const char *pfaff__spell_variable(pfaff__page *p, pfaff__cell cell)
{
    size_t order = 0;
    for (; cell.op == OP_RATE; cell = pfaff__cell_of(&p->graph, cell.a))
        order++;
    if (p->latex && cell.a == VAR_MULTIPLIER)
        return pfaff__print(p->heap, "\\lambda_{%s}", pfaff__spell_row(p, cell.b));
    if (p->latex && cell.a == VAR_GRIP)
        return pfaff__spell_word(p, pfaff__name_of_leaf(p, cell));
    order += cell.a == VAR_ACCELERATION ? 2 : cell.a == VAR_VELOCITY;
    return pfaff__spell_name(p, pfaff__name_of_leaf(p, cell), order);
}

/* Fifteen digits hide the rounding of the last. */
static const char *spell_decimal(pfaff__page *p, double number)
{
    pfaff__numeral numeral = pfaff__show_digits(number, 15);
    char *e = strchr(numeral.text, 'e');
    if (!p->latex || !e)
        return pfaff__print(p->heap, p->latex && !isfinite(number) ? "\\mathrm{%s}" : "%s", numeral.text);
    *e = 0;
    bool is_one = strcmp(numeral.text, "1") == 0;
    return pfaff__print(p->heap, "%s%s10^{%s%s}", is_one ? "" : numeral.text, is_one ? "" : "\\cdot ",
                        e[1] == '-' ? "-" : "", e + 2 + (e[2] == '0'));
}

/* NULL unless the number is a whole multiple of 1/most, or of a larger unit fraction. */
static const char *spell_fraction(pfaff__page *p, double number, int most)
{
    for (int below = 1; below <= most && number * below < 1000; below++) {
        int above = (int)round(number * below);
        if (above && pfaff__same_number(number * below, above))
            return pfaff__print(p->heap,
                                below == 1 ? "%d"
                                : p->latex ? "\\tfrac{%d}{%d}"
                                           : "%d/%d",
                                above, below);
    }
    return NULL;
}

const char *pfaff__spell_number(pfaff__page *p, double number)
{
    static const char *const powers[][2] = {{"pi", "\\pi"}, {"pi^2", "\\pi^{2}"}};
    bool is_short = strcmp(pfaff__show_digits(number, 8).text, pfaff__show_digits(number, 15).text) == 0;
    const char *text = spell_fraction(p, number, is_short ? 4 : 360);
    for (int k = 0; k < 2 && !text && !is_short; k++) {
        const char *share = spell_fraction(p, number / pow(PFAFF__PI, k + 1), 360),
                   *power = powers[k][p->latex];
        if (share)
            text = strcmp(share, "1") == 0 ? power
                                           : pfaff__print(p->heap, p->latex ? "%s%s" : "%s*%s", share, power);
    }
    return text ? text : spell_decimal(p, number);
}
