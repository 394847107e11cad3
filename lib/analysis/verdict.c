/* What the modes come to in words, and what they cannot be trusted for. */
#include "analysis/spectrum.h"
#include "solve/contact.h"
#include <string.h>

/* The position or state that has the most of a shape's energy; or else the velocity. */
static const char *chief_of(const pfaff__point *p, const double *shape)
{
    size_t n = p->s->n, chief = 0;
    double most = 0;
    for (size_t i = 0; i < p->s->ny; i++) {
        double size = hypot(shape[2 * i], shape[2 * i + 1]) / p->unit[i] * (i >= n && i < 2 * n ? 1e-6 : 1);
        chief = size > most ? i : chief;
        most = pfaff__larger(size, most);
    }
    return pfaff__name_in_y(p->s, chief);
}

/* A position that nothing depends on is only carried along by the mode: a bicycle falls over in its lean,
 * however far it runs off meanwhile. */
static const char *cause_of(const pfaff__point *p, const pfaff__spectrum *spectrum, const double *shapes,
                            size_t mode)
{
    size_t ny = p->s->ny;
    double *shape = pfaff__clone(p->heap, shapes + 2 * ny * mode, 2 * ny);
    for (size_t k = 0; k < spectrum->a.rows && spectrum->modes[k].re == 0 && spectrum->modes[k].im == 0; k++) {
        const double *neutral = shapes + 2 * ny * k;
        for (size_t i = 0; i < 2 * ny; i++)
            shape[i] *= fabs(neutral[i / 2 * 2]) > 1e-6 ? 1e-3 : 1;
    }
    return chief_of(p, shape);
}

static void describe_growth(const pfaff__point *p, const pfaff__spectrum *spectrum, const double *shapes,
                            pfaff__message *verdict)
{
    size_t fastest = 0;
    for (size_t i = 0; i < spectrum->a.rows; i++)
        fastest = spectrum->modes[i].re > spectrum->modes[fastest].re ? i : fastest;
    const pfaff__mode *mode = &spectrum->modes[fastest];
    pfaff__append(verdict, "unstable: %s, mostly in %s, doubles in a time of %s",
                  mode->im != 0 ? "an oscillation" : "a departure", cause_of(p, spectrum, shapes, fastest),
                  pfaff__show_digits(log(2) / mode->re, 4).text);
}

void pfaff__write_verdict(const pfaff__point *p, const pfaff__spectrum *spectrum, const double *shapes,
                          pfaff__message *verdict)
{
    size_t d = spectrum->a.rows, zeros = 0, undamped = 0;
    double slowest = INFINITY;
    for (size_t i = 0; i < d; i++) {
        const pfaff__mode *mode = &spectrum->modes[i];
        zeros += mode->re == 0 && mode->im == 0;
        undamped += mode->re == 0 && mode->im != 0;
        slowest = mode->re < 0 ? fmin(-mode->re, slowest) : slowest;
    }
    verdict->text[0] = 0;
    if (pfaff__stability_of(spectrum) == PFAFF_STABILITY_UNSTABLE) {
        describe_growth(p, spectrum, shapes, verdict);
        return;
    }
    pfaff__numeral least = pfaff__show_digits(spectrum->resolution, 1);
    if (d == 0)
        pfaff__append(verdict, "stable: nothing is free to move");
    else if (zeros == d)
        pfaff__append(verdict, "neutral: every eigenvalue is zero (to %s), so higher orders decide",
                      least.text);
    if (zeros == d)
        return;
    pfaff__append(verdict, "stable");
    if (zeros > 0)
        pfaff__append(verdict, " but for %zu zero eigenvalue%s (to %s), along which it may drift", zeros,
                      zeros > 1 ? "s" : "", least.text);
    if (undamped == 0)
        pfaff__append(verdict, ": every %smode decays, the slowest by half in a time of %s",
                      zeros ? "other " : "", pfaff__show_digits(log(2) / slowest, 4).text);
    else
        pfaff__append(verdict, ": no mode grows, but %s without damping",
                      zeros + undamped == d ? "it oscillates" : "some oscillate");
}

/* The force that is usual on a row, and its usual gap. */
static void measure_row(const pfaff__point *p, size_t k, const double *sizes, double *force, double *gap)
{
    const pfaff__pattern *pattern = &p->s->jacobian;
    double level = 0, slope = 0;
    *gap = 0;
    for (size_t i = 0; i < p->s->n; i++)
        level = pfaff__larger(fabs(p->e->force[i]) * p->unit[i], level);
    for (size_t at = pattern->first.at[k]; at < pattern->first.at[k + 1]; at++) {
        size_t j = pattern->column.at[at];
        slope += fabs(p->e->jacobian[at]) * p->unit[j];
        *gap += fabs(p->e->jacobian[at]) *
                sizes[p->s->rows.at[k].kind == PFAFF_CONSTRAINT_HOLONOMIC ? j : p->s->n + j];
    }
    *force = slope > 0 ? level / slope : 0;
}

static const char *edge_of(const pfaff__point *p, size_t contact, const double *sizes)
{
    const pfaff__contact *c = &p->s->contacts.at[contact];
    pfaff_mode mode = pfaff__mode_of(p->solver, c);
    double force, gap;
    measure_row(p, c->first, sizes, &force, &gap);
    if (c->law == LAW_CLUTCH || !p->solver->gauge[contact].enabled)
        return NULL;
    if (mode == PFAFF_MODE_HOLDING && pfaff__headroom(p->solver, c) <= 1e-8 * force)
        return c->law == LAW_FRICTION ? "is on the point of slipping; the modes take it to stick"
                                      : "carries no load; the modes take it to stay closed";
    if (mode == PFAFF_MODE_OFF && c->law == LAW_ONE_SIDED &&
        c->side * (c->has_gap ? p->e->gap : p->e->slip)[c->first] <= 1e-8 * gap)
        return "only just touches; the modes take it to stay open";
    if (mode == PFAFF_MODE_SLIDING && pfaff__length(p->e->slip + c->first, c->rows) <= 1e-8 * gap)
        return "is on the point of sticking; the modes take it to slide";
    return NULL;
}

void pfaff__note_edges(pfaff__point *p)
{
    const pfaff_system *s = p->s;
    pfaff__point_sizes(p, p->spare);
    if (!pfaff__point_passes(p, pfaff__evaluate_limits(p->e, p->y)) ||
        !pfaff__point_passes(p, pfaff__evaluate_law(p->e, PROGRAM_TRIGGERS, p->y)))
        pfaff__point_fail(p);
    for (size_t i = 0, noted = 0; i < s->contacts.count && noted < 8; i++) {
        const char *edge = edge_of(p, i, p->spare);
        if (edge)
            pfaff__append(&p->notes, "constraint '%s' %s\n", s->contacts.at[i].name, edge);
        noted += edge != NULL;
    }
    for (size_t i = s->triggers.count - s->kinks; i < s->triggers.count; i++) {
        const pfaff__trigger *kink = &s->triggers.at[i];
        if (p->e->results[PROGRAM_TRIGGERS][i] != 0 || !kink->place.source ||
            !(pfaff__uses(&s->graph, kink->function) & (USES_COORDINATES | USES(VAR_STATE))))
            continue;
        pfaff__append(&p->notes, "the state is on the corner at ");
        pfaff__append_place(&p->notes, kink->place);
        pfaff__append(&p->notes, "; the modes are those of one side\n");
        break;
    }
}

/* Spare rows that stay spare leave a self-stress no work to do at second order either: S . (dA w) w = 0. */
void pfaff__require_regular(pfaff__point *p)
{
    const pfaff_system *s = p->s;
    pfaff__tangent *t = &p->tangent;
    double *w = memset(p->direction, 0, s->ny * sizeof *w), *rows = t->v.dresults[PROGRAM_ROWS];
    uint64_t seed = 1;
    for (size_t j = p->chart.positions; j < p->chart.positions + p->chart.velocities; j++) {
        double share = pfaff__scatter(&seed) * p->unit[p->chart.entry[j] - s->n];
        for (size_t i = 0; i < s->n; i++)
            w[i] += share * pfaff__column(p->chart.basis, j)[s->n + i];
    }
    if (t->active == t->holding || !pfaff__point_passes(p, pfaff__vary(&t->v, PROGRAM_ROWS, w)))
        return;
    double level = 0, size = pfaff__point_norm(p, w, 0, s->n);
    for (size_t j = 0; j < t->holding; j++) {
        for (size_t at = s->jacobian.first.at[t->row[j]]; at < s->jacobian.first.at[t->row[j] + 1]; at++)
            level =
                fmax(fabs(rows[at]) * size * p->unit[s->jacobian.column.at[at]] * t->scale[s->n + j], level);
    }
    for (size_t i = 0; i < t->holding - t->active; i++) {
        const double *stress = t->stresses + i * t->holding;
        double work = 0, terms = 0, most = 0;
        size_t chief = 0;
        for (size_t j = 0; j < t->holding; j++) {
            double part = stress[j] * pfaff__row_times(&s->jacobian, rows, t->row[j], w);
            work += part;
            terms += fabs(stress[j]) / t->scale[s->n + j] * level;
            chief = fabs(part) > most ? t->row[j] : chief;
            most = pfaff__larger(fabs(part), most);
        }
        if (fabs(work) <= 1e-5 * terms)
            continue;
        p->status = pfaff__blame(p->e, PFAFF_E_SINGULAR, s->rows.at[chief].constraint,
                                 "depends on others only in this very position, where the motion branches or "
                                 "locks; a singular position has no modes");
        pfaff__point_fail(p);
    }
}
