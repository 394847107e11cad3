#include "code/slope.h"
#include "expr/arithmetic.h"

static double slope_of_call(unsigned op, double a, double result)
{
    /* clang-format off */
    switch (op) {
    case OP_NEG: return -1;
    case OP_ABS: return pfaff__sign(a);
    case OP_SQRT: return 0.5 / result;
    case OP_SIN: return cos(a);
    case OP_COS: return -sin(a);
    case OP_TAN: return 1 + result * result;
    case OP_ASIN: return 1 / sqrt(1 - a * a);
    case OP_ACOS: return -1 / sqrt(1 - a * a);
    case OP_ATAN: return 1 / (1 + a * a);
    case OP_SINH: return cosh(a);
    case OP_COSH: return sinh(a);
    case OP_TANH: return 1 - result * result;
    case OP_EXP: return result;
    case OP_LOG: return 1 / a;
    default: return 0;
    }
    /* clang-format on */
}

/* Whatever is not listed is constant between its jumps. */
static pfaff__slope slope_of(pfaff__cell cell, double result, const double *work)
{
    double a = work[cell.a], b = work[cell.b];
    pfaff__slope s = {{cell.a, cell.b}, {0, 0}};
    /* clang-format off */
    switch (cell.op) {
    case OP_ADD: s.by[0] = s.by[1] = 1; break;
    case OP_SUB: s.by[0] = 1, s.by[1] = -1; break;
    case OP_MUL: s.by[0] = b, s.by[1] = a; break;
    case OP_DIV: s.by[0] = 1 / b, s.by[1] = -result / b; break;
    case OP_MIN: case OP_MAX: s.by[result != a] = 1; break;
    case OP_POW: s.by[0] = b == 0 ? 0 : b * pow(a, b - 1), s.by[1] = result == 0 ? 0 : result * log(a); break;
    case OP_ATAN2: s.by[0] = b / (a * a + b * b), s.by[1] = -a / (a * a + b * b); break;
    case OP_SELECT: s.from[0] = a != 0 ? cell.b : cell.c, s.by[0] = 1; break;
    default: s.by[0] = slope_of_call(cell.op, a, result);
    }
    /* clang-format on */
    return s;
}

void pfaff__tape_slopes(const pfaff__tape *tape, const double *work, pfaff__slope *slopes)
{
    for (size_t i = 0; i < tape->length; i++) {
        if (pfaff__arity(tape->code[i].op) > 0)
            slopes[i] = slope_of(tape->code[i], work[i], work);
    }
}

/* What holds still passes nothing on, even through a slope that is infinite; nor does a slope of zero. */
static double term(double slope, double change)
{
    return slope == 0 || change == 0 ? 0 : slope * change;
}

void pfaff__tape_tangent(const pfaff__tape *tape, const pfaff__slope *slopes, const double *dy,
                         const double *dsetting, double *changes, double *out)
{
    for (size_t i = 0; i < tape->length; i++) {
        pfaff__cell cell = tape->code[i];
        if (pfaff__arity(cell.op) == 0) {
            changes[i] = cell.op != OP_VARIABLE ? 0 : cell.a == PFAFF__IN_Y ? dy[cell.b] : dsetting[cell.b];
            continue;
        }
        const pfaff__slope *s = &slopes[i];
        double first = changes[s->from[0]], second = changes[s->from[1]];
        double sum = s->by[0] * first + s->by[1] * second;
        changes[i] = isnan(sum) ? term(s->by[0], first) + term(s->by[1], second) : sum;
    }
    for (size_t i = 0; i < tape->outputs; i++)
        out[i] = changes[tape->output[i]];
}
