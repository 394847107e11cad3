/* The search for a shortest path: many rough plans from guesses at random, of which the best are refined. */
#include "geometry/mesh.h"
#include "geometry/path.h"
#include <string.h>

enum {
    FEWEST_SEARCHES = 24,
    MOST_SEARCHES = 72,
    AGREEMENT = 3,
    ROUGH_LEVELS = 30,
    MOST_REFINED = 6,
    MOST_ELEMENTS = 400
};

/* Relative to the length: a miss that is good, and one that is no arrival. */
static const double close_miss = 1e-7, wide_miss = 1e-4;

/* Some seconds. */
static const double usual_effort = 4e9;

typedef struct {
    pfaff__mesh mesh;
    size_t finds;
    bool in_pieces;
    pfaff__replayed replayed; /* of no length if it has not arrived */
} candidate;

typedef struct {
    const char *const *names;
    const double *targets;
    size_t count;
    double every;

    pfaff__transfer transfer;
    PFAFF__LIST(candidate) found; /* by rising energy */
    pfaff__mesh nearest;          /* of those that are not admissible */
    size_t searches;
    uint64_t seed;
} search;

static size_t elements_for(const pfaff__transfer *c)
{
    double turning = 0;
    for (size_t j = 0; j < c->n; j++)
        turning = fmax(turning, fabs(c->change[j]) / c->turn[j]);
    return (size_t)fmin(fmax(6, turning / 2), 64);
}

/* The straight way, and after the first time some waves on it. Their size varies widely, since the length of
 * the path may be nothing like that of the straight way. */
static pfaff__mesh guess(search *s)
{
    enum { WAVES = 5 };
    const pfaff__transfer *c = &s->transfer;
    pfaff__mesh mesh = pfaff__mesh_new(c, elements_for(c));
    double length =
        s->found.count ? sqrt(2 * s->found.at[0].mesh.energy) : c->length * pow(1.5, (double)s->searches);
    double size = s->searches ? 0.5 * pow(4, pfaff__scatter(&s->seed)) : 0;
    for (size_t j = 0; j < c->n; j++) {
        double height = size * fmin(length * c->unit[j] / sqrt((double)c->n), 2 * c->turn[j]), waves[WAVES];
        for (size_t k = 0; k < WAVES; k++)
            waves[k] = height * pfaff__scatter(&s->seed) / fmax((double)k, 1.5);
        for (size_t node = 1; node <= PFAFF__ELEMENT * mesh.elements; node++) {
            double t = pfaff__node_time(&mesh, node), *x = &mesh.x[node * c->n + j];
            *x = t * (isnan(c->change[j]) ? waves[0] : c->change[j]);
            for (size_t k = 1; k < WAVES; k++)
                *x += waves[k] * sin(PFAFF__PI * (double)k * t);
        }
    }
    return mesh;
}

static void admit(search *s, pfaff__mesh mesh)
{
    size_t place = 0;
    while (place < s->found.count && s->found.at[place].mesh.energy < mesh.energy * (1 - 1e-3))
        place++;
    if (place < s->found.count && s->found.at[place].mesh.energy < mesh.energy * (1 + 1e-3)) {
        candidate *same = &s->found.at[place];
        pfaff__mesh worse = mesh.energy < same->mesh.energy ? same->mesh : mesh;
        same->mesh = mesh.energy < same->mesh.energy ? mesh : same->mesh;
        same->finds++;
        pfaff__mesh_release(&s->transfer, &worse);
        return;
    }
    PFAFF__PUSH(s->transfer.space->heap, s->found, (candidate){0});
    memmove(s->found.at + place + 1, s->found.at + place, (s->found.count - 1 - place) * sizeof *s->found.at);
    s->found.at[place] = (candidate){.mesh = mesh, .finds = 1};
}

/* A promising plan is refined until its length can be compared. */
static bool shorten(search *s, pfaff__mesh *mesh)
{
    const pfaff__transfer *c = &s->transfer;
    double rival = s->found.count ? s->found.at[0].mesh.energy : INFINITY;
    for (int level = 0; level < ROUGH_LEVELS && mesh->elements < MOST_ELEMENTS / 2; level++) {
        pfaff__descent_end end = pfaff__shorten(c, mesh, rival);
        if (end == DESCENT_LOST)
            return false;
        double tolerance =
            end == DESCENT_COARSE ? PFAFF__COARSE / 4 : 2e-4 + fmax(mesh->energy / rival - 1, 0) / 4;
        if (!pfaff__mesh_refine(c, mesh, end == DESCENT_SETTLED, tolerance))
            return true;
        if (end != DESCENT_SETTLED && !pfaff__make_admissible(c, mesh))
            return false;
    }
    return false;
}

static void search_once(search *s)
{
    const pfaff__transfer *c = &s->transfer;
    pfaff__mesh mesh = guess(s);
    s->searches++;
    if (!pfaff__make_admissible(c, &mesh)) {
        bool is_nearer = isfinite(mesh.excess) && (!s->nearest.elements || mesh.excess < s->nearest.excess);
        pfaff__mesh_release(c, is_nearer ? &s->nearest : &mesh);
        s->nearest = is_nearer ? mesh : s->nearest;
    } else if (shorten(s, &mesh)) {
        admit(s, mesh);
    } else {
        pfaff__mesh_release(c, &mesh);
    }
}

static bool replay(search *s, candidate *plan, bool in_pieces, double within)
{
    plan->in_pieces = in_pieces;
    return pfaff__replay_plan(&s->transfer, &plan->mesh, in_pieces, NULL, 0, &plan->replayed) &&
           plan->replayed.distance + plan->replayed.gaps <= within * plan->replayed.length &&
           plan->replayed.trespass <= fmax(within, close_miss) * plan->replayed.length;
}

/* It stops early if the plan turns out longer than one that has arrived. Errors may grow along a path, as they
 * do when a trailer is backed, so that at last it is replayed in pieces. */
static void refine(search *s, candidate *plan, double rival)
{
    const pfaff__transfer *c = &s->transfer;
    pfaff__mesh *mesh = &plan->mesh;
    int failures = 0;
    for (double tolerance = 1e-10; tolerance > 1e-15 && mesh->elements <= MOST_ELEMENTS;) {
        failures += !pfaff__tighten(c, mesh);
        if (failures > 1 || !(mesh->energy > 0 && mesh->energy < 1.1 * rival))
            return;
        if (mesh->energy > rival &&
            !pfaff__mesh_refine(c, mesh, true, (mesh->energy / rival - 1) / 100 + tolerance))
            return;
        if (mesh->energy > rival || pfaff__mesh_refine(c, mesh, true, tolerance))
            continue;
        if (replay(s, plan, false, close_miss / 100))
            return;
        do
            tolerance /= 100;
        while (tolerance > 1e-15 && !pfaff__mesh_refine(c, mesh, true, tolerance));
    }
    pfaff__tighten(c, mesh);
    if (!replay(s, plan, false, close_miss) && !replay(s, plan, true, close_miss) &&
        !replay(s, plan, false, wide_miss) && !replay(s, plan, true, wide_miss))
        plan->replayed.length = 0;
}

/* If none arrives, all are dropped. */
static candidate *choose(search *s)
{
    candidate *best = NULL;
    for (size_t i = 0; i < s->found.count && (i < MOST_REFINED || !best); i++) {
        candidate *plan = &s->found.at[i];
        double rival = best ? best->mesh.energy : INFINITY;
        if (plan->mesh.energy > 1.03 * rival)
            break;
        refine(s, plan, rival);
        if (best && fabs(plan->mesh.energy / rival - 1) < 1e-4)
            plan->finds = best->finds += plan->finds;
        if (plan->replayed.length > 0 && (!best || plan->replayed.length < best->replayed.length))
            best = plan;
    }
    s->found.count = best ? s->found.count : 0;
    return best;
}

/* The survey counts a closed limit as a row, though a path may leave it. */
static bool has_hidden_integrals(search *s)
{
    pfaff__space *space = s->transfer.space;
    for (size_t k = 0; k < space->s->m; k++) {
        if (pfaff__row_holds(space->geometry, k) && !space->geometry->binds[k])
            return false;
    }
    if (!space->geometry->survey.is_done)
        pfaff__survey_rows(space, NULL);
    return pfaff__survey_trait(&space->geometry->survey, PFAFF_TRAIT_CONTROLLABLE) == 0;
}

static noreturn void give_up(search *s)
{
    pfaff__transfer *c = &s->transfer;
    const pfaff__survey *survey = &c->space->geometry->survey;
    pfaff__message words = {""};
    if (has_hidden_integrals(s)) {
        const pfaff__growth *growth = survey->at_start.is_complete ? &survey->at_start : &survey->generic;
        pfaff__append(
            &words,
            "the target cannot be reached: the constraints keep the start on a surface of %zu of the %zu "
            "dimensions, and no path on it leads there",
            growth->dimensions.at[growth->dimensions.count - 1], survey->dimension);
    } else {
        pfaff__append(&words, "no admissible path to the target was found in %zu searches; %s", s->searches,
                      c->limits || c->rows > c->bound ? "the one-sided constraints may bar the way"
                      : c->space->s->m                ? "it may break a constraint, or need more searches"
                                                      : "the outputs may never take those values");
    }
    pfaff__replayed nearest = {0};
    if (s->nearest.elements && pfaff__replay_plan(c, &s->nearest, false, NULL, 0, &nearest) &&
        nearest.trespass <= wide_miss * c->length)
        pfaff__append(&words, ". The nearest ends with %s = %s, not %s", c->names[nearest.worst_goal],
                      pfaff__show_digits(nearest.end, 6).text,
                      pfaff__show_digits(c->targets[nearest.worst_goal], 6).text);
    pfaff__throw(&c->space->job, PFAFF_E_SEARCH, "%s", words.text);
}

/* Rough lengths of one path may differ by more than those that are merged. */
static size_t agreement(const search *s)
{
    size_t finds = 0;
    for (size_t i = 0; i < s->found.count && s->found.at[i].mesh.energy < 1.004 * s->found.at[0].mesh.energy;
         i++)
        finds += s->found.at[i].finds;
    return finds;
}

static bool goes_on(search *s)
{
    size_t asked = s->transfer.space->geometry->searches;
    if (asked)
        return s->searches < asked;
    if (!s->found.count && s->searches == FEWEST_SEARCHES / 2 && has_hidden_integrals(s))
        return false;
    if (*s->transfer.effort > (s->found.count ? usual_effort : 8 * usual_effort))
        return false;
    return s->searches < FEWEST_SEARCHES || (s->searches < MOST_SEARCHES && agreement(s) < AGREEMENT);
}

static void report(search *s, const candidate *best, pfaff_path *path)
{
    const pfaff__transfer *c = &s->transfer;
    const pfaff__replayed *r = &best->replayed;
    path->miss = r->miss;
    pfaff__append(&path->description, "an optimal path%s: the shortest of %zu found, by %zu of %zu searches",
                  c->is_by_drag ? " in the metric of the drag" : "", s->found.count, best->finds, s->searches);
    /* After Good and Turing, the share of lone finds is the chance that the next path is a new one. */
    size_t lone = 0;
    for (size_t i = 0; i < s->found.count; i++)
        lone += s->found.at[i].finds == 1;
    if (best->finds == 1 || 4 * lone > s->searches)
        pfaff__append(&path->warnings, "%s, so more searches may find a shorter one\n",
                      best->finds == 1 ? "only one search found this path" : "new paths were still turning up");
    if (best->in_pieces)
        pfaff__append(
            &path->warnings,
            "errors grow along this path, so that it needs feedback; it was replayed in %zu pieces, with gaps "
            "of %s in all\n",
            best->mesh.elements, pfaff__show_digits(r->gaps, 2).text);
    if (r->distance > 10 * close_miss * r->length)
        pfaff__append(&path->warnings, "the path ends with %s = %s, not %s\n", c->names[r->worst_goal],
                      pfaff__show(r->end).text, pfaff__show(c->targets[r->worst_goal]).text);
    if (r->trespass > 10 * close_miss * r->length)
        pfaff__append(&path->warnings, "the path breaks constraint '%s' by %s\n",
                      c->space->s->rows.at[c->limit_rows.at[r->worst_limit]].constraint->name,
                      pfaff__show_digits(r->trespass / c->place.scale[r->worst_limit], 2).text);
}

static void steer(pfaff__space *space, void *argument)
{
    search *s = argument;
    pfaff__row_time(space, 0, 0, 0, s->every);
    s->transfer = pfaff__transfer_of(space, s->names, s->targets, s->count);
    const pfaff__formula *outputs = pfaff__path_of_motion(space);
    if (s->transfer.length == 0) {
        memcpy(space->y, space->geometry->y, s->transfer.n * sizeof *space->y);
        memset(space->y + s->transfer.n, 0, s->transfer.n * sizeof *space->y);
        pfaff__path_record(space, outputs, 0);
        space->path->miss = 0;
        pfaff__append(&space->path->description, "the start is the target");
        return;
    }
    candidate *best = NULL;
    while (!best && goes_on(s)) {
        while (goes_on(s))
            search_once(s);
        best = choose(s);
    }
    if (!best ||
        !pfaff__replay_plan(&s->transfer, &best->mesh, best->in_pieces, outputs, s->every, &best->replayed))
        give_up(s);
    report(s, best, space->path);
}

pfaff_status pfaff_geometry_steer(pfaff_path **path, pfaff_geometry *geometry, const char *const *names,
                                  const double *values, size_t count, double every)
{
    return pfaff__trace(
        path, geometry, steer,
        &(search){.names = names, .targets = values, .count = count, .every = every, .seed = 1});
}
