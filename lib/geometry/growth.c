/* Frobenius' test: how the admissible directions grow under brackets.
 *
 * Where the growth is the same nearby, a bracket that adds no dimension can be dropped along with all of its
 * own brackets. At a singular point that is not so, and every word must be tried. */
#include "geometry/fields.h"
#include <string.h>

enum { GENERIC_POINTS = 3, DEEPEST = 64, NODES_TO_SPEND = 1500000, WORK_TO_SPEND = 30000000 };

typedef PFAFF__LIST(pfaff__node *) field_list;

typedef struct {
    pfaff__space *space;
    pfaff__forms forms;
    uint64_t seed;
    size_t nodes_before, work;
} surveyor;

/* The brackets at one point. */
typedef struct {
    pfaff__spot spot;
    pfaff__basis basis;
    pfaff__echelon span;
    pfaff__growth growth;
    size_t ceiling;
} flag;

static bool has_means(const surveyor *v)
{
    return v->space->g->cells.count - v->nodes_before < NODES_TO_SPEND && v->work < WORK_TO_SPEND;
}

/* They last until the next call. Returns NULL if they are not finite. */
static pfaff__shaken *values_of(surveyor *v, pfaff__spot spot, field_list fields, pfaff__shaken **values)
{
    size_t axes = v->forms.axes;
    pfaff__heap *heap = v->space->heap;
    pfaff__node *nodes = pfaff__take_raw(heap, fields.count * axes, sizeof *nodes);
    for (size_t i = 0; i < fields.count; i++)
        memcpy(nodes + i * axes, fields.at[i], axes * sizeof *nodes);
    pfaff__give_back(heap, *values);
    *values = pfaff__take_raw(heap, fields.count * axes, sizeof **values);
    bool is_finite = pfaff__shake(v->space, spot, nodes, fields.count * axes, *values);
    pfaff__give_back(heap, nodes);
    pfaff__poll(&v->space->job);
    return is_finite ? *values : NULL;
}

/* Adds the fields to the span, and those that are independent to `kept`. */
static bool extend(surveyor *v, flag *f, field_list fields, field_list *kept)
{
    pfaff__shaken *values = NULL;
    bool is_finite = values_of(v, f->spot, fields, &values);
    for (size_t i = 0; i < fields.count && is_finite && f->span.rank < f->ceiling; i++) {
        if (pfaff__echelon_add(&f->span, values + i * v->forms.axes, v->forms.unit))
            PFAFF__PUSH(v->space->heap, *kept, fields.at[i]);
    }
    pfaff__give_back(v->space->heap, values);
    return is_finite;
}

static bool add_brackets(surveyor *v, pfaff__direction *x, field_list with, field_list *brackets)
{
    for (size_t i = 0; i < with.count; i++) {
        if (!has_means(v))
            return false;
        v->work += 8 * v->forms.axes;
        pfaff__node *bracket = pfaff__lie_bracket(v->space, &v->forms, x, with.at[i]);
        PFAFF__PUSH(v->space->heap, *brackets, bracket);
    }
    return true;
}

static bool begin_flag(surveyor *v, flag *f, field_list *level)
{
    pfaff__heap *heap = v->space->heap;
    v->nodes_before = v->space->g->cells.count;
    v->work = 0;
    f->growth = (pfaff__growth){0};
    if (!pfaff__find_basis(v->space, &v->forms, f->spot, &f->basis))
        return false;
    f->span = pfaff__echelon_new(heap, v->forms.axes);
    f->ceiling = v->forms.axes - v->forms.clocks - f->basis.holonomic_rank;
    if (!extend(v, f, (field_list){f->basis.fields, f->basis.count, 0}, level))
        return false;
    PFAFF__PUSH(heap, f->growth.dimensions, f->basis.count);
    return true;
}

static pfaff__direction random_direction(surveyor *v, const pfaff__basis *basis)
{
    pfaff__graph *g = v->space->g;
    pfaff__node *mix = PFAFF__NEW(v->space->heap, pfaff__node, v->forms.axes);
    for (size_t i = 0; i < basis->count; i++) {
        double way = pfaff__scatter(&v->seed);
        for (size_t j = 0; j < v->forms.axes; j++)
            mix[j] = pfaff__add(g, mix[j], pfaff__scale(g, way + copysign(0.5, way), basis->fields[i][j]));
    }
    return pfaff__direction_of(v->space, &v->forms, mix);
}

/* If a direction at random adds nothing, none does. Most words then repeat one letter, and their derivatives
 * share so much that the graph grows as a power of the depth, not exponentially. */
static void grow_regularly(surveyor *v, flag *f)
{
    field_list level = {0};
    if (!begin_flag(v, f, &level))
        return;
    pfaff__direction *mixes = PFAFF__NEW(v->space->heap, pfaff__direction, f->basis.count);
    while (level.count && f->span.rank < f->ceiling) {
        field_list next = {0};
        for (size_t i = 0, before = SIZE_MAX;
             i < f->basis.count && next.count != before && f->span.rank < f->ceiling; i++) {
            field_list brackets = {0};
            before = next.count;
            if (!mixes[i].at)
                mixes[i] = random_direction(v, &f->basis);
            if (!add_brackets(v, &mixes[i], level, &brackets) || !extend(v, f, brackets, &next))
                return;
        }
        if (next.count)
            PFAFF__PUSH(v->space->heap, f->growth.dimensions, f->span.rank);
        level = next;
    }
    f->growth.is_complete = true;
}

/* Leaves out the fields that vanish at a generic point, and so everywhere. */
static void drop_zeros(surveyor *v, pfaff__spot generic, field_list *fields)
{
    pfaff__shaken *values = NULL;
    size_t kept = 0, axes = v->forms.axes;
    bool is_finite = values_of(v, generic, *fields, &values);
    for (size_t i = 0; i < fields->count; i++) {
        if (!is_finite || !pfaff__all_noise(values + i * axes, axes))
            fields->at[kept++] = fields->at[i];
    }
    fields->count = kept;
    pfaff__give_back(v->space->heap, values);
}

static void grow_exhaustively(surveyor *v, flag *f, const flag *generic)
{
    field_list level = {0};
    if (!begin_flag(v, f, &level))
        return;
    size_t count = f->basis.count;
    if (generic->growth.is_complete)
        f->ceiling = generic->span.rank;
    pfaff__direction *letters = PFAFF__NEW(v->space->heap, pfaff__direction, count);
    for (size_t i = 0; i < count; i++)
        letters[i] = pfaff__direction_of(v->space, &v->forms, f->basis.fields[i]);
    level = (field_list){f->basis.fields, count, 0};
    bool can_go_on = true;
    for (size_t depth = 2; can_go_on && level.count && f->span.rank < f->ceiling; depth++) {
        field_list next = {0}, independent = {0};
        for (size_t i = 0; i < count && can_go_on; i++) {
            v->work += v->space->g->cells.count / 8;
            can_go_on = add_brackets(v, &letters[i], depth == 2 ? (field_list){level.at, i, 0} : level, &next);
        }
        can_go_on =
            extend(v, f, next, &independent) && (f->span.rank == f->ceiling || (can_go_on && depth < DEEPEST));
        if (can_go_on)
            PFAFF__PUSH(v->space->heap, f->growth.dimensions, f->span.rank);
        drop_zeros(v, generic->spot, &next);
        level = next;
    }
    f->growth.is_complete = can_go_on;
    const size_t *dimensions = f->growth.dimensions.at;
    for (size_t *length = &f->growth.dimensions.count;
         can_go_on && *length > 1 && dimensions[*length - 1] == dimensions[*length - 2];)
        --*length;
}

/* Positive if a is the more generic: by the rank of its rows, and then by how fast it grows. */
static int compare(const flag *a, const flag *b)
{
    size_t length[2] = {a->growth.dimensions.count, b->growth.dimensions.count};
    if (!length[0] || !length[1])
        return (length[0] > 0) - (length[1] > 0);
    if (a->basis.rank != b->basis.rank)
        return a->basis.rank > b->basis.rank ? 1 : -1;
    for (size_t i = 0; i < length[0] && i < length[1]; i++) {
        if (a->growth.dimensions.at[i] != b->growth.dimensions.at[i])
            return a->growth.dimensions.at[i] > b->growth.dimensions.at[i] ? 1 : -1;
    }
    return (length[0] > length[1]) - (length[0] < length[1]);
}

static pfaff__growth keep(pfaff_geometry *geometry, pfaff__growth growth)
{
    pfaff__growth kept = {.is_complete = growth.is_complete};
    for (size_t i = 0; i < growth.dimensions.count; i++)
        PFAFF__PUSH(&geometry->heap, kept.dimensions, growth.dimensions.at[i]);
    return kept;
}

static void survey_forms(surveyor *v, pfaff__survey *survey)
{
    pfaff_geometry *geometry = v->space->geometry;
    flag start = {.spot = pfaff__start_spot(v->space)}, generic = {0};
    grow_regularly(v, &start);
    /* Nothing beats a span that is full at once; and what is too much at the start is too much elsewhere. */
    bool is_settled =
        start.growth.dimensions.count &&
        (!start.growth.is_complete || (start.basis.rank == v->forms.rows && start.span.rank == start.ceiling &&
                                       start.growth.dimensions.count <= 2));
    for (int i = 0; i < GENERIC_POINTS && !is_settled; i++) {
        flag other = {0};
        if (!pfaff__wander(v->space, &v->forms, i == GENERIC_POINTS - 1, &v->seed, &other.spot))
            continue;
        grow_regularly(v, &other);
        generic = compare(&other, &generic) > 0 ? other : generic;
        is_settled = other.growth.dimensions.count && !other.growth.is_complete;
    }
    if (compare(&start, &generic) >= 0)
        generic = start;
    survey->loses_rank = start.growth.dimensions.count && start.basis.rank < generic.basis.rank;
    if (!survey->loses_rank && compare(&start, &generic) < 0)
        grow_exhaustively(v, &start, &generic);
    survey->has_time = v->forms.has_time;
    survey->states = v->forms.states - v->forms.clocks;
    survey->dimension = v->forms.axes - v->forms.clocks - generic.basis.holonomic_rank;
    survey->generic = keep(geometry, generic.growth);
    survey->at_start = keep(geometry, survey->loses_rank ? (pfaff__growth){0} : start.growth);
    if (!generic.growth.dimensions.count)
        pfaff__append(&survey->verdict, "the rows are not finite at the start, or near it");
}

/* Holonomic rows are integrable as they stand, however many there are. */
static bool take_holonomic(pfaff__space *space, pfaff__survey *survey)
{
    const pfaff_system *s = space->s;
    pfaff_geometry *geometry = space->geometry;
    unsigned uses = 0;
    for (size_t k = 0; k < s->m; k++) {
        if (pfaff__row_holds(geometry, k) && s->rows.at[k].kind != PFAFF_CONSTRAINT_HOLONOMIC)
            return false;
        uses |= pfaff__row_holds(geometry, k) ? pfaff__row_uses(space, k) : 0;
    }
    bool needs_look = uses & (USES(VAR_STATE) | USES(VAR_TIME)) || geometry->is_singular;
    if (needs_look && s->n <= PFAFF__MOST_AXES / 8 && !s->has_callbacks)
        return false;
    survey->has_time = uses & (USES(VAR_STATE) | USES(VAR_TIME));
    survey->dimension = s->n - geometry->rank + survey->has_time;
    survey->generic.is_complete = true;
    PFAFF__PUSH(&geometry->heap, survey->generic.dimensions, survey->dimension);
    survey->at_start = survey->generic;
    return true;
}

void pfaff__survey_rows(pfaff__space *space, void *unused)
{
    (void)unused;
    pfaff__survey *survey = memset(&space->geometry->survey, 0, sizeof *survey);
    if (!take_holonomic(space, survey)) {
        surveyor v = {.space = space, .seed = 1};
        pfaff__open_graph(space);
        const char *obstacle = pfaff__gather_forms(space, &v.forms);
        if (obstacle)
            pfaff__append(&survey->verdict, "%s", obstacle);
        else
            survey_forms(&v, survey);
    }
    pfaff__give_verdict(space->geometry);
    survey->is_done = true;
}
