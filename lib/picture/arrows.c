/* Which arrows a picture has. A joint, a contact and a drawn force know their own. Any other constraint gets
 * one on each carrier that it acts on, if the coordinates tell which those are. */
#include "picture/picture.h"
#include <string.h>

enum { MOST_CARRIERS = 4, MOST_SLOTS = 600 };

typedef struct {
    pfaff__studio *it;
    pfaff__nodes nodes;
    bool *is_shown; /* by constraint */
    pfaff__carrier *carriers;
    uint32_t *users, *last_user; /* by coordinate: how many carriers it moves, and one of them */
    uint32_t *place;             /* by coordinate: 1 more than its place in the carrier at hand, else 0 */
    pfaff__partials partials;
} planner;

static void put_spot(planner *pl, pfaff__triple spot)
{
    for (size_t i = 0; i < 3; i++)
        PFAFF__PUSH(pl->it->heap, pl->nodes, spot.x[i]);
}

static void add_known(planner *pl, pfaff__arrow arrow, pfaff__triple at, pfaff__triple force,
                      pfaff__triple torque)
{
    arrow.first = pl->nodes.count;
    PFAFF__PUSH(&pl->it->p->heap, pl->it->p->arrows, arrow);
    put_spot(pl, at);
    put_spot(pl, force);
    put_spot(pl, torque);
}

/* It stands for the constraints whose multipliers it has. */
static void add_drawn(planner *pl, const pfaff__drawing *d)
{
    pfaff__graph *g = pl->it->g;
    pfaff__nodes order = {0};
    const char *name = d->label;
    pfaff__node roots[3];
    for (size_t i = 0; i < 3; i++) {
        pfaff__cell cell = pfaff__cell_of(g, d->vector.x[i]);
        bool is_output = cell.op == OP_VARIABLE && cell.a == VAR_DRAWN;
        roots[i] = is_output ? pl->it->s->outputs.at[cell.b - 1].value : d->vector.x[i];
    }
    pfaff__walk(g, roots, 3, USES(VAR_MULTIPLIER), NULL, &order);
    for (size_t i = 0; i < order.count; i++) {
        pfaff__cell cell = pfaff__cell_of(g, order.at[i]);
        if (cell.op != OP_VARIABLE)
            continue;
        const pfaff_constraint *c = pl->it->s->rows.at[cell.b].constraint;
        name = name ? name : c->name;
        pl->is_shown[c->index] = true;
    }
    add_known(pl, (pfaff__arrow){.name = name ? name : "", .colour = d->colour}, d->points.at[0], d->vector,
              (pfaff__triple){0});
}

static void add_joint(planner *pl, const pfaff__joint_record *record)
{
    const pfaff__joint_reading *r = &record->reading;
    if (record->constraints == 0 || pl->is_shown[record->first_constraint])
        return;
    memset(pl->is_shown + record->first_constraint, true, record->constraints);
    add_known(pl, (pfaff__arrow){.name = record->joint.name}, pfaff__spot_of(r->at), pfaff__spot_of(r->force),
              pfaff__spot_of(r->torque));
}

static void add_contact_rows(planner *pl, const pfaff_constraint *c, pfaff__triple at,
                             const pfaff__node *directions)
{
    pfaff__graph *g = pl->it->g;
    pfaff__triple force = {0};
    for (size_t k = 0; k < c->rows; k++)
        force = pfaff__spot_along(g, force, pfaff__variable(g, VAR_MULTIPLIER, c->first_row + k),
                                  pfaff__spot_of(directions + 3 * k));
    if (!pl->is_shown[c->index])
        add_known(pl, (pfaff__arrow){.name = c->name}, at, force, (pfaff__triple){0});
    pl->is_shown[c->index] = true;
}

static void add_contact(planner *pl, const pfaff__touch_record *record)
{
    pfaff__graph *g = pl->it->g;
    const pfaff__outline *a = &pl->it->scope->solids.at[record->a].outline;
    pfaff__touching touching =
        pfaff__touch(g, a, &pl->it->scope->solids.at[record->b].outline, record->has_friction);
    pfaff__triple at =
        pfaff__spot_along(g, pfaff__spot_of(a->at), pfaff__neg(g, a->radius), pfaff__spot_of(touching.normal));
    pfaff__node tangents[6];
    memcpy(tangents, touching.tangent, sizeof tangents);
    add_contact_rows(pl, record->normal, at, touching.normal);
    if (record->has_friction)
        add_contact_rows(pl, pl->it->s->constraints.at[record->normal->index + 1], at, tangents);
}

/* The velocity and the spin of a carrier, for a unit rate of each of its coordinates. */
static void add_twists(planner *pl, pfaff__carrier *carrier, const pfaff__pose *pose)
{
    pfaff__studio *it = pl->it;
    size_t first = pl->nodes.count;
    for (size_t i = 0; i < 6; i++) {
        bool is_spin = i >= 3 && pose->rotation;
        pfaff__node node = i < 3     ? pose->at[i]
                           : is_spin ? pose->rotation->in_space[i - 3]
                           : i == 5  ? pose->angle
                                     : 0;
        pfaff__gradient(it->g, node, USES(is_spin ? VAR_VELOCITY : VAR_POSITION), &pl->partials);
        for (size_t k = 0; k < pl->partials.count; k++) {
            uint32_t j = pl->partials.at[k].index;
            if (!pl->place[j]) {
                PFAFF__PUSH(&it->p->heap, carrier->coordinates, j);
                pl->place[j] = (uint32_t)carrier->coordinates.count;
                put_spot(pl, (pfaff__triple){0});
                put_spot(pl, (pfaff__triple){0});
            }
            pl->nodes.at[first + 6 * (size_t)(pl->place[j] - 1) + i] = pl->partials.at[k].value;
        }
    }
}

static void add_carrier(planner *pl, size_t index)
{
    pfaff__studio *it = pl->it;
    const pfaff__bearer *bearer = &it->bearers.at[index];
    pfaff__carrier *carrier = &pl->carriers[index];
    *carrier = (pfaff__carrier){.first = pl->nodes.count, .bearer = index, .turns = bearer->turns};
    put_spot(pl, pfaff__spot_of(bearer->pose.at));
    PFAFF__PUSH(it->heap, pl->nodes, bearer->radius);
    add_twists(pl, carrier, &bearer->pose);
    bool *is_cartesian = PFAFF__NEW(&it->p->heap, bool, carrier->coordinates.count);
    for (size_t k = 0; k < carrier->coordinates.count; k++) {
        uint32_t j = carrier->coordinates.at[k];
        const pfaff__node *twist = pl->nodes.at + carrier->first + 4 + 6 * k;
        is_cartesian[k] = pfaff__all_fixed(it->g, twist, 3) && twist[3] == PFAFF__ZERO &&
                          twist[4] == PFAFF__ZERO && twist[5] == PFAFF__ZERO;
        pl->place[j] = 0;
        pl->users[j]++;
        pl->last_user[j] = (uint32_t)index;
    }
    carrier->is_cartesian = is_cartesian;
}

/* The carrier with the fewest coordinates among those that have all of these, or NULL. */
static const pfaff__carrier *carrier_of_all(planner *pl, const uint32_t *first, const uint32_t *end)
{
    const pfaff__carrier *best = NULL;
    size_t wanted = 0, count = pl->it->bearers.count;
    for (const uint32_t *j = first; j < end; j++) {
        wanted += pl->users[*j] && !pl->place[*j];
        pl->place[*j] = 1;
    }
    for (const pfaff__carrier *it = pl->carriers; count <= MOST_SLOTS && it < pl->carriers + count; it++) {
        size_t found = 0;
        for (size_t k = 0; k < it->coordinates.count; k++)
            found += pl->place[it->coordinates.at[k]];
        best = found == wanted && (!best || it->coordinates.count < best->coordinates.count) ? it : best;
    }
    for (const uint32_t *j = first; j < end; j++)
        pl->place[*j] = 0;
    return best;
}

static void add_constraint(planner *pl, const pfaff_constraint *c)
{
    pfaff_picture *p = pl->it->p;
    const pfaff__pattern *pattern = &pl->it->s->jacobian;
    size_t from = pattern->first.at[c->first_row], to = pattern->first.at[c->first_row + c->rows], count = 0;
    const pfaff__carrier *found[MOST_CARRIERS + 1];
    bool is_shared = false;
    for (size_t at = from; at < to && count <= MOST_CARRIERS && !pfaff__from_callbacks(c); at++) {
        uint32_t j = pattern->column.at[at];
        size_t k = 0;
        while (k < count && found[k] != &pl->carriers[pl->last_user[j]])
            k++;
        if (k == count && pl->users[j])
            found[count++] = &pl->carriers[pl->last_user[j]];
        is_shared |= pl->users[j] > 1;
    }
    if (is_shared)
        count = (found[0] = carrier_of_all(pl, pattern->column.at + from, pattern->column.at + to)) != NULL;
    if (count == 0 || count > MOST_CARRIERS) {
        PFAFF__PUSH(&p->heap, p->arrowless, c->name);
        return;
    }
    memcpy(pl->nodes.at + from, pl->it->s->unheld[PROGRAM_ROWS] + from, (to - from) * sizeof *pl->nodes.at);
    for (size_t k = 0; k < count; k++)
        PFAFF__PUSH(
            &p->heap, p->arrows,
            (pfaff__arrow){.name = c->name, .constraint = c, .carrier = found[k], .is_shared = is_shared});
}

static void add_the_rest(planner *pl)
{
    const pfaff_system *s = pl->it->s;
    size_t widest = 0;
    for (size_t i = 0; i < s->constraints.count; i++) {
        const pfaff_constraint *c = s->constraints.at[i];
        if (pl->is_shown[i])
            continue;
        for (size_t k = 0; widest == 0 && k < pl->it->bearers.count; k++)
            add_carrier(pl, k);
        widest = c->rows > widest ? c->rows : widest;
        add_constraint(pl, c);
    }
    pl->it->p->row_wrenches = PFAFF__NEW(&pl->it->p->heap, pfaff__wrench, widest);
}

/* The loads' tracing begins with the entries of A. */
void pfaff__plan_arrows(pfaff__studio *it)
{
    pfaff_picture *p = it->p;
    const pfaff__scope *scope = it->scope;
    planner pl = {.it = it,
                  .is_shown = PFAFF__NEW(it->heap, bool, it->s->constraints.count),
                  .carriers = PFAFF__NEW(&p->heap, pfaff__carrier, it->bearers.count + 1),
                  .users = PFAFF__NEW(it->heap, uint32_t, it->s->n),
                  .last_user = PFAFF__NEW(it->heap, uint32_t, it->s->n),
                  .place = PFAFF__NEW(it->heap, uint32_t, it->s->n)};
    pl.nodes.count = it->s->jacobian.column.count;
    PFAFF__RESERVE(it->heap, pl.nodes, pl.nodes.count);
    memset(pl.nodes.at, 0, pl.nodes.count * sizeof *pl.nodes.at);
    for (size_t i = 0; i < scope->drawings.count; i++) {
        if (scope->drawings.at[i].kind == SHAPE_FORCE)
            add_drawn(&pl, &scope->drawings.at[i]);
    }
    for (size_t i = 0; i < scope->joints.count; i++)
        add_joint(&pl, &scope->joints.at[i]);
    for (size_t i = 0; i < scope->touches.count; i++)
        add_contact(&pl, &scope->touches.at[i]);
    add_the_rest(&pl);
    p->loads = pfaff__tracing_of(it, &p->heap, pl.nodes.at, pl.nodes.count);
    p->entries = PFAFF__NEW(&p->heap, double, it->s->n);
    p->wrenches = PFAFF__NEW(&p->heap, pfaff__wrench, p->arrows.count);
    p->slots = p->is_path ? 0 : p->arrows.count < MOST_SLOTS ? p->arrows.count : MOST_SLOTS;
}
