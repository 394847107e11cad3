/* The figures of a picture: what the model draws, and what stands in where it draws nothing. */
#include "picture/picture.h"
#include <math.h>
#include <string.h>

enum { CURVE_PIECES = 240, MOST_FIGURES = 4000, MOST_POINTS = 12000, MOST_CORNERS = 200, MOST_TRAILS = 3 };

void pfaff__begin_figure(pfaff__studio *it, pfaff__shape_kind kind)
{
    PFAFF__PUSH(&it->p->heap, it->p->figures, (pfaff__figure){.kind = kind, .first = it->points.count});
}

void pfaff__add_spot(pfaff__studio *it, pfaff__triple spot)
{
    pfaff__figure *figure = &it->p->figures.at[it->p->figures.count - 1];
    PFAFF__PUSH(it->heap, it->points, spot);
    figure->count++;
    figure->moves |= !pfaff__all_fixed(it->g, spot.x, 3);
}

void pfaff__add_figure(pfaff__studio *it, pfaff__shape_kind kind, const pfaff__triple *spots, size_t count)
{
    pfaff__begin_figure(it, kind);
    for (size_t i = 0; i < count; i++)
        pfaff__add_spot(it, spots[i]);
}

void pfaff__add_round(pfaff__studio *it, pfaff__shape_kind kind, const pfaff__pose *pose, pfaff__node radius,
                      pfaff__triple axis)
{
    pfaff__graph *g = it->g;
    pfaff__node frame[9] = {[0] = PFAFF__ONE, [4] = PFAFF__ONE, [8] = PFAFF__ONE};
    if (pfaff__dot(g, axis.x, axis.x, 3) != PFAFF__ZERO) {
        pfaff__normalize(g, axis.x, 3);
        pfaff__quaternion_matrix(g, pfaff__quaternion_between(g, frame + 6, axis.x), true, frame);
    }
    pfaff__triple centre = pfaff__spot_of(pose->at);
    size_t axes = kind == SHAPE_SPHERE ? 3 : 2;
    if (it->p->dimensions == 2 || (kind == SHAPE_SPHERE && !pose->rotation && pose->angle == PFAFF__ZERO))
        axes = 1;
    pfaff__add_figure(it, it->p->dimensions == 2 ? SHAPE_DISK : kind, &centre, 1);
    for (size_t k = 0; k < axes; k++) {
        pfaff__triple spoke =
            pfaff__spot_turned(g, pose, (pfaff__triple){{frame[k], frame[3 + k], frame[6 + k]}});
        pfaff__add_spot(it, pfaff__spot_along(g, centre, radius, spoke));
    }
    /* One that does not turn has no spokes. */
    it->p->figures.at[it->p->figures.count - 1].is_filled = !pose->rotation && pose->angle == PFAFF__ZERO;
}

typedef struct {
    pfaff__graph *g;
    pfaff__node value;
} place_on_curve;

static pfaff__node put_in_place(void *user, pfaff__node leaf)
{
    const place_on_curve *place = user;
    return pfaff__cell_of(place->g, leaf).b == 0 ? place->value : leaf;
}

static void add_curve(pfaff__studio *it, const pfaff__drawing *d)
{
    pfaff__graph *g = it->g;
    place_on_curve place = {g, PFAFF__ZERO};
    pfaff__rewriter rewriter = {.uses = USES(VAR_DRAWN), .leaf = put_in_place, .user = &place};
    size_t pieces = it->scope->drawings.count > 100 ? CURVE_PIECES / 10 : CURVE_PIECES;
    pfaff__begin_figure(it, SHAPE_CURVE);
    for (size_t k = 0; k <= pieces; k++) {
        double share = (double)k / (double)pieces;
        place.value = pfaff__add(g, pfaff__scale(g, 1 - share, d->from), pfaff__scale(g, share, d->to));
        pfaff__triple spot;
        for (size_t i = 0; i < 3; i++)
            spot.x[i] = pfaff__rewrite(g, &rewriter, d->points.at[0].x[i]);
        pfaff__add_spot(it, spot);
        pfaff__map_clear(g, &rewriter.images);
    }
    pfaff__rewriter_release(g, &rewriter);
    it->p->figures.at[it->p->figures.count - 1].is_filled = d->is_filled;
}

static void add_drawing(pfaff__studio *it, const pfaff__drawing *d)
{
    bool is_round = d->kind == SHAPE_DISK || d->kind == SHAPE_SPHERE;
    pfaff__pose pose = {.angle = d->angle == PFAFF__NONE ? PFAFF__ZERO : d->angle, .rotation = d->rotation};
    memcpy(pose.at, d->points.at[0].x, sizeof pose.at);
    if (d->kind == SHAPE_CURVE)
        add_curve(it, d);
    else if (is_round)
        pfaff__add_round(it, d->kind, &pose, d->radius, d->vector);
    else
        pfaff__add_figure(it, d->kind, d->points.at, d->points.count);
    if (d->kind == SHAPE_PLANE)
        pfaff__add_spot(it, pfaff__spot_along(it->g, d->points.at[0], PFAFF__ONE, d->vector));
    pfaff__figure *figure = &it->p->figures.at[it->p->figures.count - 1];
    figure->label = d->label;
    figure->colour = d->colour;
    it->has_drawn_shapes |=
        figure->moves && d->kind != SHAPE_POINT && d->kind != SHAPE_SPRING && d->kind <= SHAPE_SPHERE;
    if (it->s->bodies.count == 0 && !pfaff__all_fixed(it->g, d->points.at[0].x, 3) &&
        (is_round || d->kind == SHAPE_POINT))
        PFAFF__PUSH(it->heap, it->bearers,
                    (pfaff__bearer){pose, d->radius, d->rotation || d->angle != PFAFF__NONE});
}

/* The coordinate that is named like another, but for its first letter; or PFAFF__NONE. */
static pfaff__node sibling_of(pfaff__studio *it, const char *name, char letter)
{
    pfaff_quantity quantity;
    size_t index;
    char *other = pfaff__print(it->heap, "%s", name);
    other[0] = letter;
    return pfaff_system_find(it->s, other, &quantity, &index) == PFAFF_OK && quantity == PFAFF_POSITIONS
               ? pfaff__variable(it->g, VAR_POSITION, index)
               : PFAFF__NONE;
}

/* Coordinates such as x and y, or x[2], y[2] and z[2], are taken for a point. */
static void guess_points(pfaff__studio *it)
{
    for (size_t j = 0; j < it->s->n; j++) {
        const char *name = it->s->coordinates.at[j].name;
        pfaff__node y = name[0] == 'x' ? sibling_of(it, name, 'y') : PFAFF__NONE;
        if (y == PFAFF__NONE)
            continue;
        pfaff__node z = sibling_of(it, name, 'z');
        pfaff__bearer point = {
            .pose.at = {pfaff__variable(it->g, VAR_POSITION, j), y, z == PFAFF__NONE ? 0 : z}};
        it->p->dimensions = z == PFAFF__NONE ? it->p->dimensions : 3;
        PFAFF__PUSH(it->heap, it->bearers, point);
        if (!it->has_drawn_shapes)
            pfaff__add_figure(it, SHAPE_POINT, (pfaff__triple[]){pfaff__spot_of(point.pose.at)}, 1);
    }
}

static void find_dimensions(pfaff__studio *it)
{
    it->p->dimensions = 2;
    for (size_t i = 0; i < it->scope->drawings.count; i++)
        it->p->dimensions = it->scope->drawings.at[i].dimensions == 3 ? 3 : it->p->dimensions;
    for (size_t i = 0; i < it->scope->solids.count; i++) {
        const pfaff__solid *solid = &it->scope->solids.at[i];
        it->p->dimensions = solid->outline.dimensions == 3 || solid->now.rotation ? 3 : it->p->dimensions;
    }
}

static void find_up(pfaff__studio *it)
{
    pfaff__tracing gravity = pfaff__tracing_of(it, it->heap, it->s->gravity, 3);
    const double *field = pfaff__run_tracing(it->p, &gravity);
    size_t strongest = 2;
    for (size_t i = 0; i < 2; i++)
        strongest = fabs(field[i]) > fabs(field[strongest]) ? i : strongest;
    it->p->up[strongest] = field[strongest] > 0 ? -1 : 1;
}

/* Of many things, only the last leaves a trail. */
static void add_trails(pfaff__studio *it)
{
    for (size_t i = 0; i < it->p->figures.count; i++) {
        if (it->p->figures.at[i].kind == SHAPE_TRAIL)
            return;
    }
    size_t count = it->bearers.count;
    for (size_t i = count > MOST_TRAILS ? count - 1 : 0; i < count; i++)
        pfaff__add_figure(it, SHAPE_TRAIL, (pfaff__triple[]){pfaff__spot_of(it->bearers.at[i].pose.at)}, 1);
}

void pfaff__gather_scene(pfaff__studio *it)
{
    find_dimensions(it);
    find_up(it);
    for (size_t i = 0; i < it->scope->drawings.count; i++) {
        if (it->scope->drawings.at[i].kind != SHAPE_FORCE)
            add_drawing(it, &it->scope->drawings.at[i]);
    }
    pfaff__draw_bodies(it);
    if (it->s->bodies.count == 0 && it->bearers.count == 0)
        guess_points(it);
    add_trails(it);
}

/* Where a rod or a spring that moves has an end that does not. */
static void add_pivots(pfaff__studio *it)
{
    for (size_t i = 0, count = it->p->figures.count; i < count; i++) {
        pfaff__figure f = it->p->figures.at[i];
        for (size_t k = 0; f.moves && (f.kind == SHAPE_ROD || f.kind == SHAPE_SPRING) && k < f.count; k++) {
            pfaff__triple end = it->points.at[f.first + k];
            if (pfaff__all_fixed(it->g, end.x, 3))
                pfaff__add_figure(it, SHAPE_PIN, &end, 1);
        }
    }
}

/* Each kind is thinned by itself, so that the floor stays under a great pile. */
static void thin_figures(pfaff_picture *p, size_t points)
{
    size_t stride = 1 + (size_t)fmax((double)p->figures.count / MOST_FIGURES, (double)points / MOST_POINTS);
    size_t seen[SHAPES] = {0}, kept = 0;
    points = 0;
    for (size_t i = 0; i < p->figures.count; i++) {
        pfaff__figure figure = p->figures.at[i];
        if (seen[figure.kind]++ % stride != 0 || points + figure.count > 2 * (size_t)MOST_POINTS)
            continue;
        points += figure.count;
        p->figures.at[kept++] = figure;
    }
    p->left_out = p->figures.count - kept;
    p->figures.count = kept;
}

void pfaff__finish_scene(pfaff__studio *it)
{
    pfaff_picture *p = it->p;
    add_pivots(it);
    thin_figures(p, it->points.count);
    p->corner = PFAFF__NEW(&p->heap, uint32_t, MOST_CORNERS);
    pfaff__nodes nodes = {0};
    for (pfaff__figure *f = p->figures.at; f && f < p->figures.at + p->figures.count; f++) {
        size_t first = nodes.count / 3;
        bool has_corners =
            f->moves && (f->kind == SHAPE_ROD || f->kind == SHAPE_POLYGON || f->kind == SHAPE_LINK);
        for (size_t k = 0; k < f->count; k++) {
            for (size_t i = 0; i < 3; i++)
                PFAFF__PUSH(it->heap, nodes, it->points.at[f->first + k].x[i]);
            if (has_corners && p->corners < MOST_CORNERS)
                p->corner[p->corners++] = (uint32_t)(first + k);
        }
        f->first = first;
        p->moving_points += f->moves ? f->count : 0;
    }
    p->scene = pfaff__tracing_of(it, &p->heap, nodes.at, nodes.count);
}
