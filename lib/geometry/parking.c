/* From two poses to the search of parking.h and back, with all that allows for rounding. */
#include "geometry/parking.h"
#include "base/context.h"
#include <string.h>

#define FARTHEST 1e150 /* radii; the search squares them */
#define FORGIVEN 1e-10 /* of the radius, or of a shorter move */

/* How the problem was brought to its standard form. */
typedef struct {
    int side, gear; /* -1 if they were exchanged */
    bool is_reversed;
    double slack; /* how far rounding may have moved the target, in radii */
    double play;  /* and turned it */
} reduction;

/* The library's sine takes off any number of turns exactly, which a division by a rounded 2 pi does not. */
static double without_turns(double heading)
{
    return fabs(heading) <= 2 * PFAFF__PI ? heading : atan2(sin(heading), cos(heading));
}

/* Rounding of the radius counts too, as in r - r cos(h), but never for more than a hundredth of the move. Where
 * the numbers are too coarse to place a circle at all, they are taken as exact. */
static double slack_of(const double from[3], const double to[3], double radius, double extent, double play)
{
    double places = DBL_EPSILON * (fabs(from[0]) + fabs(from[1]) + fabs(to[0]) + fabs(to[1])) / radius;
    return pfaff__smaller(places, 1e-3) + play * extent +
           pfaff__smaller(play, (extent + fabs(to[2] - from[2])) / 100);
}

static reduction reduce(pfaff__parking *p, const double from[3], const double to[3], double radius)
{
    double blur = pfaff__smaller(DBL_EPSILON * (fabs(from[2]) + fabs(to[2])), 1e-6);
    double heading = without_turns(from[2]), turn = pfaff__least_arc(without_turns(to[2]) - heading, false);
    heading += turn / 2;
    turn = fabs(turn) <= blur ? 0 : turn;
    double dx = (to[0] - from[0]) / radius, dy = (to[1] - from[1]) / radius;
    double sine = sin(heading), cosine = cos(heading), x = dx * cosine + dy * sine, y = dy * cosine - dx * sine;

    /* Exchanging the gears changes the signs of x and the turn; the sides, of y and the turn; and reversing the
     * order of the segments, that of y. */
    reduction r = {.gear = x < 0 && !p->is_forward_only ? -1 : 1, .play = blur + 4 * DBL_EPSILON};
    r.side = r.gear * turn < 0 ? -1 : 1;
    r.is_reversed = r.side * y < 0;
    p->x = r.gear * x;
    p->y = fabs(y);
    p->turn = fabs(turn);
    p->sine = sin(p->turn / 2);
    p->cosine = cos(p->turn / 2);
    r.slack = slack_of(from, to, radius, fabs(x) + p->y + p->turn, r.play);
    return r;
}

/* An arc with a straight before or after it, either of which may be missing. */
static void try_one_arc(pfaff__parking *p, int side, bool comes_first, double slack)
{
    pfaff__planar gap = pfaff__centre_gap(p, side, side);
    double sine = comes_first ? p->sine : -p->sine;
    if (fabs(gap.y * p->cosine - gap.x * sine) > slack)
        return;
    double straight = gap.x * p->cosine + gap.y * sine,
           arc = pfaff__least_arc(side * p->turn, p->is_forward_only);
    straight = fabs(straight) <= slack ? 0 : straight;
    double length = fabs(straight) + fabs(arc);
    if (length >= p->to_beat || (straight < 0 && p->is_forward_only))
        return;
    p->best = comes_first ? (pfaff__word){2, {side, PFAFF__STRAIGHT}, {arc, straight}}
                          : (pfaff__word){2, {PFAFF__STRAIGHT, side}, {straight, arc}};
    p->to_beat = length - 4 * slack;
}

/* Paths of up to two segments that arrive but for rounding. Beside those, the exact path has slivers or, going
 * forward only, a whole turn more. So it must be clearly shorter to take their place. */
static void try_short_words(pfaff__parking *p, double slack)
{
    for (int side = PFAFF__LEFT; side >= PFAFF__RIGHT; side -= 2) {
        try_one_arc(p, side, true, slack);
        try_one_arc(p, side, false, slack);
    }
    for (int side = PFAFF__LEFT; side >= PFAFF__RIGHT; side -= 2) {
        if (fabs(pfaff__clearance(p, side)) > 4 * slack)
            continue;
        double before = p->to_beat;
        pfaff__close_word(p, &(pfaff__word){2, {side, -side}, {0}}, (pfaff__planar){0, -side});
        if (p->to_beat < before)
            p->to_beat -= 4 * slack;
    }
}

/* Going forward only, a goal just inside a turning circle costs a whole turn. One that was written with eleven
 * decimals is surely meant to be on it, so a miss that small is taken where it saves far more. */
static void forgive_decimals(pfaff__parking *p, reduction *r, double headings_apart)
{
    double slack = FORGIVEN * pfaff__smaller(fabs(p->x) + p->y + headings_apart, 1);
    if (p->to_beat < PFAFF__PI || slack <= r->slack)
        return;
    double exact = p->to_beat, worthwhile = p->to_beat -= 100 * FORGIVEN;
    try_short_words(p, slack);
    if (p->to_beat < worthwhile)
        r->slack = r->play = slack;
    else
        p->to_beat = exact;
}

/* Undoes the reduction, drops what moves the end by less than rounding, and joins like neighbours. */
static double write_path(const pfaff__parking *p, const reduction *r, double radius, double *path)
{
    double least_arc = pfaff__smaller(2 * r->play, r->slack / (1 + pfaff__larger(p->to_beat, 0))), total = 0;
    int count = 0;
    for (int k = 0; k < p->best.count; k++) {
        int i = r->is_reversed ? p->best.count - 1 - k : k;
        if (fabs(p->best.length[i]) <= (p->best.side[i] == PFAFF__STRAIGHT ? r->slack : least_arc))
            continue;
        double curvature = r->side * p->best.side[i] / radius;
        if (count == 0 || path[count - 2] != curvature) {
            path[count] = curvature;
            count += 2;
        }
        path[count - 1] += r->gear * p->best.length[i] * radius;
    }
    for (int i = 1; i < count; i += 2)
        total += fabs(path[i]);
    return total;
}

static const char *fault_of(const double from[3], const double to[3], double radius, pfaff_gears gears)
{
    if (!from || !to)
        return "a pose is NULL";
    if (!pfaff__finite(from, 3))
        return "the first pose is not finite";
    if (!pfaff__finite(to, 3))
        return "the last pose is not finite";
    if (!(radius > 0 && radius <= DBL_MAX))
        return "the turning radius must be positive and finite";
    if (radius < DBL_MIN)
        return "the turning radius is too small for its curvature to be a number";
    if (gears != PFAFF_GEARS_BOTH && gears != PFAFF_GEARS_FORWARD)
        return "the gears must be PFAFF_GEARS_BOTH or PFAFF_GEARS_FORWARD";
    if ((fabs(to[0] - from[0]) + fabs(to[1] - from[1])) / radius > FARTHEST)
        return "the poses are too far apart: over 1e150 turning radii, or over the largest number";
    return NULL;
}

pfaff_status pfaff_parking_find(const double from[3], const double to[3], double radius, pfaff_gears gears,
                                double segments[2 * PFAFF_PARKING_SEGMENTS], double *length,
                                pfaff_context *context)
{
    const char *fault = fault_of(from, to, radius, gears);
    if (fault)
        return pfaff__context_report(context, PFAFF_E_ARGUMENT, fault);
    pfaff__parking p = {.is_forward_only = gears == PFAFF_GEARS_FORWARD, .to_beat = INFINITY};
    reduction r = reduce(&p, from, to, radius);
    try_short_words(&p, r.slack);
    if (p.is_forward_only) {
        pfaff__try_dubins(&p);
        forgive_decimals(&p, &r, fabs(to[2] - from[2]));
    } else {
        pfaff__try_reeds_shepp(&p);
    }

    double path[2 * PFAFF_PARKING_SEGMENTS] = {0}, total = write_path(&p, &r, radius, path);
    if (!isfinite(total))
        return pfaff__context_report(context, PFAFF_E_NONFINITE, "the path is longer than the largest number");
    if (segments)
        memcpy(segments, path, sizeof path);
    if (length)
        *length = total;
    return pfaff__context_report(context, PFAFF_OK, "");
}

pfaff_status pfaff_parking_sample(const double from[3], const double segments[2 * PFAFF_PARKING_SEGMENTS],
                                  double distance, double pose[3])
{
    if (!from || !segments || !pose || !isfinite(distance) ||
        !pfaff__finite(segments, (size_t)2 * PFAFF_PARKING_SEGMENTS))
        return PFAFF_E_ARGUMENT;

    /* In the frame of the start, so that a far origin or a heading of many turns rounds only once. */
    double x = 0, y = 0, turn = 0, begin = 0;
    for (int i = 0; i < 2 * PFAFF_PARKING_SEGMENTS && distance > 0 && distance >= begin; i += 2) {
        double end = begin + fabs(segments[i + 1]);
        double step = distance >= end ? segments[i + 1] : copysign(distance - begin, segments[i + 1]);
        double half = segments[i] * step / 2, chord = half == 0 ? step : step * (sin(half) / half);
        x += chord * cos(turn + half);
        y += chord * sin(turn + half);
        turn += 2 * half;
        begin = end;
    }
    double sine = sin(from[2]), cosine = cos(from[2]);
    double reached[3] = {from[0] + (x * cosine - y * sine), from[1] + (x * sine + y * cosine), from[2] + turn};
    if (!pfaff__finite(reached, 3))
        return PFAFF_E_ARGUMENT;
    memcpy(pose, reached, sizeof reached);
    return PFAFF_OK;
}
