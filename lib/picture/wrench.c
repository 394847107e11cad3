/* From a constraint's generalized forces Q to the force F and the torque T on a carrier that do the same
 * virtual work: v_j . F + w_j . T = Q_j, for its velocity and its spin at a unit rate of each coordinate j. */
#include "base/number.h"
#include "picture/picture.h"
#include "picture/vector.h"
#include <string.h>

#define NEGLIGIBLE 1e-6

/* The shortest solution of equations that come one at a time, by Gram and Schmidt. */
typedef struct {
    double x[6], basis[6][6];
    size_t rank;
    bool is_contradictory;
} solution;

/* The unknowns before `first` keep their values. */
static void meet(solution *s, const double a[6], double b, size_t first)
{
    double fresh[6] = {0}, miss = b - pfaff__inner(a, s->x, 6);
    memcpy(fresh + first, a + first, (6 - first) * sizeof *a);
    for (size_t k = 0; k < s->rank; k++)
        add_to(fresh, -pfaff__inner(fresh, s->basis[k], 6), s->basis[k], 6);
    double length = length_of(fresh, 6), size = length_of(a, 6);
    if (s->rank == 6 || !(length > NEGLIGIBLE * size)) {
        s->is_contradictory |= !(fabs(miss) <= 10 * NEGLIGIBLE * (fabs(b) + size * length_of(s->x, 6)));
        return;
    }
    add_to(s->basis[s->rank++], 1 / length, fresh, 6);
    add_to(s->x, miss / (length * length), fresh, 6);
}

static void meet_coordinate(const pfaff_picture *p, const pfaff__carrier *carrier, size_t k, solution *s,
                            size_t first)
{
    double twist[6];
    memcpy(twist, p->loads.out + carrier->first + 4 + 6 * k, sizeof twist);
    for (size_t i = 3; i < 6; i++)
        twist[i] *= p->size;
    meet(s, twist, p->entries[carrier->coordinates.at[k]], first);
}

/* A body that is not wholly free feels the forces that its coordinates have eliminated, too. Those are left out
 * by taking only what its Cartesian coordinates give for a force. */
static solution solve_row(const pfaff_picture *p, const pfaff__arrow *arrow)
{
    const pfaff__carrier *carrier = arrow->carrier;
    size_t count = carrier->coordinates.count, freedoms = p->dimensions;
    solution s = {0};
    for (size_t k = 0; k < count; k++)
        meet_coordinate(p, carrier, k, &s, 0);
    freedoms += !carrier->turns ? 0 : p->dimensions == 3 ? 3 : 1;
    if (s.rank >= freedoms || (!carrier->turns && !arrow->is_shared))
        return s;
    s = (solution){0};
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t k = 0; k < count; k++) {
            if (carrier->is_cartesian[k] == (pass == 0))
                meet_coordinate(p, carrier, k, &s, 3 * pass);
        }
    }
    return s;
}

/* The row that keeps four Euler parameters to their length has no force: a change along it turns nothing. */
static bool only_stretches(const pfaff_picture *p, const pfaff__carrier *carrier)
{
    double spin[3] = {0}, entries = 0, spins = 0;
    for (size_t k = 0; k < carrier->coordinates.count; k++) {
        const double *twist = p->loads.out + carrier->first + 4 + 6 * k;
        double entry = p->entries[carrier->coordinates.at[k]];
        add_to(spin, entry, twist + 3, 3);
        entries += fabs(entry);
        spins += length_of(twist + 3, 3);
    }
    return p->dimensions == 3 && length_of(spin, 3) < NEGLIGIBLE * entries * spins;
}

/* For a unit multiplier. */
static bool wrench_of_row(const pfaff_picture *p, const pfaff__arrow *arrow, size_t row, pfaff__wrench *wrench)
{
    const pfaff__pattern *pattern = &p->system->jacobian;
    size_t from = pattern->first.at[row], to = pattern->first.at[row + 1];
    for (size_t at = from; at < to; at++)
        p->entries[pattern->column.at[at]] = p->loads.out[at];
    solution s = solve_row(p, arrow);
    if (s.is_contradictory && to - from == 4 && only_stretches(p, arrow->carrier))
        s = (solution){0};
    for (size_t at = from; at < to; at++)
        p->entries[pattern->column.at[at]] = 0;
    *wrench = (pfaff__wrench){0};
    add_to(wrench->force, 1, s.x, 3);
    add_to(wrench->torque, p->size, s.x + 3, 3);
    return !s.is_contradictory;
}

/* The arm r that comes nearest to r x F = T for all the rows. Returns how many directions their forces span. */
static size_t find_arm(const pfaff_picture *p, size_t rows, double arm[3])
{
    double matrix[3][6] = {0}, right[3] = {0};
    for (const pfaff__wrench *w = p->row_wrenches; w < p->row_wrenches + rows; w++) {
        double force = length_of(w->force, 3), moment[3];
        if (!(force * p->size > NEGLIGIBLE * length_of(w->torque, 3)))
            continue;
        cross(w->force, w->torque, moment);
        add_to(right, 1 / (force * force), moment, 3);
        for (size_t i = 0; i < 3; i++) {
            matrix[i][i] += 1;
            add_to(matrix[i], -w->force[i] / (force * force), w->force, 3);
        }
    }
    solution s = {0};
    for (size_t i = 0; i < 3; i++) {
        if (length_of(matrix[i], 3) > NEGLIGIBLE)
            meet(&s, matrix[i], right[i], 0);
    }
    memcpy(arm, s.x, 3 * sizeof *arm);
    return s.rank ? s.rank - 1 : 0;
}

/* A single force may be drawn anywhere along its line. It is put on the rim, or at a corner on that line. */
static void slide_along_line(const pfaff_picture *p, const double *centre, double radius, pfaff__wrench *w)
{
    double unit[3] = {0}, arm[3], force = length_of(w->force, 3), best = INFINITY;
    if (!(force > 0))
        return;
    add_to(unit, 1 / force, w->force, 3);
    for (size_t i = 0; i < 3; i++)
        arm[i] = w->at[i] - centre[i];
    if (radius > 0) {
        add_to(w->at, -sqrt(fmax(0, radius * radius - pfaff__inner(arm, arm, 3))), unit, 3);
        return;
    }
    for (size_t k = 0; k < p->corners && length_of(arm, 3) > NEGLIGIBLE * p->size; k++) {
        double apart[3], off[3];
        for (size_t i = 0; i < 3; i++)
            apart[i] = p->scene.out[3 * (size_t)p->corner[k] + i] - w->at[i];
        cross(apart, unit, off);
        if (length_of(off, 3) <= NEGLIGIBLE * p->size && fabs(pfaff__inner(apart, unit, 3)) < fabs(best))
            best = pfaff__inner(apart, unit, 3);
    }
    if (isfinite(best))
        add_to(w->at, best, unit, 3);
}

bool pfaff__find_wrench(const pfaff_picture *p, const pfaff__arrow *arrow, pfaff__wrench *wrench)
{
    const pfaff_constraint *c = arrow->constraint;
    if (!c) {
        memcpy(wrench, p->loads.out + arrow->first, sizeof *wrench);
        return true;
    }
    const double *centre = p->loads.out + arrow->carrier->first,
                 *multipliers = p->setting + p->layout.offset[VAR_MULTIPLIER] + c->first_row;
    *wrench = (pfaff__wrench){0};
    if (pfaff__largest(multipliers, c->rows) == 0)
        return true;
    pfaff__wrench sum = {0};
    for (size_t k = 0; k < c->rows; k++) {
        if (!wrench_of_row(p, arrow, c->first_row + k, &p->row_wrenches[k]))
            return false;
        add_to(sum.force, multipliers[k], p->row_wrenches[k].force, 3);
        add_to(sum.torque, multipliers[k], p->row_wrenches[k].torque, 3);
    }
    double moment[3], torque = length_of(sum.torque, 3);
    size_t directions = find_arm(p, c->rows, sum.at);
    cross(sum.at, sum.force, moment);
    add_to(sum.torque, -1, moment, 3);
    if (length_of(sum.torque, 3) <= 10 * NEGLIGIBLE * (torque + p->size * length_of(sum.force, 3)))
        memset(sum.torque, 0, sizeof sum.torque);
    add_to(sum.at, 1, centre, 3);
    if (directions == 1)
        slide_along_line(p, centre, c->side ? centre[3] : 0, &sum);
    *wrench = sum;
    return true;
}
