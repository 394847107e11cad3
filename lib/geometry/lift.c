#include "geometry/lift.h"
#include "base/dense.h"
#include <cblas.h>
#include <string.h>

pfaff__lift pfaff__lift_new(pfaff__space *space, size_t rows, size_t shapes)
{
    size_t n = space->s->n, side = 2 * n + shapes;
    pfaff__heap *heap = space->heap;
    return (pfaff__lift){.n = n,
                         .rows = rows,
                         .shapes = shapes,
                         .rank = n,
                         .unit = space->geometry->unit,
                         .order = PFAFF__NEW(heap, size_t, rows + shapes),
                         .weight = pfaff__zeros(heap, rows + shapes),
                         .basis = pfaff__zeros(heap, rows * n),
                         .factors = pfaff__zeros(heap, side * side),
                         .right = pfaff__zeros(heap, side),
                         .pivots = PFAFF__NEW(heap, int, side)};
}

/* Gram and Schmidt's process, with the longest remainder first. */
size_t pfaff__lift_choose(pfaff__lift *l, const double *entries)
{
    size_t n = l->n;
    const double *rows = entries + n * n;
    for (size_t k = 0; k < l->rows + l->shapes; k++) {
        double square = 0;
        for (size_t j = 0; j < n; j++)
            square += rows[k * n + j] * l->unit[j] * (rows[k * n + j] * l->unit[j]);
        l->weight[k] = square > 0 ? 1 / sqrt(square) : 0;
        l->order[k] = k;
        for (size_t j = 0; j < n && k < l->rows; j++)
            l->basis[k * n + j] = rows[k * n + j] * l->unit[j] * l->weight[k];
    }
    for (l->chosen = 0; l->chosen < l->rows && l->chosen < l->rank; l->chosen++) {
        size_t best = l->chosen;
        double longest = 0;
        for (size_t i = l->chosen; i < l->rows; i++) {
            double square = pfaff__inner(l->basis + l->order[i] * n, l->basis + l->order[i] * n, n);
            best = square > longest ? i : best;
            longest = pfaff__larger(square, longest);
        }
        if (!(longest > 1e-18))
            break;
        size_t k = l->order[best];
        l->order[best] = l->order[l->chosen];
        l->order[l->chosen] = k;
        for (size_t i = l->chosen + 1; i < l->rows; i++) {
            double *other = l->basis + l->order[i] * n,
                   share = pfaff__inner(other, l->basis + k * n, n) / longest;
            for (size_t j = 0; j < n; j++)
                other[j] -= share * l->basis[k * n + j];
        }
    }
    return l->chosen;
}

static size_t row_at(const pfaff__lift *l, size_t i)
{
    return i < l->chosen ? l->order[i] : l->rows + i - l->chosen;
}

bool pfaff__lift_factorize(pfaff__lift *l, const double *entries)
{
    size_t n = l->n;
    if (!pfaff__finite(entries, (n + l->rows + l->shapes) * n))
        return false;
    size_t side = n + pfaff__lift_choose(l, entries) + l->shapes;
    double *matrix = memset(l->factors, 0, side * side * sizeof *matrix), heaviest = 0, least = INFINITY;
    for (size_t j = 0; j < n; j++)
        heaviest = pfaff__larger(fabs(entries[j * n + j]) * l->unit[j] * l->unit[j], heaviest);
    l->mass_weight = heaviest > 0 ? 1 / heaviest : 1;
    for (size_t j = 0; j < n; j++) {
        for (size_t i = 0; i < n; i++)
            matrix[j * side + i] = entries[i * n + j] * l->unit[i] * l->unit[j] * l->mass_weight;
        for (size_t i = n; i < side; i++) {
            size_t k = row_at(l, i - n);
            matrix[j * side + i] = matrix[i * side + j] = entries[(n + k) * n + j] * l->unit[j] * l->weight[k];
        }
    }
    if (!pfaff__factor_dense(matrix, side, l->pivots))
        return false;
    for (size_t i = 0; i < side; i++)
        least = pfaff__smaller(fabs(matrix[i * side + i]), least);
    return least > 1e-13;
}

void pfaff__lift_solve(const pfaff__lift *l, double *x)
{
    size_t n = l->n, side = n + l->chosen + l->shapes;
    double *b = l->right;
    for (size_t i = 0; i < side; i++)
        b[i] =
            i < n ? x[i] * l->unit[i] * l->mass_weight : x[n + row_at(l, i - n)] * l->weight[row_at(l, i - n)];
    for (size_t i = 0; i < side; i++) {
        double other = b[l->pivots[i] - 1];
        b[l->pivots[i] - 1] = b[i];
        b[i] = other;
    }
    if (side > 0 && pfaff__finite(b, side))
        cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasUnit, (int)side, l->factors, (int)side, b, 1);
    if (side > 0 && pfaff__finite(b, side))
        cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, (int)side, l->factors, (int)side, b,
                    1);
    memset(x + n, 0, (l->rows + l->shapes) * sizeof *x);
    for (size_t i = 0; i < n; i++)
        x[i] = b[i] * l->unit[i];
    for (size_t i = n; i < side; i++)
        x[n + row_at(l, i - n)] = b[i] * l->weight[row_at(l, i - n)] / l->mass_weight;
}
