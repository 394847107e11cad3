/* The same pass over the equations gives the pattern, and later the numbers. */
#include "solve/pencil.h"
#include "solve/sparse.h"
#include <string.h>

enum { BY_POSITION, BY_VELOCITY, BY_ACCELERATION, PARTS };

typedef struct {
    const pfaff__pencil *pencil;
    const pfaff_system *s;
    pfaff__solver *solver; /* NULL for the pattern */
    pfaff__heap *scratch;
    pfaff__sketch sketch;
    pfaff__backward *backward;
    double budget; /* of instructions to visit */
    bool lends;    /* the row at hand */
} pass;

static bool is_active(const pass *p, size_t row)
{
    return !p->solver || pfaff__is_kept(&p->s->saddle.plan, &p->solver->sparse.saddle, p->s->n + row);
}

static void add_entry(pass *p, size_t equation, size_t unknown, size_t part, double value)
{
    const pfaff__plan *plan = &p->pencil->plan;
    if (!p->solver && equation != unknown)
        PFAFF__PUSH(p->scratch, p->sketch.pairs, (pfaff__tie){(uint32_t)equation, (uint32_t)unknown});
    if (p->solver)
        p->pencil->by[part][pfaff__entry_of(plan, equation, unknown)]
                     [plan->position[equation] < plan->position[unknown]] += value;
}

/* A row that lends mass adds its equation to those of its coordinates. */
static void add_term(pass *p, size_t equation, size_t unknown, size_t part, double value)
{
    const pfaff__pattern *pattern = &p->s->jacobian;
    add_entry(p, equation, unknown, part, value);
    if (!p->lends)
        return;
    double unit = p->solver ? p->solver->sparse.unit[equation] : 0;
    for (size_t at = pattern->first.at[equation - p->s->n]; at < pattern->first.at[equation - p->s->n + 1];
         at++)
        add_entry(p, pattern->column.at[at], unknown, part,
                  p->solver ? unit * p->solver->e->jacobian[at] * unit * value : 0);
}

static void add_variable(pass *p, size_t equation, pfaff__cell cell, double value)
{
    size_t n = p->s->n, solution = p->s->layout.offset[VAR_ACCELERATION], i = cell.b;
    if (cell.a == PFAFF__IN_Y)
        add_term(p, equation,
                 i < n       ? i
                 : i < 2 * n ? i - n
                             : i - n + p->s->m,
                 i < n ? BY_POSITION : BY_VELOCITY, value);
    else if (i >= solution && (i < solution + n || is_active(p, i - solution - n)))
        add_term(p, equation, i - solution, i < solution + n ? BY_ACCELERATION : BY_VELOCITY, value);
}

/* Adds a result's gradient, times a weight, to an equation. */
static void add_gradient(pass *p, size_t equation, size_t output, double weight)
{
    pfaff__backward *b = p->backward;
    size_t count = (p->solver ? weight != 0 : p->budget > 0) ? pfaff__backward_from(b, output, weight) : 0;
    p->budget -= (double)count;
    for (size_t k = 0; k < count; k++) {
        if (b->tape->code[b->order[k]].op == OP_VARIABLE)
            add_variable(p, equation, b->tape->code[b->order[k]], b->adjoint[b->order[k]]);
    }
}

static void take_tape(const pass *p, pfaff__program program, const double *y)
{
    pfaff__backward_begin(p->backward, p->s, program, p->solver ? p->solver->e : NULL, y);
}

static double setting_of(const pass *p, pfaff__kind kind, size_t index)
{
    return p->solver ? pfaff__setting(p->solver->e, kind)[index] : 0;
}

static void add_inertia(pass *p)
{
    const pfaff__pattern *pattern = &p->s->mass;
    for (size_t i = 0; i < p->s->n; i++) {
        add_gradient(p, i, pattern->column.count + i, -1);
        for (size_t at = pattern->first.at[i]; at < pattern->first.at[i + 1]; at++) {
            const size_t ends[2] = {i, pattern->column.at[at]};
            for (size_t k = 0; k < (ends[0] == ends[1] ? 1U : 2U); k++) {
                add_entry(p, ends[k], ends[1 - k], BY_ACCELERATION, p->solver ? p->solver->e->mass[at] : 0);
                add_gradient(p, ends[k], at, setting_of(p, VAR_ACCELERATION, ends[1 - k]));
            }
        }
    }
}

static void add_row(pass *p, size_t k, bool lends)
{
    const pfaff__pattern *pattern = &p->s->jacobian;
    size_t own = p->s->n + k, bias = pattern->column.count + k;
    for (size_t at = pattern->first.at[k]; at < pattern->first.at[k + 1]; at++)
        add_gradient(p, pattern->column.at[at], at, -setting_of(p, VAR_MULTIPLIER, k));
    if (!is_active(p, k)) {
        add_entry(p, own, own, BY_VELOCITY, 1);
        return;
    }
    p->lends = lends;
    for (size_t at = pattern->first.at[k]; at < pattern->first.at[k + 1]; at++) {
        double entry = p->solver ? p->solver->e->jacobian[at] : 0;
        add_entry(p, pattern->column.at[at], own, BY_VELOCITY, -entry);
        add_term(p, own, pattern->column.at[at], BY_ACCELERATION, entry);
        add_gradient(p, own, at, setting_of(p, VAR_ACCELERATION, pattern->column.at[at]));
    }
    add_gradient(p, own, bias, 1);
    add_gradient(p, own, bias + p->s->m, setting_of(p, VAR_CONTROL, CONTROL_STIFFNESS));
    add_gradient(p, own, bias + 2 * p->s->m, setting_of(p, VAR_CONTROL, CONTROL_DAMPING));
    p->lends = false;
}

static void add_equations(pass *p, const double *y)
{
    const pfaff_system *s = p->s;
    take_tape(p, PROGRAM_INERTIA, y);
    add_inertia(p);
    take_tape(p, PROGRAM_ROWS, y);
    for (size_t k = 0, lender = 0; k < s->m; k++) {
        bool lends = lender < s->saddle.lenders.count && s->saddle.lenders.at[lender] == k;
        add_row(p, k, lends);
        lender += lends;
    }
    take_tape(p, PROGRAM_RATES, y);
    for (size_t i = 0; i < s->states.count; i++)
        add_gradient(p, s->n + s->m + i, i, 1);
}

bool pfaff__plan_pencil(pfaff__heap *heap, pfaff__pencil *pencil, pfaff__solver *solver)
{
    const pfaff_system *s = solver->e->system;
    size_t size = s->n + s->m + s->states.count;
    pass p = {.pencil = pencil,
              .s = s,
              .scratch = &heap->job->scratch,
              .sketch = {.size = size, .leaders = s->n},
              .backward = &solver->sparse.backward,
              .budget = 5e7};
    for (unsigned program = PROGRAM_INERTIA; program <= PROGRAM_RATES; program++)
        p.budget += 100 * (double)s->tape[program].length;
    add_equations(&p, NULL);
    if (p.budget <= 0 || !pfaff__make_plan(heap, &pencil->plan, &p.sketch, 1e10))
        return false;
    for (size_t part = 0; part < PARTS; part++)
        pencil->by[part] = pfaff__take_raw(heap, pencil->plan.entries, sizeof *pencil->by[part]);
    for (size_t k = 0; k < PFAFF__SHIFTS; k++)
        pencil->factors[k] = pfaff__take_raw(heap, pencil->plan.entries, sizeof *pencil->factors[k]);
    pencil->right = pfaff__take_raw(heap, 3 * size, sizeof *pencil->right);
    pencil->given[0] = pencil->right + size;
    pencil->given[1] = pencil->right + 2 * size;
    return true;
}

bool pfaff__fill_pencil(const pfaff__pencil *pencil, pfaff__solver *solver, const double *y)
{
    for (size_t part = 0; part < PARTS; part++)
        memset(pencil->by[part], 0, pencil->plan.entries * sizeof *pencil->by[part]);
    add_equations(
        &(pass){
            .pencil = pencil, .s = solver->e->system, .solver = solver, .backward = &solver->sparse.backward},
        y);
    bool is_finite = true;
    for (size_t part = 0; part < PARTS; part++)
        is_finite = is_finite && pfaff__finite((const double *)pencil->by[part], 2 * pencil->plan.entries);
    return is_finite;
}

bool pfaff__factor_pencil(const pfaff__pencil *pencil, const pfaff_system *s, size_t which,
                          double complex shift)
{
    const pfaff__plan *plan = &pencil->plan;
    double(*const *by)[2] = pencil->by;
    pfaff__mirrored *entries = pencil->factors[which];
    double complex lag = 1 / shift;
    for (size_t at = 0; at < plan->entries; at++) {
        entries[at].lower =
            lag * by[BY_POSITION][at][0] + by[BY_VELOCITY][at][0] + shift * by[BY_ACCELERATION][at][0];
        entries[at].upper =
            lag * by[BY_POSITION][at][1] + by[BY_VELOCITY][at][1] + shift * by[BY_ACCELERATION][at][1];
    }
    for (size_t i = s->n + s->m; i < plan->size; i++)
        entries[plan->first[plan->position[i]]].lower -= shift;
    return pfaff__lu_decompose(plan, entries);
}

/* The positions change by lag (b_q + x_v) and the accelerations by shift x_v - b_v. The parts of those that are
 * given go to the right-hand side. */
static void load(const pfaff__pencil *pencil)
{
    const pfaff__plan *plan = &pencil->plan;
    const double complex *moved = pencil->given[0], *pushed = pencil->given[1];
    double(*stiffness)[2] = pencil->by[BY_POSITION], (*mass)[2] = pencil->by[BY_ACCELERATION];
    for (size_t j = 0; j < plan->size; j++) {
        double complex sum = 0, own_move = moved[j], own_push = pushed[j];
        for (size_t at = plan->first[j]; at < plan->first[j + 1]; at++) {
            size_t i = plan->row[at];
            pencil->right[i] += mass[at][0] * own_push - stiffness[at][0] * own_move;
            sum += mass[at][1] * pushed[i] - stiffness[at][1] * moved[i];
        }
        pencil->right[j] += sum;
    }
}

void pfaff__solve_pencil(const pfaff__pencil *pencil, const pfaff_system *s, size_t which, double complex lag,
                         double complex *x)
{
    const uint32_t *position = pencil->plan.position, *of_state = position + s->n + s->m;
    memset(pencil->right, 0, 3 * pencil->plan.size * sizeof *pencil->right);
    for (size_t i = 0; i < s->n; i++) {
        pencil->given[0][position[i]] = lag * x[i];
        pencil->given[1][position[i]] = x[s->n + i];
    }
    for (size_t i = 0; i < s->states.count; i++)
        pencil->right[of_state[i]] = -x[2 * s->n + i];
    load(pencil);
    pfaff__lu_solve(&pencil->plan, pencil->factors[which], pencil->right);
    for (size_t i = 0; i < s->n; i++) {
        x[s->n + i] = pencil->right[position[i]];
        x[i] = lag * (x[i] + x[s->n + i]);
    }
    for (size_t i = 0; i < s->states.count; i++)
        x[2 * s->n + i] = pencil->right[of_state[i]];
}
