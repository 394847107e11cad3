/* Each node is kept as a sign, times a coefficient that holds still, times a part that moves. Signs end up in
 * additions, coefficients are worked out once before a run, and equal moving parts are found equal. No rule
 * rewrites more than two levels or multiplies anything out. */
#include "expr/arithmetic.h"
#include <stdlib.h>

typedef struct {
    bool negative;
    pfaff__node coefficient, rest;
} term;

static double value_of(const pfaff__graph *g, pfaff__node node)
{
    return pfaff__cell_of(g, node).value;
}

static bool is_power_of_two(double value)
{
    int exponent;
    return fabs(frexp(value, &exponent)) == 0.5;
}

static pfaff__node unsigned_part(pfaff__graph *g, pfaff__node node, bool *negative)
{
    pfaff__cell cell = pfaff__cell_of(g, node);
    *negative = cell.op == OP_NEG || (cell.op == OP_NUMBER && cell.value < 0);
    return *negative ? pfaff__neg(g, node) : node;
}

/* Beside moving things, a coefficient is whatever is fixed. Among fixed things it is only a power of two, which
 * can be moved without changing the last digit of a parameter. */
static bool is_coefficient(const pfaff__graph *g, pfaff__node node, bool moving)
{
    return moving ? pfaff__is_fixed(g, node) : pfaff__is_number(g, node) && is_power_of_two(value_of(g, node));
}

static int binades_of(const pfaff__graph *g, pfaff__node node)
{
    int exponent = 0;
    if (pfaff__is_number(g, node) && isfinite(value_of(g, node)))
        (void)frexp(value_of(g, node), &exponent);
    return abs(exponent);
}

/* A coefficient that has gathered much takes no more. From a thousand halves it would underflow, while the part
 * that moves overflows. The latest operand stands for the deepest, and a parameter for 2^8. */
static bool is_full(const pfaff__graph *g, pfaff__node node)
{
    enum { MOST_BINADES = 256, TO_A_FACTOR = 8, DEEPEST = 128 };
    int binades = binades_of(g, node);
    for (int depth = 0; depth < DEEPEST && binades <= MOST_BINADES; depth++) {
        pfaff__cell cell = pfaff__cell_of(g, node);
        if (cell.op == OP_MUL || cell.op == OP_DIV)
            binades += TO_A_FACTOR + binades_of(g, cell.a) + binades_of(g, cell.b);
        else if (cell.op != OP_ADD && cell.op != OP_SUB && cell.op != OP_NEG)
            break;
        node =
            pfaff__is_number(g, cell.b) || (cell.a > cell.b && !pfaff__is_number(g, cell.a)) ? cell.a : cell.b;
    }
    return binades > MOST_BINADES;
}

static term split(pfaff__graph *g, pfaff__node node, bool moving)
{
    term t = {.coefficient = PFAFF__ONE};
    t.rest = unsigned_part(g, node, &t.negative);
    pfaff__cell cell = pfaff__cell_of(g, t.rest);
    if (is_coefficient(g, t.rest, moving))
        return (term){t.negative, t.rest, PFAFF__ONE};
    if (cell.op == OP_MUL && is_coefficient(g, cell.a, moving) && !is_full(g, cell.a))
        return (term){t.negative, cell.a, cell.b};
    return t;
}

static pfaff__node with_sign(pfaff__graph *g, bool negative, pfaff__node node)
{
    return negative ? pfaff__neg(g, node) : node;
}

static pfaff__node product(pfaff__graph *g, pfaff__node first, pfaff__node second)
{
    if (first == PFAFF__ONE || second == PFAFF__ONE)
        return first == PFAFF__ONE ? second : first;
    if (pfaff__is_number(g, first) && pfaff__is_number(g, second))
        return pfaff__number(g, value_of(g, first) * value_of(g, second));
    return pfaff__intern(g, OP_MUL, first, second, 0);
}

static bool moves(const pfaff__graph *g, pfaff__node a, pfaff__node b)
{
    return !pfaff__is_fixed(g, a) || !pfaff__is_fixed(g, b);
}

pfaff__node pfaff__neg(pfaff__graph *g, pfaff__node a)
{
    pfaff__cell cell = pfaff__cell_of(g, a);
    if (cell.op == OP_NUMBER)
        return pfaff__number(g, -cell.value);
    return cell.op == OP_NEG ? cell.a : pfaff__intern(g, OP_NEG, a, 0, 0);
}

pfaff__node pfaff__mul(pfaff__graph *g, pfaff__node a, pfaff__node b)
{
    if (pfaff__is_number(g, a) && pfaff__is_number(g, b))
        return pfaff__number(g, value_of(g, a) * value_of(g, b));
    if (a == PFAFF__ZERO || b == PFAFF__ZERO)
        return PFAFF__ZERO;
    if (a == PFAFF__ONE || b == PFAFF__ONE)
        return a == PFAFF__ONE ? b : a;
    bool moving = moves(g, a, b);
    term x = split(g, a, moving), y = split(g, b, moving);
    pfaff__node rest = x.rest < y.rest ? product(g, x.rest, y.rest) : product(g, y.rest, x.rest);
    pfaff__node coefficient = pfaff__mul(g, x.coefficient, y.coefficient);
    return with_sign(g, x.negative != y.negative, product(g, coefficient, rest));
}

pfaff__node pfaff__scale(pfaff__graph *g, double factor, pfaff__node a)
{
    return pfaff__mul(g, pfaff__number(g, factor), a);
}

pfaff__node pfaff__div(pfaff__graph *g, pfaff__node a, pfaff__node b)
{
    if (pfaff__is_number(g, a) && pfaff__is_number(g, b))
        return pfaff__number(g, value_of(g, a) / value_of(g, b));
    if (a == PFAFF__ZERO || b == PFAFF__ONE)
        return a;
    bool moving = moves(g, a, b);
    term x = split(g, a, moving), y = split(g, b, moving);
    pfaff__node rest = y.rest == PFAFF__ONE ? x.rest : pfaff__intern(g, OP_DIV, x.rest, y.rest, 0);
    pfaff__node coefficient = pfaff__div(g, x.coefficient, y.coefficient);
    return with_sign(g, x.negative != y.negative, pfaff__mul(g, coefficient, rest));
}

static bool is_square_of(const pfaff__graph *g, pfaff__node node, pfaff__op op, pfaff__node *angle)
{
    pfaff__cell cell = pfaff__cell_of(g, node);
    if (cell.op != OP_MUL || cell.a != cell.b || pfaff__cell_of(g, cell.a).op != op)
        return false;
    *angle = pfaff__cell_of(g, cell.a).a;
    return true;
}

static bool is_pythagorean(const pfaff__graph *g, pfaff__node sine, pfaff__node cosine)
{
    pfaff__node first = 0, second = 0;
    return is_square_of(g, sine, OP_SIN, &first) && is_square_of(g, cosine, OP_COS, &second) && first == second;
}

/* Adds two unsigned parts, in an order that makes a - b the negative of b - a. */
static pfaff__node signed_sum(pfaff__graph *g, bool minus_a, pfaff__node a, bool minus_b, pfaff__node b)
{
    pfaff__node low = a < b ? a : b, high = a < b ? b : a;
    if (minus_a != minus_b)
        return with_sign(g, a < b ? minus_b : minus_a, pfaff__intern(g, OP_SUB, high, low, 0));
    bool unit = is_pythagorean(g, a, b) || is_pythagorean(g, b, a);
    return with_sign(g, minus_a, unit ? PFAFF__ONE : pfaff__intern(g, OP_ADD, high, low, 0));
}

pfaff__node pfaff__add(pfaff__graph *g, pfaff__node a, pfaff__node b)
{
    if (a == PFAFF__ZERO || b == PFAFF__ZERO)
        return a == PFAFF__ZERO ? b : a;
    if (pfaff__is_number(g, a) && pfaff__is_number(g, b))
        return pfaff__number(g, value_of(g, a) + value_of(g, b));
    bool moving = moves(g, a, b);
    term x = split(g, a, moving), y = split(g, b, moving);
    if (x.rest == y.rest) {
        pfaff__node first = with_sign(g, x.negative, x.coefficient);
        return pfaff__mul(g, pfaff__add(g, first, with_sign(g, y.negative, y.coefficient)), x.rest);
    }
    if (x.coefficient == y.coefficient && x.rest != PFAFF__ONE && y.rest != PFAFF__ONE)
        return pfaff__mul(g, x.coefficient, signed_sum(g, x.negative, x.rest, y.negative, y.rest));
    pfaff__node first = with_sign(g, x.negative, a);
    return signed_sum(g, x.negative, first, y.negative, with_sign(g, y.negative, b));
}

pfaff__node pfaff__sub(pfaff__graph *g, pfaff__node a, pfaff__node b)
{
    return pfaff__add(g, a, pfaff__neg(g, b));
}

static pfaff__node whole_power(pfaff__graph *g, pfaff__node base, unsigned exponent)
{
    pfaff__node result = PFAFF__ONE;
    for (; exponent; exponent /= 2) {
        if (exponent % 2)
            result = pfaff__mul(g, result, base);
        if (exponent > 1)
            base = pfaff__mul(g, base, base);
    }
    return result;
}

pfaff__node pfaff__pow(pfaff__graph *g, pfaff__node a, pfaff__node b)
{
    if (!pfaff__is_number(g, b))
        return pfaff__intern(g, OP_POW, a, b, 0);
    double exponent = value_of(g, b);
    pfaff__cell base = pfaff__cell_of(g, a);
    if (base.op == OP_NUMBER)
        return pfaff__number(g, pow(base.value, exponent));
    /* norm(v)^2 and norm(v)^3 have derivatives at v = 0, though the norm has none. */
    if (base.op == OP_SQRT && exponent >= 2) {
        pfaff__node half = pfaff__number(g, exponent / 2);
        return exponent == 2 ? base.a : pfaff__intern(g, OP_POW, base.a, half, 0);
    }
    if (exponent == 0.5)
        return pfaff__call(g, OP_SQRT, a);
    if (exponent != floor(exponent) || fabs(exponent) > 16)
        return pfaff__intern(g, OP_POW, a, b, 0);
    pfaff__node power = whole_power(g, a, (unsigned)fabs(exponent));
    return exponent < 0 ? pfaff__div(g, PFAFF__ONE, power) : power;
}

pfaff__node pfaff__call(pfaff__graph *g, pfaff__op op, pfaff__node a)
{
    pfaff__cell cell = pfaff__cell_of(g, a);
    if (cell.op == OP_NUMBER)
        return pfaff__number(g, pfaff__compute(op, cell.value, 0, 0));
    if (cell.op == OP_NEG && (op == OP_COS || op == OP_ABS))
        return pfaff__intern(g, op, cell.a, 0, 0);
    if (cell.op == OP_NEG && op == OP_SIN)
        return pfaff__neg(g, pfaff__intern(g, op, cell.a, 0, 0));
    return pfaff__intern(g, op, a, 0, 0);
}

pfaff__node pfaff__select(pfaff__graph *g, pfaff__node condition, pfaff__node a, pfaff__node b)
{
    if (pfaff__is_number(g, condition) || a == b)
        return condition == PFAFF__ZERO ? b : a;
    return pfaff__intern(g, OP_SELECT, condition, a, b);
}

pfaff__node pfaff__if_less(pfaff__graph *g, pfaff__node a, pfaff__node b, pfaff__node then,
                           pfaff__node otherwise)
{
    return pfaff__select(g, pfaff__make(g, OP_LESS, a, b, 0), then, otherwise);
}

pfaff__node pfaff__make(pfaff__graph *g, pfaff__op op, pfaff__node a, pfaff__node b, pfaff__node c)
{
    switch (op) {
    case OP_NEG:
        return pfaff__neg(g, a);
    case OP_ADD:
        return pfaff__add(g, a, b);
    case OP_SUB:
        return pfaff__sub(g, a, b);
    case OP_MUL:
        return pfaff__mul(g, a, b);
    case OP_DIV:
        return pfaff__div(g, a, b);
    case OP_POW:
        return pfaff__pow(g, a, b);
    case OP_SELECT:
        return pfaff__select(g, a, b, c);
    default:
        break;
    }
    if (op > OP_SELECT)
        return pfaff__intern(g, op, a, b, c);
    if (pfaff__arity(op) == 1)
        return pfaff__call(g, op, a);
    if (pfaff__is_number(g, a) && pfaff__is_number(g, b))
        return pfaff__number(g, pfaff__compute(op, value_of(g, a), value_of(g, b), 0));
    return pfaff__intern(g, op, a, b, 0);
}

pfaff__node pfaff__dot(pfaff__graph *g, const pfaff__node *a, const pfaff__node *b, size_t count)
{
    pfaff__node sum = PFAFF__ZERO;
    for (size_t i = 0; i < count; i++)
        sum = pfaff__add(g, sum, pfaff__mul(g, a[i], b[i]));
    return sum;
}
