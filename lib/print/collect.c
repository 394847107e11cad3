/* Shortens a sum as one would by hand: by the sums of angles, by Pythagoras, and by common factors. */
#include "base/sort.h"
#include "print/terms.h"
#include <math.h>
#include <stdlib.h>

typedef struct {
    uint64_t key;
    pfaff__term term;
} keyed;

static int by_key(const void *first, const void *second)
{
    const keyed *a = first, *b = second;
    return a->key != b->key ? (a->key < b->key ? -1 : 1)
                            : (a->term.product > b->term.product) - (a->term.product < b->term.product);
}

/* Terms with more velocities come first, and numbers last. */
static uint64_t place_of(const pfaff__graph *g, pfaff__node product)
{
    pfaff__factors f;
    pfaff__list_factors(g, product, &f);
    int degree = 0;
    for (size_t i = 0; i < f.count; i++)
        degree += pfaff__uses(g, f.at[i].atom) & USES(VAR_VELOCITY) ? abs(f.at[i].power) : 0;
    uint64_t rank = degree > 1 ? 0 : degree ? 1 : !pfaff__is_fixed(g, product) ? 2 : f.count ? 3 : 4;
    return rank << 32 | (f.count ? f.at[f.count - 1].atom : 0);
}

static void arrange(pfaff__graph *g, pfaff__sum sum)
{
    if (sum.count < 2)
        return;
    keyed *list = pfaff__take_raw(g->heap, sum.count, sizeof *list);
    for (size_t i = 0; i < sum.count; i++)
        list[i] = (keyed){place_of(g, sum.at[i].product), sum.at[i]};
    pfaff__sort(g->heap, list, sum.count, sizeof *list, by_key);
    for (size_t i = 0; i < sum.count; i++)
        sum.at[i] = list[i].term;
    pfaff__give_back(g->heap, list);
}

/* Turns most terms positive, so that a sum and its negative become one. Returns the sign that this took. */
static double turn_positive(pfaff__graph *g, pfaff__sum sum)
{
    arrange(g, sum);
    size_t judge = 0; /* of a tie: the last of the leading kind, as in x[2] - x[1] - l */
    while (judge + 1 < sum.count &&
           place_of(g, sum.at[judge + 1].product) >> 32 == place_of(g, sum.at[0].product) >> 32)
        judge++;
    double votes = 0;
    for (size_t i = 0; i < sum.count; i++)
        votes += copysign(i == judge ? 1.5 : 1, sum.at[i].number);
    double sign = votes < 0 ? -1 : 1;
    for (size_t i = 0; i < sum.count; i++)
        sum.at[i].number *= sign;
    return sign;
}

pfaff__term pfaff__sine_or_cosine(pfaff__graph *g, pfaff__op op, pfaff__sum angle)
{
    if (angle.count == 0)
        return (pfaff__term){op == OP_COS, PFAFF__ONE};
    angle = pfaff__add_sums(g, angle, 1, (pfaff__sum){0});
    double sign = turn_positive(g, angle);
    pfaff__term term = pfaff__term_of_atom(g, pfaff__intern(g, op, pfaff__keep_sum(g, angle), 0, 0));
    term.number = op == OP_SIN ? sign : 1;
    return term;
}

static pfaff__term *find_term(pfaff__sum sum, pfaff__node product)
{
    size_t low = 0, high = sum.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(sum.at[middle].product <= product ? &low : &high) = middle;
    }
    return sum.at[low].product == product && sum.at[low].number != 0 ? sum.at + low : NULL;
}

static pfaff__node counterpart(pfaff__graph *g, pfaff__cell cell)
{
    return pfaff__intern(g, cell.op == OP_SIN ? OP_COS : OP_SIN, cell.a, 0, 0);
}

/* cos a cos b -+ sin a sin b = cos(a +- b), and sin a cos b +- cos a sin b = sin(a +- b). */
static bool add_angles(pfaff__graph *g, pfaff__sum sum, pfaff__term *term, const pfaff__node atoms[2],
                       pfaff__sum *made)
{
    pfaff__cell a = pfaff__cell_of(g, atoms[0]), b = pfaff__cell_of(g, atoms[1]);
    if ((a.op != OP_SIN && a.op != OP_COS) || b.op != OP_COS || a.a == b.a)
        return false;
    pfaff__node rest = pfaff__with_factor(g, pfaff__with_factor(g, term->product, atoms[0], -1), atoms[1], -1);
    pfaff__node other = pfaff__with_factor(g, rest, counterpart(g, a), 1);
    pfaff__term *partner = find_term(sum, pfaff__with_factor(g, other, counterpart(g, b), 1));
    if (!partner || !pfaff__same_number(fabs(term->number), fabs(partner->number)))
        return false;
    double sign = ((partner->number > 0) == (term->number > 0)) == (a.op == OP_SIN) ? 1 : -1;
    pfaff__sum first = pfaff__list_terms(g, a.a);
    pfaff__sum angle = pfaff__add_sums(g, first, sign, pfaff__list_terms(g, b.a));
    made->at[made->count++] =
        pfaff__times(g, (pfaff__term){term->number, rest}, pfaff__sine_or_cosine(g, a.op, angle), 1);
    term->number = partner->number = 0;
    return true;
}

/* sin^2 + cos^2 = 1, and 3 - cos^2 = 2 + sin^2. */
static bool use_pythagoras(pfaff__graph *g, pfaff__sum sum, pfaff__term *term, pfaff__factor factor,
                           pfaff__sum *made)
{
    pfaff__cell cell = pfaff__cell_of(g, factor.atom);
    if (cell.op != OP_COS || factor.power < 2)
        return false;
    pfaff__node rest = pfaff__with_factor(g, term->product, factor.atom, -2);
    pfaff__node with_sine = pfaff__with_factor(g, rest, counterpart(g, cell), 2);
    pfaff__term *plain = find_term(sum, rest), *sine = find_term(sum, with_sine);
    double number = term->number;
    if (sine && pfaff__same_number(number, sine->number)) {
        made->at[made->count++] = (pfaff__term){number, rest};
        term->number = sine->number = 0;
    } else if (plain && (plain->number / number < -1 || pfaff__same_number(-number, plain->number))) {
        made->at[made->count++] = (pfaff__term){-number, with_sine};
        plain->number = pfaff__same_number(-number, plain->number) ? 0 : plain->number + number;
        term->number = 0;
    }
    return term->number == 0;
}

static void pair_term(pfaff__graph *g, pfaff__sum sum, pfaff__term *term, pfaff__sum *made)
{
    pfaff__factors f;
    pfaff__list_factors(g, term->product, &f);
    for (size_t i = 0; i < f.count; i++) {
        if (use_pythagoras(g, sum, term, f.at[i], made))
            return;
        for (size_t j = 0; j < f.count && f.at[i].power > 0; j++) {
            if (f.at[j].power > 0 &&
                add_angles(g, sum, term, (pfaff__node[]){f.at[i].atom, f.at[j].atom}, made))
                return;
        }
    }
}

/* Returns a copy. */
static pfaff__sum pair_terms(pfaff__graph *g, pfaff__sum sum)
{
    sum = pfaff__add_sums(g, sum, 1, (pfaff__sum){0});
    for (int round = 0; round < 4 && sum.count > 1; round++) {
        pfaff__sum made = pfaff__new_sum(g, sum.count);
        for (size_t i = 0; i < sum.count; i++) {
            if (sum.at[i].number != 0)
                pair_term(g, sum, sum.at + i, &made);
        }
        if (made.count == 0)
            break;
        sum = pfaff__add_sums(g, sum, 1, made);
    }
    return sum;
}

static pfaff__term common_factor(pfaff__graph *g, pfaff__sum sum)
{
    pfaff__factors common, f;
    double number = fabs(sum.at[0].number);
    pfaff__list_factors(g, sum.at[0].product, &common);
    for (size_t i = 0; i < sum.count; i++) {
        number = pfaff__same_number(number, fabs(sum.at[i].number)) ? number : 1;
        pfaff__list_factors(g, sum.at[i].product, &f);
        for (pfaff__factor *c = common.at; c < common.at + common.count; c++) {
            int power = 0;
            for (size_t k = 0; k < f.count; k++)
                power = f.at[k].atom == c->atom ? f.at[k].power : power;
            c->power = power * c->power <= 0 ? 0 : abs(power) < abs(c->power) ? power : c->power;
        }
    }
    return (pfaff__term){number, pfaff__product_of(g, &common)};
}

/* Spoils the sum, which has several terms. */
static pfaff__term factor_out(pfaff__graph *g, pfaff__sum sum)
{
    pfaff__term common = common_factor(g, sum);
    for (size_t i = 0; i < sum.count; i++)
        sum.at[i] = pfaff__times(g, sum.at[i], common, -1);
    common.number *= turn_positive(g, sum);
    common.product = pfaff__with_factor(g, common.product, pfaff__keep_sum(g, sum), 1);
    return common;
}

/* Makes one term of those that agree in their factors of the kinds in `uses`. */
static void gather(pfaff__graph *g, pfaff__sum *sum, unsigned uses)
{
    size_t count = sum->count;
    keyed *list = pfaff__take_raw(g->heap, count, sizeof *list);
    for (size_t i = 0; i < count; i++) {
        pfaff__factors f;
        pfaff__list_factors(g, sum->at[i].product, &f);
        for (size_t k = 0; k < f.count; k++)
            f.at[k].power = pfaff__uses(g, f.at[k].atom) & uses ? f.at[k].power : 0;
        list[i] = (keyed){pfaff__product_of(g, &f), sum->at[i]};
    }
    pfaff__sort(g->heap, list, count, sizeof *list, by_key);
    sum->count = 0;
    for (size_t i = 0; i < count;) {
        uint64_t key = list[i].key;
        pfaff__sum alike = {sum->at + sum->count, 0};
        for (; i < count && list[i].key == key; i++)
            alike.at[alike.count++] = list[i].term;
        bool pays = alike.count > 1 && (key != PFAFF__ONE ||
                                        (uses == USES_MOTION && common_factor(g, alike).product != PFAFF__ONE));
        if (pays)
            alike.at[0] = factor_out(g, alike);
        sum->count += pays ? 1 : alike.count;
    }
    pfaff__give_back(g->heap, list);
}

pfaff__sum pfaff__collect(pfaff__graph *g, pfaff__sum sum)
{
    if (sum.count < 2)
        return sum;
    sum = pair_terms(g, sum);
    gather(g, &sum, USES_MOTION);
    gather(g, &sum, USES(VAR_VELOCITY));
    arrange(g, sum);
    return sum;
}

pfaff__term pfaff__bracket(pfaff__graph *g, pfaff__sum sum)
{
    sum = pfaff__collect(g, sum);
    return sum.count > 1 ? factor_out(g, sum) : sum.count ? sum.at[0] : (pfaff__term){0, PFAFF__ONE};
}
