/* Rounding of 1e-16 splits a double eigenvalue by 1e-8, and half of that would read as instability. So zeros
 * are counted by ranks, which it does not disturb (Kublanovskaya's staircase), and other eigenvalues that
 * cannot be told apart are replaced by their mean. */
#include "analysis/spectrum.h"
#include <float.h>
#include <string.h>

static void prepare_programs(pfaff__point *p)
{
    for (unsigned program = PROGRAM_START; program < PROGRAMS; program++)
        pfaff__tape_prepare(&p->s->tape[program], p->e->setting, p->e->work[program]);
}

/* How much each entry changes with the last digits of the parameters and of the state. Forces that balance on
 * paper leave noise that nothing else would show. */
static pfaff__matrix measure_doubt(pfaff__point *p, pfaff__matrix a)
{
    size_t ny = p->s->ny, count = p->s->parameters.count, square = a.rows * a.rows;
    double *parameters = pfaff__setting(p->e, VAR_PARAMETER), *kept = pfaff__clone(p->heap, parameters, count),
           *y = pfaff__clone(p->heap, p->y, ny);
    pfaff__matrix doubt = pfaff__matrix_new(p->heap, a.rows, a.rows);
    uint64_t seed = 1;
    for (int trial = 0; trial < 3; trial++) {
        for (size_t i = 0; i < count; i++)
            parameters[i] = kept[i] * (1 + 8 * DBL_EPSILON * pfaff__scatter(&seed));
        for (size_t i = 0; i < ny; i++)
            p->y[i] = y[i] * (1 + 8 * DBL_EPSILON * pfaff__scatter(&seed));
        prepare_programs(p);
        if (!pfaff__point_linearize(p))
            continue;
        pfaff__matrix other = pfaff__reduce(p);
        for (size_t i = 0; i < square; i++)
            doubt.at[i] = pfaff__larger(4 * fabs(other.at[i] - a.at[i]), doubt.at[i]);
        pfaff__give_back(p->heap, other.at);
    }
    memcpy(parameters, kept, count * sizeof *kept);
    memcpy(p->y, y, ny * sizeof *y);
    prepare_programs(p);
    if (!pfaff__point_linearize(p))
        pfaff__point_fail(p);
    return doubt;
}

/* The axes on which `w` is zero, if any, come last; they are exact, and have the names of coordinates. */
static size_t sort_out_idle(pfaff__heap *heap, pfaff__matrix w, double least, pfaff__matrix *axes)
{
    size_t d = w.rows, rank = 0;
    for (size_t j = 0; j < d; j++)
        rank += pfaff__largest(pfaff__column(w, j), d) > least;
    *axes = pfaff__matrix_new(heap, d, d);
    for (size_t j = 0, busy = 0, idle = rank; j < d; j++)
        pfaff__column(*axes, pfaff__largest(pfaff__column(w, j), d) > least ? busy++ : idle++)[j] = 1;
    return rank;
}

/* Orthonormal axes in which a matrix is block triangular. */
typedef struct {
    pfaff__matrix neutral; /* the directions that some power of it takes to zero ... */
    size_t power;
    pfaff__matrix others, block; /* the other axes, and the matrix on them */
    double dropped;              /* the most that was taken for zero */
} staircase;

static staircase find_neutral(pfaff__heap *heap, pfaff__matrix a, double least)
{
    size_t d = a.rows;
    staircase x = {pfaff__matrix_new(heap, d, d),
                   0,
                   pfaff__matrix_identity(heap, d),
                   {d, d, pfaff__clone(heap, a.at, d * d)},
                   0};
    double most = 64 * least;
    for (x.neutral.columns = 0;; x.power++) {
        pfaff__matrix w = x.block, axes;
        size_t rank = sort_out_idle(heap, w, least, &axes);
        if (rank == w.rows) {
            pfaff__give_back(heap, axes.at);
            rank = pfaff__matrix_rank(heap, w, least, &axes);
            least = fmin(4 * least, most); /* each turn of the axes adds errors of its own */
        }
        if (rank == w.rows)
            return x;
        pfaff__matrix turned = pfaff__matrix_times(heap, x.others, false, axes),
                      half = pfaff__matrix_times(heap, w, false, axes);
        memcpy(pfaff__column(x.neutral, x.neutral.columns), pfaff__column(turned, rank),
               d * (w.rows - rank) * sizeof *a.at);
        x.neutral.columns += w.rows - rank;
        x.dropped = fmax(pfaff__length(pfaff__column(half, rank), w.rows * (w.rows - rank)), x.dropped);
        turned.columns = axes.columns = half.columns = rank;
        double *used[] = {w.at, x.others.at, half.at, axes.at};
        x.block = pfaff__matrix_times(heap, axes, true, half);
        x.others = turned;
        for (size_t i = 0; i < sizeof used / sizeof *used; i++)
            pfaff__give_back(heap, used[i]);
    }
}

/* Gives eigenvectors of the block their neutral parts N N^T a v / eigenvalue, which settle in `power` rounds.
 */
static pfaff__matrix complete_shapes(pfaff__heap *heap, const staircase *x, pfaff__matrix a,
                                     const pfaff__eigensystem *found)
{
    size_t d = a.rows, count = found->right.columns;
    pfaff__matrix shapes = {d, count, pfaff__clone(heap, found->right.at, d * count)};
    for (size_t round = 0; round < x->power; round++) {
        pfaff__matrix rates = pfaff__matrix_times(heap, a, false, shapes),
                      shares = pfaff__matrix_times(heap, x->neutral, true, rates),
                      drift = pfaff__matrix_times(heap, x->neutral, false, shares);
        for (size_t j = 0; j < count; j++) {
            double re = found->re[j], im = found->im[j], size = fmax(hypot(re, im), DBL_MIN);
            const double *own = pfaff__column(drift, j), *mate = im > 0 ? own + d : im < 0 ? own - d : own;
            for (size_t i = 0; i < d; i++)
                shapes.at[i + j * d] =
                    found->right.at[i + j * d] + (re / size * own[i] + im / size * mate[i]) / size;
        }
        pfaff__give_back(heap, rates.at);
        pfaff__give_back(heap, shares.at);
        pfaff__give_back(heap, drift.at);
    }
    return shapes;
}

/* To first order: |left| doubt |right| / |left . right|. */
static double error_of(const pfaff__eigensystem *found, size_t first, bool is_complex, pfaff__matrix doubt,
                       double dropped, double *work)
{
    size_t d = doubt.rows;
    const double *left = pfaff__column(found->left, first), *right = pfaff__column(found->right, first);
    double *sizes = work, *response = memset(work + d, 0, d * sizeof *work), re = 0, im = 0, sum = 4 * dropped;
    for (size_t i = 0; i < d; i++) {
        double left_im = is_complex ? left[d + i] : 0, right_im = is_complex ? right[d + i] : 0;
        sizes[i] = hypot(right[i], right_im);
        re += left[i] * right[i] + left_im * right_im;
        im += left[i] * right_im - left_im * right[i];
    }
    pfaff__matrix_apply(doubt, sizes, response);
    for (size_t i = 0; i < d; i++)
        sum += hypot(left[i], is_complex ? left[d + i] : 0) * response[i];
    return found->error[first] + sum / pfaff__larger(hypot(re, im), DBL_EPSILON);
}

static bool comes_before(const pfaff__mode *a, const pfaff__mode *b)
{
    double size_a = hypot(a->re, a->im), size_b = hypot(b->re, b->im);
    return size_a != size_b ? size_a < size_b : a->re > b->re;
}

/* By insertion, which keeps each conjugate behind its mate. */
static void sort_modes(pfaff__mode *modes, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        pfaff__mode moved = modes[i];
        size_t j = i;
        for (; j > 0 && comes_before(&moved, &modes[j - 1]); j--)
            modes[j] = modes[j - 1];
        modes[j] = moved;
    }
}

static void merge_clusters(pfaff__heap *heap, pfaff__mode *modes, size_t count)
{
    const pfaff__mode *split =
        memcpy(pfaff__take_raw(heap, count, sizeof *modes), modes, count * sizeof *modes);
    for (size_t i = 0; i < count; i++) {
        double re = 0, im = 0, members = 0;
        for (size_t j = 0; j < count; j++) {
            if (hypot(split[i].re - split[j].re, split[i].im - split[j].im) >
                4 * fmin(split[i].error, split[j].error))
                continue;
            re += split[j].re;
            im += split[j].im;
            members++;
        }
        modes[i].re = fabs(re) > members * modes[i].error ? re / members : 0;
        modes[i].im = fabs(im) > members * modes[i].error ? im / members : 0;
        if (i > 0 && modes[i].sign < 0 && modes[i - 1].sign > 0) {
            modes[i].re = modes[i - 1].re;
            modes[i].im = 0 - modes[i - 1].im;
        }
    }
}

/* The misfit forgives what rounding could have caused, yet that too gives a neutral direction some stiffness.
 */
static double forgiven_misfit(pfaff__point *p)
{
    size_t ny = p->s->ny;
    pfaff__point_sizes(p, p->direction);
    pfaff__frame_rate(p, &p->frame, p->spare);
    for (size_t i = 0; i < ny; i++)
        p->spare[i] -= p->rate[i];
    double excess = pfaff__point_norm(p, p->spare, 0, ny) / p->frequency;
    return excess > 0 ? fmin(excess / pfaff__point_norm(p, p->direction, 0, ny), 100 * p->precision) : 0;
}

pfaff__spectrum pfaff__find_spectrum(pfaff__point *p)
{
    double share = p->precision + 10 * fmax(p->misfit, forgiven_misfit(p));
    pfaff__matrix a = pfaff__reduce(p), doubt = measure_doubt(p, a);
    size_t d = a.rows;
    double norm = pfaff__largest(a.at, d * d), noise = 0;
    /* The frame's own rates are only as good as the symmetries that they come from. */
    double floor = pfaff__largest(p->frame.turn.at, p->s->n * p->s->n) > 0
                       ? (100 * p->precision + p->misfit) * p->frequency
                       : 0;
    for (size_t i = 0; i < d * d; i++) {
        a.at[i] = fabs(a.at[i]) > doubt.at[i] + 0.1 * p->precision * p->frequency + 0.01 * floor ? a.at[i] : 0;
        noise = a.at[i] != 0 ? pfaff__larger(doubt.at[i], noise) : noise;
        doubt.at[i] += share * fabs(a.at[i]) + floor;
    }
    double least = noise + floor + p->precision * norm + share * p->frequency;
    staircase x = find_neutral(p->heap, a, least);

    /* Without the zeros, a small eigenvalue keeps its digits: a bicycle's capsize would drown in its heading.
     */
    pfaff__eigensystem found = pfaff__matrix_eigen(p->heap, x.block, true);
    found.left = pfaff__matrix_times(p->heap, x.others, false, found.left);
    found.right = pfaff__matrix_times(p->heap, x.others, false, found.right);
    pfaff__matrix shapes = complete_shapes(p->heap, &x, a, &found);
    pfaff__mode *modes = PFAFF__NEW(p->heap, pfaff__mode, d + 1);
    double *work = pfaff__zeros(p->heap, 2 * d),
           widest = 4 * sqrt((noise + floor + share * norm) * p->frequency);
    size_t zeros = x.neutral.columns;
    for (size_t i = 0; i < zeros; i++)
        modes[i].parts[0] = pfaff__column(x.neutral, i);
    for (size_t i = 0; zeros + i < d; i++) {
        size_t first = found.im[i] < 0 ? i - 1 : i;
        bool is_complex = found.im[i] != 0;
        /* First order fails for a double or a triple eigenvalue, which splits by a root of the rounding. */
        double most = fmax(widest, cbrt(p->precision) * hypot(found.re[i], found.im[i]));
        modes[zeros + i] =
            (pfaff__mode){found.re[i],
                          found.im[i],
                          fmin(error_of(&found, first, is_complex, doubt, x.dropped, work), most),
                          {pfaff__column(shapes, first), is_complex ? pfaff__column(shapes, first + 1) : NULL},
                          is_complex ? copysign(1, found.im[i]) : 0};
    }
    merge_clusters(p->heap, modes + zeros, d - zeros);
    sort_modes(modes, d);
    return (pfaff__spectrum){a, modes, sqrt(least * p->frequency)};
}

pfaff_stability pfaff__stability_of(const pfaff__spectrum *spectrum)
{
    pfaff_stability least = PFAFF_STABILITY_DAMPED;
    for (size_t i = 0; i < spectrum->a.rows; i++) {
        const pfaff__mode *mode = &spectrum->modes[i];
        pfaff_stability own = mode->re > 0    ? PFAFF_STABILITY_UNSTABLE
                              : mode->re < 0  ? PFAFF_STABILITY_DAMPED
                              : mode->im != 0 ? PFAFF_STABILITY_UNDAMPED
                                              : PFAFF_STABILITY_NEUTRAL;
        least = own < least ? own : least;
    }
    return least;
}
