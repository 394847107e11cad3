/* One step of Radau IIA. Its Jacobian is exact, and is kept for as long as Newton's method converges fast.
 *
 * The error is that of the polynomial, at the start and within the step, and not that at its end. So rows
 * between the steps and the times of events are as good as the tolerance, and the ends are far better. */
#include "integrate/collocation.h"
#include "integrate/keep.h"
#include "solve/tangent.h"
#include <float.h>
#include <string.h>

enum { NODES = PFAFF__NODES, OLDEST_JACOBIAN = 16 };

/* The stages hold the changes to the nodes, and then the rate at the last one. */
const pfaff__tableau pfaff__radau = {.family = FAMILY_RADAU,
                                     .stages = NODES + 2,
                                     .estimates = 2,
                                     .screens = NODES - 1,
                                     .screen = {1, 2, 3, 4},
                                     .c = {0, PFAFF__RADAU_NODES}};

/* The sparse Jacobian. The rest of the block after it is its memory. */
typedef struct {
    pfaff__pencil pencil;
    bool is_planned, is_filled;
} sparse_jacobian;

typedef struct {
    pfaff_integrator *run;
    pfaff__collocation c;
    pfaff__tangent tangent;
    double *jacobian, *last_changes, *corrections, *allowed, *spare;
    sparse_jacobian *sparse;
} radau;

enum { LARGEST_SWITCH = 600 }; /* of a dense Jacobian: entries of y, and rows */

/* Only the dense Jacobian knows drag, and all of sliding, motors and signals. */
static bool is_sparse(const pfaff_system *s)
{
    bool is_plain = s->frictions.count + s->servos.count + s->signals.count == 0;
    return s->is_sparse && !s->drag && (is_plain || s->ny + s->room > LARGEST_SWITCH);
}

static size_t carve(radau *r, pfaff_integrator *run, char *block)
{
    size_t ny = run->system->ny;
    pfaff__carver carver = {block, 0};
    *r = (radau){.run = run};
    r->last_changes = pfaff__carve_doubles(&carver, NODES * ny);
    r->corrections = pfaff__carve_doubles(&carver, NODES * ny);
    r->allowed = pfaff__carve_doubles(&carver, ny);
    r->spare = pfaff__carve_doubles(&carver, ny);
    if (is_sparse(run->system)) {
        pfaff__collocation_carve_sparse(&r->c, run->system, &carver);
        r->sparse = pfaff__carve(&carver, 1, sizeof *r->sparse);
        return carver.used;
    }
    pfaff__collocation_carve(&r->c, run->system, &carver);
    r->c.jacobian = r->jacobian = pfaff__carve_doubles(&carver, ny * ny);
    pfaff__tangent_carve(&r->tangent, &run->solver, &carver);
    return carver.used;
}

static void plan_pencil(pfaff__heap *heap, void *argument)
{
    radau *r = argument;
    r->sparse->is_planned = pfaff__plan_pencil(heap, &r->sparse->pencil, &r->run->solver);
}

/* The plan is made at the first implicit step, within the block. A copy of the run makes it again, around the
 * numbers that it has taken along. Returns false if the block is too small. */
static bool open_block(radau *r, pfaff_integrator *run)
{
    size_t before = carve(r, run, run->radau.block), taken = 1;
    if (r->sparse && !run->solver.sparse.has_pencil) {
        r->sparse->is_planned = false;
        taken = pfaff__work_within(run->radau.block + before, run->radau.bytes - before, plan_pencil, r);
        run->radau.bytes = r->sparse->is_planned ? before + taken : run->radau.bytes;
        run->solver.sparse.has_pencil = true;
    }
    return taken > 0;
}

static void take_pencil(radau *r)
{
    r->c.pencil = r->sparse && r->sparse->is_filled ? &r->sparse->pencil : NULL;
}

/* A generous guess, since what is not touched costs nothing. It never takes more than its share of the limit.
 */
static size_t room_for_pencil(const pfaff_integrator *run)
{
    const pfaff_system *s = run->system;
    size_t side = s->ny < LARGEST_SWITCH ? s->ny : LARGEST_SWITCH, bytes = 64 * side * side;
    for (unsigned p = PROGRAM_INERTIA; p <= PROGRAM_RATES; p++)
        bytes += 150 * s->tape[p].length;
    bytes += 600 * s->saddle.plan.entries;
    size_t share = (run->host.limit[PFAFF_LIMIT_MEMORY] - run->heap.bytes) / 4;
    return bytes < share ? bytes : share;
}

static void take_block(pfaff_integrator *run, size_t bytes)
{
    char *block = pfaff__take_raw(&run->heap, bytes, 1);
    pfaff__give_back(&run->heap, run->radau.block);
    run->radau.block = block;
    run->radau.bytes = bytes;
    run->solver.sparse.has_pencil = false;
    run->control.newton = (pfaff__newton){0};
}

/* The default method keeps room for implicit steps unless their dense matrices would dwarf all else. */
void pfaff__make_room_for_radau(pfaff_integrator *run)
{
    const pfaff_system *s = run->system;
    radau r;
    bool may_switch = run->method == PFAFF_METHOD_AUTO && (is_sparse(s) || s->ny + s->room <= LARGEST_SWITCH);
    if (!run->radau.block && (may_switch || run->method == PFAFF_METHOD_RADAU))
        take_block(run, carve(&r, run, NULL) + (is_sparse(s) ? room_for_pencil(run) : 0));
    if (run->method != PFAFF_METHOD_RADAU || !is_sparse(s))
        return;
    run->solver.sparse.has_pencil = false;
    while (!open_block(&r, run))
        take_block(run, 2 * run->radau.bytes);
    if (!r.sparse->is_planned)
        pfaff__throw(
            run->heap.job, PFAFF_E_LIMIT,
            "the forces join the %zu coordinates too widely for radau's matrices; choose another method", s->n);
}

/* The algebra of a sparse step, in the time of an operation of generated code. Without a plan it is
 * prohibitive.
 */
static double sparse_algebra(const pfaff_integrator *run)
{
    const pfaff__plan *plan = &run->system->saddle.plan;
    radau r;
    if (run->tableau == &pfaff__radau && run->solver.sparse.has_pencil) {
        carve(&r, (pfaff_integrator *)run, run->radau.block);
        plan = r.sparse->is_planned ? &r.sparse->pencil.plan : NULL;
    }
    return plan ? 20 * plan->work + 400 * (double)plan->entries : 1e15;
}

double pfaff__radau_cost(const pfaff_integrator *run)
{
    const pfaff_system *s = run->system;
    double side = (double)(s->ny - s->n), ny = (double)s->ny;
    double evaluation = (double)(s->tape[PROGRAM_INERTIA].length + s->tape[PROGRAM_ROWS].length) + 10 * ny;
    if (!run->variant)
        evaluation = s->is_sparse ? 2 * evaluation + s->saddle.plan.work + 20 * (double)s->saddle.plan.entries
                                  : 5 * evaluation + 4000;
    double algebra = is_sparse(s) ? sparse_algebra(run) : side * side * (60 + side);
    return 2 + (20000 + 600 * ny + algebra) / (12 * evaluation);
}

/* Near a singular position the stages are projected, so nothing changes across the constraints. */
static pfaff_status differentiate(radau *r)
{
    pfaff_integrator *run = r->run;
    size_t ny = run->system->ny;
    run->equations.setting[0] = run->t;
    double *y = memcpy(r->allowed, run->y, ny * sizeof *y);
    pfaff_status status = pfaff__is_blurred(&run->passage, run->t) ? pfaff__step_aside(run, y) : PFAFF_OK;
    if (status == PFAFF_OK && r->sparse) {
        status = r->sparse->is_planned ? pfaff__solve_motion(&run->solver, y, r->spare) : PFAFF_E_LIMIT;
        return status != PFAFF_OK || pfaff__fill_pencil(&r->sparse->pencil, &run->solver, y)
                   ? status
                   : PFAFF_E_NONFINITE;
    }
    if (status == PFAFF_OK)
        status = pfaff__linearize(&r->tangent, y, r->spare);
    if (status != PFAFF_OK || !run->passage.is_near)
        return status == PFAFF_OK ? pfaff__jacobian(&r->tangent, r->spare, r->jacobian) : status;
    for (size_t j = 0; j < ny && status == PFAFF_OK; j++) {
        memset(r->spare, 0, ny * sizeof *r->spare);
        r->spare[j] = 1;
        if ((status = pfaff__project_tangent(&r->tangent, r->spare)) == PFAFF_OK)
            status = pfaff__vary_motion(&r->tangent, r->spare, r->jacobian + j * ny);
    }
    return status;
}

/* Where a derivative is infinite, as that of a root at zero, a short step can do without. */
static pfaff_status renew_jacobian(radau *r)
{
    pfaff_integrator *run = r->run;
    pfaff__newton *newton = &run->control.newton;
    pfaff_status status = differentiate(r);
    if (r->sparse)
        r->sparse->is_filled = status == PFAFF_OK;
    else if (status != PFAFF_OK)
        memset(r->jacobian, 0, run->system->ny * run->system->ny * sizeof *r->jacobian);
    newton->jacobian_step = run->steps;
    newton->jacobian_expires =
        run->steps + (status == PFAFF_OK && !run->solver.regime.sliding ? OLDEST_JACOBIAN : 1);
    newton->factored = 0;
    run->jacobians++;
    return status == PFAFF_E_CANCELLED ? status : PFAFF_OK;
}

static void guess(const radau *r, double h, double *changes)
{
    const pfaff__newton *newton = &r->run->control.newton;
    size_t ny = r->run->system->ny;
    bool goes_on = newton->last_end == r->run->t && newton->last_length > 0 && h < 4 * newton->last_length;
    for (size_t node = 0; node < NODES; node++) {
        double *change = memset(changes + node * ny, 0, ny * sizeof *changes);
        if (goes_on)
            pfaff__collocate(ny, NULL, r->last_changes, 1 + pfaff__radau_nodes[node] * h / newton->last_length,
                             change);
        for (size_t i = 0; i < ny && goes_on; i++)
            change[i] -= r->last_changes[(NODES - 1) * ny + i];
    }
}

static pfaff_status take_rates(const radau *r, double h, const double *changes)
{
    pfaff_integrator *run = r->run;
    size_t ny = run->system->ny, readings = run->guards.count;
    pfaff_status status = PFAFF_OK;
    for (size_t node = 0; node < NODES && status == PFAFF_OK; node++) {
        for (size_t i = 0; i < ny; i++)
            run->probe[i] = run->y[i] + changes[node * ny + i];
        status =
            pfaff__rate_at(run, run->t + pfaff__radau_nodes[node] * h, run->probe, r->corrections + node * ny);
        if (node + 1 < NODES)
            memcpy(pfaff__screened(run) + node * readings, pfaff__fresh_readings(run),
                   readings * sizeof(double));
    }
    memcpy(run->stages + (NODES + 2) * ny, r->corrections + (NODES - 1) * ny, ny * sizeof(double));
    return status;
}

/* A variable that is all rounding must not keep the others from converging. */
static double size_of_corrections(const radau *r, double h, const double *changes)
{
    const pfaff_integrator *run = r->run;
    size_t n = run->system->n, ny = run->system->ny;
    double reach[3] = {run->control.reach[0], run->control.reach[1], run->control.reach[2]}, size = 0;
    for (size_t i = 0; i < ny; i++) {
        r->allowed[i] = pfaff__larger(fabs(run->y[i] + changes[(NODES - 1) * ny + i]), run->peak[i]);
        reach[i < 2 * n ? i / n : 2] = pfaff__larger(r->allowed[i], reach[i < 2 * n ? i / n : 2]);
    }
    for (size_t i = 0; i < ny; i++) {
        size_t group = i < 2 * n ? i / n : 2;
        double rounding =
            100 * DBL_EPSILON * (reach[group] + (group == 1 ? reach[0] / (run->control.elapsed + h) : 0));
        double allowed = run->tolerance * (r->allowed[i] + 1e-3 * reach[group]) + rounding + 1e-290;
        allowed += run->control.noisy || run->passage.is_near ? 10 * h * run->noise[i] : 0;
        for (size_t node = 0; node < NODES; node++)
            size = pfaff__larger(fabs(r->corrections[node * ny + i]) / allowed, size);
    }
    return size;
}

/* `doubt` is the error that is left, in units of the last corrections. */
static pfaff_status iterate(const radau *r, double h, double *changes, double *doubt, bool *is_slow)
{
    size_t length = NODES * r->run->system->ny;
    double before = INFINITY, last_ratio = 0;
    guess(r, h, changes);
    for (int iteration = 0;; iteration++) {
        pfaff_status status = take_rates(r, h, changes);
        if (status != PFAFF_OK)
            return status;
        pfaff__correct_collocation(&r->c, h, changes, r->corrections);
        for (size_t i = 0; i < length; i++)
            changes[i] += r->corrections[i];
        double size = size_of_corrections(r, h, changes), ratio = size / before;
        double mean = pfaff__larger(sqrt(ratio * pfaff__smaller(last_ratio, 1)), ratio);
        *doubt = mean < 0.75 ? mean / (1 - mean) : 3;
        *is_slow = iteration > 3 || (ratio > 0.5 && size > 0.01);
        /* A stiff spring that turns passes the first correction from the positions on to the velocities. */
        bool diverges = !(ratio < 0.75) && (iteration > 1 || size < 0.01);
        if (size == 0 || (iteration > 0 && (*doubt * size < 1e-3 || diverges)) || iteration == 11)
            return PFAFF_OK;
        before = size;
        last_ratio = ratio;
    }
}

static pfaff_status estimate(const radau *r, double h, const double *changes, double doubt)
{
    pfaff_integrator *run = r->run;
    size_t ny = run->system->ny;
    double *end = pfaff__step_end(run), *error = memcpy(end + ny, run->rate, ny * sizeof *end);
    pfaff__collocate(ny, run->y, changes, PFAFF__WORST_SHARE, run->probe);
    pfaff_status status = pfaff__rate_at(run, run->t + PFAFF__WORST_SHARE * h, run->probe, r->spare);
    if (status != PFAFF_OK)
        return status;
    pfaff__estimate_error(&r->c, h, changes, 0, error);
    pfaff__estimate_error(&r->c, h, changes, PFAFF__WORST_SHARE, r->spare);
    for (size_t i = 0, last = (NODES - 1) * ny; i < ny; i++) {
        end[i] = run->y[i] + changes[last + i];
        error[i] = fabs(error[i]) / 4 + fabs(r->spare[i]) / 2 + 4 * doubt * fabs(r->corrections[last + i]);
        error[ny + i] = 0;
    }
    return PFAFF_OK;
}

pfaff_status pfaff__attempt_radau(pfaff_integrator *run, double h)
{
    radau r;
    open_block(&r, run);
    pfaff__newton *newton = &run->control.newton;
    double *changes = run->stages + 2 * run->system->ny, doubt = 0;
    if (newton->attempt_step + 1 == run->steps && newton->attempt_end == run->t) {
        memcpy(r.last_changes, changes, NODES * run->system->ny * sizeof *changes);
        newton->last_end = run->t;
        newton->last_length = run->step_length;
    }
    newton->attempt_step = run->steps;
    newton->attempt_end = run->t + h;
    pfaff_status status = run->steps >= newton->jacobian_expires ? renew_jacobian(&r) : PFAFF_OK;
    if (status != PFAFF_OK)
        return status;
    take_pencil(&r);
    if (!(fabs(h - newton->factored) <= 1e-3 * h))
        newton->factored = pfaff__factor_collocation(&r.c, h) ? h : 0;
    if (newton->factored == 0)
        return pfaff__fail(&run->trouble, PFAFF_E_STEP, "no implicit step can be solved at t = %s",
                           pfaff__show(run->t).text);
    bool is_slow = true;
    status = iterate(&r, h, changes, &doubt, &is_slow);
    if (is_slow)
        newton->jacobian_expires = newton->jacobian_step + 1;
    if (is_slow && h < newton->last_length / 2) /* the last step is no guide to this one */
        newton->last_length = 0;
    return status == PFAFF_OK ? estimate(&r, h, changes, doubt) : status;
}

static void damp(pfaff_integrator *run, double h, double *defect)
{
    radau r;
    open_block(&r, run);
    take_pencil(&r);
    pfaff__damp_defect(&r.c, h, defect);
}

void pfaff__damp_change(pfaff_integrator *run, double h, double *change)
{
    damp(run, h, change);
    for (size_t i = 0; i < run->system->ny; i++)
        change[i] *= PFAFF__REAL_EIGENVALUE / h;
}

void pfaff__damp_noise(pfaff_integrator *run, double h, double *noise)
{
    damp(run, h, noise);
    for (size_t i = 0; i < run->system->ny; i++)
        noise[i] = fabs(noise[i]) * 20 / h;
}

/* Tells whether there is one. That of a sparse system goes by a plan, which a later release may make otherwise.
 */
static bool keep_jacobian(pfaff__archive *a, radau *r)
{
    static const char *const parts[] = {"by_position", "by_velocity", "by_acceleration"};
    if (!r->sparse) {
        PFAFF__KEEP_ALL(a, "jacobian", r->jacobian, r->c.ny * r->c.ny, PFAFF__ANY);
        return true;
    }
    PFAFF__KEEP(a, "is_filled", r->sparse->is_filled, PFAFF__FLAG);
    size_t count = r->sparse->is_planned ? 2 * r->sparse->pencil.plan.entries : 0;
    if (pfaff__is_reading(a) && r->sparse->is_filled && (count == 0 || pfaff__kept_count(a, parts[0]) != count))
        return r->sparse->is_filled = false;
    for (size_t part = 0; part < 3 && r->sparse->is_filled; part++)
        PFAFF__KEEP_ALL(a, parts[part], (double *)r->sparse->pencil.by[part], count, PFAFF__ANY);
    return true;
}

/* The factors are worked out again. */
void pfaff__keep_radau(pfaff__archive *a, pfaff_integrator *run)
{
    radau r;
    pfaff__newton *newton = &run->control.newton;
    size_t length = NODES * run->system->ny;
    open_block(&r, run);
    a->group = "radau";
    PFAFF__KEEP(a, "jacobian_step", newton->jacobian_step, PFAFF__COUNTER);
    PFAFF__KEEP(a, "jacobian_expires", newton->jacobian_expires, PFAFF__COUNTER);
    PFAFF__KEEP(a, "attempt_step", newton->attempt_step, PFAFF__COUNTER);
    PFAFF__KEEP(a, "attempt_end", newton->attempt_end, PFAFF__ANY);
    PFAFF__KEEP(a, "factored", newton->factored, PFAFF__SIZE);
    PFAFF__KEEP(a, "last_end", newton->last_end, PFAFF__ANY);
    PFAFF__KEEP(a, "last_length", newton->last_length, PFAFF__SIZE);
    PFAFF__KEEP(a, "step_length", run->step_length, PFAFF__SIZE);
    PFAFF__KEEP_ALL(a, "changes", run->stages + 2 * run->system->ny, length, PFAFF__ANY);
    if (newton->last_length > 0)
        PFAFF__KEEP_ALL(a, "last_changes", r.last_changes, length, PFAFF__ANY);
    bool has_jacobian = newton->jacobian_expires > run->steps && keep_jacobian(a, &r);
    if (!pfaff__is_reading(a))
        return;
    if (has_jacobian)
        take_pencil(&r);
    if (!has_jacobian || (newton->factored > 0 && !pfaff__factor_collocation(&r.c, newton->factored)))
        newton->jacobian_expires = 0;
}
