/* Operands: numbers, names and brackets, and the primes, components and degrees after them. */
#include "base/number.h"
#include "lang/parser.h"

PFAFF__OWN_FRAME static pfaff__value parse_list(pfaff__parser *p)
{
    pfaff__nodes cells = {0};
    pfaff__heap *scratch = &p->system->job.scratch;
    pfaff__value first = {0};
    size_t rows = 0;
    do {
        const pfaff__token *at = p->token;
        pfaff__value item = pfaff__parse_expression(p);
        if (rows++ == 0)
            first = item;
        if (item.shape != VALUE_VECTOR)
            pfaff__as_number(p, at, item);
        if (item.shape != first.shape || item.rows != first.rows)
            PFAFF__ERROR(p, at, "expected %s like the first, not %s", pfaff__describe(p, first),
                         pfaff__describe(p, item));
        for (size_t i = 0; i < item.rows; i++)
            PFAFF__PUSH(scratch, cells, pfaff__cell_at(item, i));
    } while (pfaff__accept(p, ','));
    pfaff__expect(p, ']', "',' or ']'");
    pfaff__node *kept;
    pfaff__value list = pfaff__array(p, first.cells ? VALUE_MATRIX : VALUE_VECTOR, rows, first.rows, &kept);
    for (size_t i = 0; i < cells.count; i++)
        kept[i] = cells.at[i];
    pfaff__give_back(scratch, cells.at);
    return list;
}

pfaff__value pfaff__parse_primary(pfaff__parser *p)
{
    if (pfaff__accept(p, TOKEN_NUMBER))
        return pfaff__scalar(pfaff__number(p->graph, p->token[-1].value));
    if (pfaff__accept(p, '['))
        return parse_list(p);
    if (pfaff__accept(p, '(')) {
        pfaff__value inner = pfaff__parse_expression(p);
        pfaff__expect(
            p, ')', p->token->kind == ',' ? "')' (a vector takes square brackets, a decimal a point)" : "')'");
        return inner;
    }
    if (p->token->kind != TOKEN_NAME)
        pfaff__unexpected(p, "a number, a name or a bracket");
    return pfaff__parse_name(p);
}

static pfaff__value parse_indices(pfaff__parser *p, pfaff__value v)
{
    do {
        const pfaff__token *at = p->token;
        v = pfaff__component(p, at, v, pfaff__parse_whole_number(p));
    } while (pfaff__accept(p, ','));
    pfaff__expect(p, ']', "']'");
    return v;
}

static pfaff__value parse_axis(pfaff__parser *p, pfaff__value v)
{
    const pfaff__token *at = p->token;
    int64_t index = pfaff__is_name(at, "x") ? 1 : pfaff__is_name(at, "y") ? 2 : pfaff__is_name(at, "z") ? 3 : 0;
    if (!index)
        pfaff__unexpected(p, "x, y or z after the point");
    p->token++;
    if (v.shape != VALUE_VECTOR || index > v.rows)
        PFAFF__ERROR(p, at, "%s has no component '%s'", pfaff__describe(p, v), pfaff__word(p, at));
    return pfaff__component(p, at, v, index);
}

static bool is_degree(const pfaff__token *token)
{
    return token->kind == TOKEN_DEGREE || pfaff__is_word(token, "deg");
}

/* Dividing first makes 90 deg the very same number as pi/2. */
PFAFF__OWN_FRAME static pfaff__value to_radians(pfaff__parser *p, pfaff__value v)
{
    if (is_degree(p->token))
        PFAFF__ERROR(p, p->token, "this is in degrees already; remove one of the two");
    pfaff__value none = pfaff__scalar(PFAFF__ZERO);
    v = pfaff__cellwise(p, OP_DIV, v, pfaff__scalar(pfaff__number(p->graph, 180)), none);
    return pfaff__cellwise(p, OP_MUL, v, pfaff__scalar(pfaff__number(p->graph, PFAFF__PI)), none);
}

static bool starts_operand(const pfaff__token *token)
{
    static const char *const words[] = {"on", "and", "or", "at", "about", "along"};
    for (size_t i = 0; token->kind == TOKEN_NAME && i < sizeof words / sizeof *words; i++) {
        if (pfaff__is_word(token, words[i]))
            return false;
    }
    return token->kind == TOKEN_NAME || token->kind == TOKEN_NUMBER || token->kind == '(';
}

PFAFF__OWN_FRAME static pfaff__value raise_to(pfaff__parser *p, pfaff__value v, const pfaff__token *power)
{
    pfaff__token sign = {.kind = '^', .place = power->place};
    return pfaff__combine(p, &sign, v, pfaff__scalar(pfaff__number(p->graph, power->value)));
}

/* x^2' would be x^0. */
static pfaff__value take_rate(pfaff__parser *p, pfaff__value v, const pfaff__token *prime)
{
    if (prime[-1].kind == TOKEN_NUMBER)
        PFAFF__ERROR(p, prime,
                     "a prime belongs to the one term before it, here a number; write (x^2)' or x'^2");
    pfaff__spend(p, 1);
    return pfaff__value_rate(p, v);
}

void pfaff__parse_suffixes(pfaff__parser *p, pfaff__value *operand)
{
    pfaff__value v = *operand;
    while (v.shape != VALUE_CONDITION) {
        if (pfaff__accept(p, '\''))
            v = take_rate(p, v, p->token - 1);
        else if (pfaff__accept(p, TOKEN_POWER))
            v = raise_to(p, v, p->token - 1);
        else if (pfaff__accept(p, '.'))
            v = parse_axis(p, v);
        else if (pfaff__accept(p, '['))
            v = parse_indices(p, v);
        else if (is_degree(p->token) && pfaff__accept(p, p->token->kind))
            v = to_radians(p, v);
        else
            break;
    }
    if (starts_operand(p->token))
        PFAFF__ERROR(p, p->token, "something is missing before '%s': a '*' for a product, or a ',' in a list",
                     pfaff__word(p, p->token));
    *operand = v;
}

void pfaff__skip_expression(pfaff__parser *p)
{
    const pfaff__token *first = p->token;
    for (size_t open = 0;; p->token++) {
        int kind = p->token->kind;
        bool closes = kind == ')' || kind == ']';
        if (kind == TOKEN_LINE || (open == 0 && (closes || kind == ',')))
            break;
        open += (size_t)(kind == '(' || kind == '[') - (size_t)closes;
    }
    if (p->token == first)
        pfaff__unexpected(p, "an expression");
    pfaff__spend(p, (size_t)(p->token - first));
}
