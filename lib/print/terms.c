#include "print/terms.h"
#include "base/sort.h"
#include <math.h>
#include <stdlib.h>

/* Factors stand as in a book: constants, then positions, then velocities, and last what is solved for. */
static uint64_t place_of(const pfaff__graph *g, pfaff__node atom)
{
    pfaff__cell cell = pfaff__cell_of(g, atom);
    bool is_variable = pfaff__arity(cell.op) == 0;
    uint64_t rank = cell.uses & USES_SOLUTION        ? 8
                    : cell.uses & USES(VAR_VELOCITY) ? 7 - is_variable
                    : cell.uses & USES_MOTION        ? (is_variable ? 3 : 5 - (cell.op == OP_ADD))
                                                     : (is_variable ? 1 : 2 * (cell.op != OP_ADD));
    return rank << 32 | atom;
}

void pfaff__list_factors(const pfaff__graph *g, pfaff__node product, pfaff__factors *factors)
{
    for (factors->count = 0; product != PFAFF__ONE; product = pfaff__cell_of(g, product).b) {
        pfaff__cell cell = pfaff__cell_of(g, product);
        factors->at[factors->count++] = (pfaff__factor){cell.a, (int)pfaff__cell_of(g, cell.c).value};
    }
}

pfaff__node pfaff__product_of(pfaff__graph *g, const pfaff__factors *factors)
{
    pfaff__node product = PFAFF__ONE;
    for (size_t i = factors->count; i-- > 0;) {
        if (factors->at[i].power)
            product =
                pfaff__intern(g, OP_MUL, factors->at[i].atom, product, pfaff__number(g, factors->at[i].power));
    }
    return product;
}

static void insert(const pfaff__graph *g, pfaff__factors *factors, pfaff__node atom, int power)
{
    size_t i = 0;
    for (uint64_t place = place_of(g, atom); i < factors->count && place_of(g, factors->at[i].atom) < place;)
        i++;
    if (i < factors->count && factors->at[i].atom == atom) {
        factors->at[i].power += power;
        return;
    }
    if (factors->count == sizeof factors->at / sizeof *factors->at)
        pfaff__throw(g->heap->job, PFAFF_E_LIMIT, "a product is past the limit of %zu factors", factors->count);
    for (size_t k = factors->count++; k > i; k--)
        factors->at[k] = factors->at[k - 1];
    factors->at[i] = (pfaff__factor){atom, power};
}

pfaff__node pfaff__with_factor(pfaff__graph *g, pfaff__node product, pfaff__node atom, int power)
{
    pfaff__factors factors;
    pfaff__list_factors(g, product, &factors);
    insert(g, &factors, atom, power);
    return pfaff__product_of(g, &factors);
}

pfaff__term pfaff__times(pfaff__graph *g, pfaff__term a, pfaff__term b, int power)
{
    double number = power > 0 ? a.number * b.number : a.number / b.number;
    if (b.product == PFAFF__ONE)
        return (pfaff__term){number, a.product};
    pfaff__factors factors, others;
    pfaff__list_factors(g, a.product, &factors);
    pfaff__list_factors(g, b.product, &others);
    for (size_t i = 0; i < others.count; i++)
        insert(g, &factors, others.at[i].atom, power * others.at[i].power);
    return (pfaff__term){number, pfaff__product_of(g, &factors)};
}

pfaff__term pfaff__term_of_atom(pfaff__graph *g, pfaff__node atom)
{
    return (pfaff__term){1, pfaff__with_factor(g, PFAFF__ONE, atom, 1)};
}

pfaff__sum pfaff__new_sum(pfaff__graph *g, size_t room)
{
    return (pfaff__sum){PFAFF__NEW(g->heap, pfaff__term, room), 0};
}

pfaff__sum pfaff__sum_of_term(pfaff__graph *g, pfaff__term term)
{
    pfaff__sum sum = pfaff__new_sum(g, 1);
    sum.at[0] = term;
    sum.count = term.number != 0;
    return sum;
}

/* But for the rounding of a few operations. */
bool pfaff__same_number(double a, double b)
{
    return isfinite(a) && fabs(a - b) <= 2e-15 * fabs(a);
}

static int by_product(const void *first, const void *second)
{
    const pfaff__term *a = first, *b = second;
    return a->product != b->product ? (a->product < b->product ? -1 : 1)
                                    : (a->number > b->number) - (a->number < b->number);
}

void pfaff__join_terms(pfaff__graph *g, pfaff__sum *sum)
{
    pfaff__sort(g->heap, sum->at, sum->count, sizeof *sum->at, by_product);
    size_t kept = 0;
    for (size_t i = 0; i < sum->count;) {
        pfaff__node product = sum->at[i].product;
        double gains = 0, losses = 0;
        for (; i < sum->count && sum->at[i].product == product; i++)
            *(sum->at[i].number < 0 ? &losses : &gains) += fabs(sum->at[i].number);
        if (!pfaff__same_number(gains, losses))
            sum->at[kept++] = (pfaff__term){gains - losses, product};
    }
    sum->count = kept;
}

pfaff__sum pfaff__add_sums(pfaff__graph *g, pfaff__sum a, double factor, pfaff__sum b)
{
    pfaff__sum sum = pfaff__new_sum(g, a.count + b.count);
    for (size_t i = 0; i < a.count; i++)
        sum.at[sum.count++] = a.at[i];
    for (size_t i = 0; i < b.count; i++)
        sum.at[sum.count++] = (pfaff__term){factor * b.at[i].number, b.at[i].product};
    pfaff__join_terms(g, &sum);
    return sum;
}

pfaff__node pfaff__keep_sum(pfaff__graph *g, pfaff__sum sum)
{
    pfaff__node node = PFAFF__ZERO;
    for (size_t i = sum.count; i-- > 0;)
        node = pfaff__intern(g, OP_ADD, sum.at[i].product, node, pfaff__number(g, sum.at[i].number));
    return node;
}

pfaff__sum pfaff__list_terms(pfaff__graph *g, pfaff__node sum)
{
    size_t count = 0;
    for (pfaff__node rest = sum; rest != PFAFF__ZERO; rest = pfaff__cell_of(g, rest).b)
        count++;
    pfaff__sum terms = pfaff__new_sum(g, count);
    for (; sum != PFAFF__ZERO; sum = pfaff__cell_of(g, sum).b) {
        pfaff__cell cell = pfaff__cell_of(g, sum);
        terms.at[terms.count++] = (pfaff__term){pfaff__cell_of(g, cell.c).value, cell.a};
    }
    return terms;
}
