/* Rods that a model has only as equations. A row is one if, wherever its particles are, it pushes them along
 * the line between them, or along the line to one fixed point. A few scattered places tell. */
#include "base/number.h"
#include "picture/picture.h"
#include "picture/vector.h"
#include <string.h>

enum { TRIALS = 3 };

static bool points_at(const pfaff__wrench *w, const double target[3])
{
    double apart[3] = {target[0] - w->at[0], target[1] - w->at[1], target[2] - w->at[2]}, off[3];
    cross(apart, w->force, off);
    return length_of(off, 3) < 1e-7 * length_of(apart, 3) * length_of(w->force, 3);
}

/* Where the lines of the first two trials meet, if the third passes there too. */
static bool find_pivot(const pfaff__wrench w[TRIALS], double pivot[3])
{
    double apart[3], normal[3], swept[3];
    for (size_t i = 0; i < 3; i++)
        apart[i] = w[1].at[i] - (pivot[i] = w[0].at[i]);
    cross(w[0].force, w[1].force, normal);
    cross(apart, w[1].force, swept);
    add_to(pivot, pfaff__inner(swept, normal, 3) / pfaff__inner(normal, normal, 3), w[0].force, 3);
    for (size_t i = 0; i < 3; i++)
        pivot[i] = fabs(pivot[i]) < 1e-13 ? 0 : pivot[i];
    return points_at(&w[1], pivot) && points_at(&w[2], pivot);
}

static bool may_be_rod(const pfaff__studio *it, const pfaff__arrow *arrow)
{
    const pfaff_constraint *c = arrow->constraint;
    return c && c->rows == 1 && c->kind == PFAFF_CONSTRAINT_HOLONOMIC && !c->side &&
           c->condition == PFAFF__NONE && !arrow->is_shared && !arrow->carrier->turns &&
           arrow->carrier->coordinates.count > 1 &&
           !(pfaff__uses(it->g, pfaff__gap_of(it->s, c->first_row)) & USES_MOTION & ~USES(VAR_POSITION));
}

static pfaff__wrench *try_places(pfaff__studio *it)
{
    pfaff_picture *p = it->p;
    pfaff__wrench *found = PFAFF__NEW(it->heap, pfaff__wrench, TRIALS * p->arrows.count);
    double *multipliers = p->setting + p->layout.offset[VAR_MULTIPLIER];
    uint64_t seed = 1;
    p->size = 1;
    for (size_t k = 0; k < it->s->m; k++)
        multipliers[k] = 1;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        for (size_t j = 0; j < it->s->n; j++)
            p->y[j] = pfaff__scatter(&seed);
        pfaff__run_tracing(p, &p->loads);
        for (size_t i = 0; i < p->arrows.count; i++) {
            if (may_be_rod(it, &p->arrows.at[i]))
                pfaff__find_wrench(p, &p->arrows.at[i], &found[TRIALS * i + trial]);
        }
    }
    for (size_t j = 0; j < it->s->n; j++)
        p->y[j] = NAN;
    for (size_t k = 0; k < it->s->m; k++)
        multipliers[k] = NAN;
    return found;
}

static pfaff__triple centre_of(const pfaff__studio *it, const pfaff__arrow *arrow)
{
    return pfaff__spot_of(it->bearers.at[arrow->carrier->bearer].pose.at);
}

static void add_pair(pfaff__studio *it, const pfaff__arrow *arrows, const pfaff__wrench *found)
{
    bool is_rod = true;
    for (size_t trial = 0; trial < TRIALS; trial++)
        is_rod &= points_at(&found[trial], found[TRIALS + trial].at) &&
                  points_at(&found[TRIALS + trial], found[trial].at);
    if (is_rod)
        pfaff__add_figure(it, SHAPE_ROD, (pfaff__triple[]){centre_of(it, arrows), centre_of(it, arrows + 1)},
                          2);
}

static void add_single(pfaff__studio *it, const pfaff__arrow *arrow, const pfaff__wrench *found)
{
    double pivot[3];
    if (!find_pivot(found, pivot))
        return;
    pfaff__triple ends[2] = {[1] = centre_of(it, arrow)};
    for (size_t i = 0; i < 3; i++)
        ends[0].x[i] = pfaff__number(it->g, pivot[i]);
    pfaff__add_figure(it, SHAPE_ROD, ends, 2);
}

void pfaff__guess_links(pfaff__studio *it)
{
    for (size_t i = 0; i < it->scope->drawings.count; i++) {
        if (it->scope->drawings.at[i].kind >= SHAPE_ROD && it->scope->drawings.at[i].kind <= SHAPE_CURVE)
            return;
    }
    const pfaff__arrow *arrows = it->p->arrows.at;
    const pfaff__wrench *found = try_places(it);
    for (size_t i = 0, count; i < it->p->arrows.count; i += count) {
        for (count = 1;
             i + count < it->p->arrows.count && arrows[i + count].constraint == arrows[i].constraint;)
            count++;
        if (count == 1)
            add_single(it, arrows + i, found + TRIALS * i);
        else if (count == 2)
            add_pair(it, arrows + i, found + TRIALS * i);
    }
}
