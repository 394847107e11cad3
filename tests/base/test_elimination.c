/* Sparse elimination, on seeded random patterns: each solution must give its right-hand side back. */
#include "base/number.h"
#include "base/sparse.h"
#include "support.h"
#include <complex.h>

enum { LARGEST = 160, BYTES = 1 << 23 };

typedef struct {
    pfaff__sketch sketch;
    pfaff__plan plan;
    double most_work;
    bool is_made;
    double complex matrix[LARGEST][LARGEST];
} problem;

static void make_plan(pfaff__heap *heap, void *argument)
{
    problem *p = argument;
    p->is_made = pfaff__make_plan(heap, &p->plan, &p->sketch, p->most_work);
}

static void tie(problem *p, size_t i, size_t j)
{
    p->sketch.pairs.at[p->sketch.pairs.count++] = (pfaff__tie){(uint32_t)i, (uint32_t)j};
}

/* Masses that dominate their couplings, and rows that each have a coordinate of their own. One may be a hub. */
static void draw(problem *p, uint64_t *seed, bool is_symmetric)
{
    size_t n = 1 + pick(seed, 100), size = n + pick(seed, (unsigned)n * 6 / 10 + 1), reach = pick(seed, 4);
    p->sketch = (pfaff__sketch){size, n, {p->sketch.pairs.at, 0, 0}};
    memset(p->matrix, 0, sizeof p->matrix);
    for (size_t i = 0; i < size; i++) {
        for (size_t k = 0; k < reach; k++)
            tie(p, i, k == 2 ? 0 : pick(seed, (unsigned)n));
        tie(p, i, i < n ? i : i - n);
    }
    for (const pfaff__tie *t = p->sketch.pairs.at; t < p->sketch.pairs.at + p->sketch.pairs.count; t++) {
        double size_of = t->row == t->column ? 50 : t->row == t->column + n ? 20 : uniform(seed, -1, 1);
        p->matrix[t->row][t->column] += size_of;
        p->matrix[t->column][t->row] += size_of + (is_symmetric ? 0 : uniform(seed, -1, 1) * I);
    }
}

static void expect_solution(const problem *p, const double complex *b, const double complex *x)
{
    for (size_t i = 0; i < p->plan.size; i++) {
        double complex sum = 0;
        for (size_t j = 0; j < p->plan.size; j++)
            sum += p->matrix[i][j] * x[p->plan.position[j]];
        assert_near(cabs(sum - b[p->plan.position[i]]), 0, 1e-12);
    }
}

static void solve_symmetric(const problem *p, const pfaff__mirrored *entries, double complex *x, bool locally)
{
    static double values[LARGEST * LARGEST];
    double pivots[LARGEST], floors[LARGEST], real[LARGEST];
    pfaff__ldl ldl = {values, pivots};
    for (size_t at = 0; at < p->plan.entries; at++)
        values[at] = creal(entries[at].lower);
    for (size_t i = 0; i < p->plan.size; i++)
        floors[p->plan.position[i]] = i < p->sketch.leaders ? 1e-3 : -1e-3;
    pfaff__ldl_decompose(&p->plan, &ldl, floors, real);
    for (size_t i = 0; i < p->plan.size; i++)
        real[i] = creal(x[i]);
    if (locally)
        assert_true(pfaff__ldl_solve_locally(&p->plan, &ldl, real, 1e-18, (bool[LARGEST]){0}));
    else
        pfaff__ldl_solve(&p->plan, &ldl, real);
    for (size_t i = 0; i < p->plan.size; i++)
        x[i] = real[i];
}

static void solve_one(problem *p, uint64_t *seed, int way)
{
    static pfaff__mirrored entries[LARGEST * LARGEST];
    double complex b[LARGEST] = {0}, x[LARGEST];
    memset(entries, 0, p->plan.entries * sizeof *entries);
    for (const pfaff__tie *t = p->sketch.pairs.at; t < p->sketch.pairs.at + p->sketch.pairs.count; t++) {
        bool is_lower = p->plan.position[t->row] >= p->plan.position[t->column];
        size_t i = is_lower ? t->row : t->column, j = is_lower ? t->column : t->row;
        entries[pfaff__entry_of(&p->plan, i, j)] = (pfaff__mirrored){p->matrix[i][j], p->matrix[j][i]};
        assert_true(t->row < p->sketch.leaders || is_lower);
    }
    for (size_t k = 0; k < (way == 1 ? 1 : p->plan.size); k++)
        b[pick(seed, (unsigned)p->plan.size)] = uniform(seed, 1, 2);
    memcpy(x, b, sizeof b);
    if (way < 2) {
        solve_symmetric(p, entries, x, way == 1);
    } else {
        assert_true(pfaff__lu_decompose(&p->plan, entries));
        pfaff__lu_solve(&p->plan, entries, x);
    }
    expect_solution(p, b, x);
}

static char block[BYTES] __attribute__((aligned(16)));
static pfaff__tie ties[200000];
static problem shared = {.sketch.pairs.at = ties};

static void random_matrices_are_solved(void **state)
{
    uint64_t seed = 11;
    shared.most_work = 1e9;
    for (int k = 0; k < 300; k++) {
        draw(&shared, &seed, k % 3 < 2);
        assert_true(pfaff__work_within(block, BYTES, make_plan, &shared) > 0 && shared.is_made);
        solve_one(&shared, &seed, k % 3);
    }
}

static void a_tree_has_no_fill_and_a_hub_adds_little(void **state)
{
    uint64_t seed = 2;
    shared.sketch = (pfaff__sketch){5000, 5000, {ties, 0, 0}};
    shared.most_work = 1e9;
    for (unsigned i = 1; i < 5000; i++)
        tie(&shared, i, pick(&seed, i));
    assert_true(pfaff__work_within(block, BYTES, make_plan, &shared) > 0 && shared.is_made);
    assert_int_equal(shared.plan.entries, 2 * 5000 - 1);
    for (unsigned i = 1; i < 5000; i++)
        tie(&shared, i, 0);
    assert_true(pfaff__work_within(block, BYTES, make_plan, &shared) > 0 && shared.is_made);
    assert_true(shared.plan.entries < 15000);
}

/* By rows, a grid of side s has s^3 entries; George's nested dissection has 31/4 s^2 log2(s). */
static void a_grid_has_little_fill_and_a_plan_keeps_to_its_bounds(void **state)
{
    const size_t side = 64;
    shared.sketch = (pfaff__sketch){side * side, side * side, {ties, 0, 0}};
    shared.most_work = 1e9;
    for (size_t i = 0; i < side * side; i++) {
        tie(&shared, i, i % side ? i - 1 : i);
        tie(&shared, i, i >= side ? i - side : i);
    }
    size_t bytes = pfaff__work_within(block, BYTES, make_plan, &shared);
    assert_true(bytes > 0 && shared.is_made);
    assert_true(shared.plan.entries < 4 * side * side * 6);
    assert_int_equal(pfaff__work_within(block, bytes, make_plan, &shared), bytes);
    shared.most_work = shared.plan.work;
    assert_int_equal(pfaff__work_within(block, bytes - 64, make_plan, &shared), 0);
    shared.most_work /= 2;
    assert_true(pfaff__work_within(block, BYTES, make_plan, &shared) > 0 && !shared.is_made);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_matrices_are_solved),
        cmocka_unit_test(a_tree_has_no_fill_and_a_hub_adds_little),
        cmocka_unit_test(a_grid_has_little_fill_and_a_plan_keeps_to_its_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
