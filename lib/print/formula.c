/* Atoms are spelled from the inside out, each once. One that is long gets a name, so no text is copied far. */
#include "print/page.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t line_width(const pfaff__page *p)
{
    return p->latex ? 64 : 100;
}

static const char *bracketed(pfaff__page *p, const char *text)
{
    bool is_tall = p->latex && (strstr(text, "\\frac") || strstr(text, "\\begin"));
    return pfaff__print(p->heap, is_tall ? "\\left(%s\\right)" : "(%s)", text);
}

static const char *value_of(pfaff__page *p, const pfaff__spelling *s)
{
    if (s->form != FORM_CONDITION)
        return s->text;
    return pfaff__print(p->heap, p->latex ? "\\left[%s\\right]" : "if(%s, 1, 0)", s->text);
}

static const char *spell_factor(pfaff__page *p, pfaff__factor factor, bool is_alone)
{
    const pfaff__spelling *s = p->spellings + factor.atom;
    int power = abs(factor.power);
    bool is_loose =
        s->form == FORM_SUM ? power > 1 || !is_alone || s->text[0] == '-' : s->form == FORM_POWER && power > 1;
    const char *text = is_loose ? bracketed(p, s->text) : value_of(p, s);
    size_t at = s->power_at ? s->power_at : strlen(text);
    return power == 1
               ? text
               : pfaff__print(p->heap, p->latex ? "%.*s^{%d}%s" : "%.*s^%d%s", (int)at, text, power, text + at);
}

/* The factors whose powers have this sign. Among others, a sum needs its brackets. */
static const char *spell_product(pfaff__page *p, const char *number, const pfaff__factors *f, int sign,
                                 bool is_set_off)
{
    size_t count = *number != 0;
    for (size_t i = 0; i < f->count; i++)
        count += f->at[i].power * sign > 0;
    pfaff__text text = {0};
    pfaff__put(p, &text, count ? number : "1");
    for (size_t i = 0; i < f->count; i++) {
        if (f->at[i].power * sign < 0)
            continue;
        pfaff__put(p, &text, !text.count ? "" : p->latex ? "\\," : "*");
        pfaff__put(p, &text, spell_factor(p, f->at[i], is_set_off && count == 1));
    }
    const char *product = pfaff__take_text(p, &text);
    return sign < 0 && count > 1 && !p->latex ? bracketed(p, product) : product;
}

/* Without its sign. A sum that stands alone needs no brackets, unless it begins with a minus. */
static const char *spell_term(pfaff__page *p, pfaff__term term)
{
    pfaff__factors f;
    pfaff__list_factors(&p->graph, term.product, &f);
    bool divides = false;
    for (size_t i = 0; i < f.count; i++)
        divides |= f.at[i].power < 0;
    const char *number = fabs(term.number) == 1 ? "1" : pfaff__spell_number(p, fabs(term.number));
    const char *above =
        spell_product(p, strcmp(number, "1") == 0 ? "" : number, &f, 1, divides ? p->latex : term.number > 0);
    if (!divides)
        return above;
    return pfaff__print(p->heap, p->latex ? "\\frac{%s}{%s}" : "%s/%s", above,
                        spell_product(p, "", &f, -1, p->latex));
}

/* A line of the model language goes on after an operator, and one in print begins with it. */
static void put_term(pfaff__page *p, pfaff__text *text, pfaff__term term, const char *before, size_t *column)
{
    const char *spelled = spell_term(p, term), *sign = term.number < 0 ? "-" : "+";
    const char *joint = before ? before : sign;
    size_t width = column ? pfaff__width(p, spelled) + 3 : 0;
    bool breaks = column && *joint && *column + width > line_width(p);
    if (*joint) {
        pfaff__put(p, text, breaks && p->latex ? " \\\\\n&\\qquad " : " ");
        pfaff__put(p, text, joint);
        pfaff__put(p, text, breaks && !p->latex ? "\n    " : " ");
    }
    pfaff__put(p, text, before && term.number < 0 ? "-" : "");
    pfaff__put(p, text, spelled);
    if (column)
        *column = (breaks ? 4 : *column) + width;
}

void pfaff__put_sum(pfaff__page *p, pfaff__text *text, const char *before, pfaff__node sum, size_t *column)
{
    pfaff__sum terms = pfaff__list_terms(&p->graph, sum);
    size_t lead = 0; /* b - a reads better than -a + b, but accelerations and multipliers keep their order */
    while (lead < terms.count && terms.at[lead].number < 0 && !(pfaff__uses(&p->graph, sum) & USES_SOLUTION))
        lead++;
    size_t end = lead;
    while (end < terms.count && terms.at[end].number > 0)
        end++;
    if (terms.count == 0)
        put_term(p, text, (pfaff__term){0, PFAFF__ONE}, before, column);
    for (size_t i = 0; i < terms.count; i++)
        put_term(p, text, terms.at[i < end ? (i + lead) % end : i], i ? NULL : before, column);
}

static const char *spell_sum(pfaff__page *p, pfaff__node sum, size_t *column)
{
    pfaff__text text = {0};
    pfaff__put_sum(p, &text, "", sum, column);
    return pfaff__take_text(p, &text);
}

/* The factors of a sum that is just one product; else none. */
static void list_lone_product(const pfaff__page *p, pfaff__node sum, pfaff__factors *f)
{
    pfaff__cell cell = pfaff__cell_of(&p->graph, sum);
    bool is_lone = sum != PFAFF__ZERO && cell.b == PFAFF__ZERO && cell.c == PFAFF__ONE;
    pfaff__list_factors(&p->graph, is_lone ? cell.a : PFAFF__ONE, f);
}

static bool is_name(const pfaff__page *p, pfaff__node sum)
{
    pfaff__factors f;
    list_lone_product(p, sum, &f);
    return f.count == 1 && f.at[0].power == 1 && p->spellings[f.at[0].atom].form == FORM_NAME;
}

/* A product of conditions holds if they all do. NULL for any other sum. */
static const char *spell_conjunction(pfaff__page *p, pfaff__node sum)
{
    pfaff__factors f;
    list_lone_product(p, sum, &f);
    const char *text = NULL;
    for (size_t i = 0; i < f.count; i++) {
        const pfaff__spelling *s = p->spellings + f.at[i].atom;
        if (s->form != FORM_CONDITION || f.at[i].power < 0)
            return NULL;
        bool is_loose = f.count > 1 && pfaff__cell_of(&p->graph, f.at[i].atom).op == OP_MAX;
        const char *part = is_loose ? bracketed(p, s->text) : s->text;
        text = i ? pfaff__print(p->heap, p->latex ? "%s \\land %s" : "%s and %s", text, part) : part;
    }
    return text;
}

const char *pfaff__spell_condition(pfaff__page *p, pfaff__node sum)
{
    const char *text = spell_conjunction(p, sum);
    return text ? text : pfaff__print(p->heap, p->latex ? "%s \\ne 0" : "%s != 0", spell_sum(p, sum, NULL));
}

/* In the model language, and in LaTeX. */
static const char *const functions[OP_SELECT][2] = {
    [OP_ABS] = {"abs"},
    [OP_SIGN] = {"sign", "\\operatorname{sign}"},
    [OP_SQRT] = {"sqrt"},
    [OP_SIN] = {"sin", "\\sin"},
    [OP_COS] = {"cos", "\\cos"},
    [OP_TAN] = {"tan", "\\tan"},
    [OP_ASIN] = {"asin", "\\arcsin"},
    [OP_ACOS] = {"acos", "\\arccos"},
    [OP_ATAN] = {"atan", "\\arctan"},
    [OP_SINH] = {"sinh", "\\sinh"},
    [OP_COSH] = {"cosh", "\\cosh"},
    [OP_TANH] = {"tanh", "\\tanh"},
    [OP_EXP] = {"exp", "\\exp"},
    [OP_LOG] = {"log", "\\ln"},
    [OP_MIN] = {"min", "\\min"},
    [OP_MAX] = {"max", "\\max"},
    [OP_ATAN2] = {"atan2", "\\operatorname{atan2}"},
};

static pfaff__spelling spelled(int form, const char *text)
{
    return (pfaff__spelling){.text = text, .form = form};
}

static pfaff__spelling spell_function(pfaff__page *p, pfaff__cell cell)
{
    const char *name = functions[cell.op][p->latex], *inside = spell_sum(p, cell.a, NULL);
    if (!name && cell.op == OP_SQRT)
        return spelled(FORM_POWER, pfaff__print(p->heap, "\\sqrt{%s}", inside));
    if (!name)
        return spelled(FORM_CALL, pfaff__print(p->heap, "\\left|%s\\right|", inside));
    if (pfaff__arity(cell.op) == 2)
        inside = pfaff__print(p->heap, "%s, %s", inside, spell_sum(p, cell.b, NULL));
    bool is_bare =
        p->latex && cell.op >= OP_SIN && cell.op <= OP_TAN && is_name(p, cell.a) && !strstr(inside, "\\mathit");
    pfaff__spelling s = spelled(FORM_CALL, pfaff__print(p->heap, is_bare ? "%s %s" : "%s%s", name,
                                                        is_bare ? inside : bracketed(p, inside)));
    s.power_at = p->latex && cell.op >= OP_SIN && cell.op <= OP_TAN ? (uint32_t)strlen(name) : 0;
    return s;
}

static pfaff__spelling spell_table(pfaff__page *p, pfaff__cell cell)
{
    const char *name = pfaff__spell_name(p, pfaff__name_of_leaf(p, pfaff__cell_of(&p->graph, cell.b)), 0);
    const char *inside = spell_sum(p, cell.a, NULL);
    int order = (int)pfaff__cell_of(&p->graph, cell.c).value;
    if (p->latex)
        return spelled(FORM_CALL,
                       pfaff__print(p->heap, "%s%.*s%s", name, order, "'''''", bracketed(p, inside)));
    return spelled(FORM_CALL, pfaff__print(p->heap, order ? "%s(%s, %d)" : "%s(%s)", name, inside, order));
}

static pfaff__spelling spell_power(pfaff__page *p, pfaff__cell cell)
{
    const char *base = spell_sum(p, cell.a, NULL), *exponent = spell_sum(p, cell.b, NULL);
    bool is_bare = p->latex || is_name(p, cell.b) || !exponent[strspn(exponent, "0123456789.")];
    return spelled(FORM_POWER, pfaff__print(p->heap, p->latex ? "%s^{%s}" : "%s^%s",
                                            is_name(p, cell.a) ? base : bracketed(p, base),
                                            is_bare ? exponent : bracketed(p, exponent)));
}

static pfaff__spelling spell_atom(pfaff__page *p, pfaff__node atom)
{
    pfaff__cell cell = pfaff__cell_of(&p->graph, atom);
    if (pfaff__arity(cell.op) == 0)
        return spelled(FORM_NAME, pfaff__spell_variable(p, cell));
    if (cell.op == OP_ADD)
        return spelled(FORM_SUM, spell_sum(p, atom, NULL));
    if (cell.op == OP_SPLINE)
        return spell_table(p, cell);
    if (cell.op == OP_POW)
        return spell_power(p, cell);
    if (cell.op == OP_LESS || cell.op == OP_AT_MOST) {
        const char *sign = cell.op == OP_LESS ? "<"
                           : p->latex         ? "\\le"
                                              : "<=",
                   *left = spell_sum(p, cell.a, NULL);
        return spelled(FORM_CONDITION,
                       pfaff__print(p->heap, "%s %s %s", left, sign, spell_sum(p, cell.b, NULL)));
    }
    if (cell.op == OP_SELECT) {
        const char *test = pfaff__spell_condition(p, cell.a), *taken = spell_sum(p, cell.b, NULL);
        const char *other = spell_sum(p, cell.c, NULL);
        return p->latex
                   ? spelled(FORM_POWER, pfaff__print(p->heap,
                                                      "\\left\\{\\begin{array}{ll}%s & \\text{if } %s \\\\ "
                                                      "%s & \\text{otherwise}\\end{array}\\right\\}",
                                                      taken, test, other))
                   : spelled(FORM_CALL, pfaff__print(p->heap, "if(%s, %s, %s)", test, taken, other));
    }
    const char *either = cell.op == OP_MAX ? spell_conjunction(p, cell.a) : NULL;
    const char *other = either ? spell_conjunction(p, cell.b) : NULL;
    if (other)
        return spelled(FORM_CONDITION,
                       pfaff__print(p->heap, p->latex ? "%s \\lor %s" : "%s or %s", either, other));
    return spell_function(p, cell);
}

static void count_users(pfaff__page *p, pfaff__node sum)
{
    const pfaff__graph *g = &p->graph;
    for (; sum != PFAFF__ZERO; sum = pfaff__cell_of(g, sum).b) {
        for (pfaff__node rest = pfaff__cell_of(g, sum).a; rest != PFAFF__ONE; rest = pfaff__cell_of(g, rest).b)
            p->spellings[pfaff__cell_of(g, rest).a].users++;
    }
}

/* The first of z, w, u, k, zz, ww and so on that no name of the model begins with, before a subscript. */
static const char *free_stem(pfaff__page *p)
{
    for (size_t k = 0;; k++) {
        size_t length = k / 4 + 1;
        const char *stem = memset(pfaff__take(p->heap, length + 1, 1), "zwuk"[k % 4], length);
        bool is_taken = false;
        for (size_t i = 0; i < p->graph.cells.count && !is_taken; i++) {
            const char *name = pfaff__name_of_leaf(p, p->graph.cells.at[i]);
            is_taken = strncmp(name, stem, length) == 0 && strchr("0123456789_[\xE2", name[length]);
        }
        if (!is_taken)
            return stem;
    }
}

static pfaff__spelling name_piece(pfaff__page *p, pfaff__node atom, const pfaff__spelling *s)
{
    p->stem = p->stem ? p->stem : free_stem(p);
    pfaff__definition piece = {
        pfaff__spell_name(p, pfaff__print(p->heap, "%s%zu", p->stem, p->pieces.count + 1), 0),
        s->form == FORM_SUM ? spell_sum(p, atom, &(size_t){6}) : value_of(p, s)};
    PFAFF__PUSH(p->heap, p->pieces, piece);
    return spelled(FORM_NAME, piece.name);
}

void pfaff__spell_atoms(pfaff__page *p, const pfaff__node *sums, size_t count)
{
    pfaff__node nodes = (pfaff__node)p->graph.cells.count;
    p->spellings = PFAFF__NEW(p->heap, pfaff__spelling, nodes);
    for (size_t i = 0; i < count; i++)
        count_users(p, sums[i]);
    for (pfaff__node atom = nodes; atom-- > 0;) {
        pfaff__cell cell = pfaff__cell_of(&p->graph, atom);
        unsigned operands = cell.op == OP_ADD || cell.op == OP_SPLINE ? 1 : pfaff__arity(cell.op);
        for (unsigned k = 0; p->spellings[atom].users && k < operands; k++)
            count_users(p, cell.op == OP_ADD ? atom : pfaff__operand(cell, k));
    }
    for (pfaff__node atom = 0; atom < nodes; atom++) {
        size_t users = p->spellings[atom].users;
        if (!users)
            continue;
        pfaff__spelling s = spell_atom(p, atom);
        size_t width = pfaff__width(p, s.text), line = line_width(p);
        bool is_long = width > line * 4 / 5 || (width > line / 4 && (users - 1) * width > line);
        p->spellings[atom] = is_long && s.form != FORM_NAME ? name_piece(p, atom, &s) : s;
    }
}
