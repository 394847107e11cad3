#include "system/variation.h"
#include <string.h>

void pfaff__variation_carve(pfaff__variation *v, pfaff__equations *e, pfaff__carver *carver)
{
    const pfaff_system *s = e->system;
    size_t longest = 0;
    v->e = e;
    v->sloped = 0;
    for (unsigned p = 0; p < PROGRAMS; p++) {
        size_t length = pfaff__tape_work(&s->tape[p]) + s->tape[p].outputs;
        v->slopes[p] = pfaff__carve(carver, s->tape[p].length, sizeof *v->slopes[p]);
        v->dresults[p] = pfaff__carve_doubles(carver, s->tape[p].outputs);
        longest = length > longest ? length : longest;
    }
    v->changes = pfaff__carve_doubles(carver, longest);
    v->kept = pfaff__carve_doubles(carver, longest);
    v->y = pfaff__carve_doubles(carver, s->ny);
    v->shifted = pfaff__carve_doubles(carver, s->ny);
    v->dsetting = pfaff__carve_doubles(carver, s->setting_length);
    v->kept_setting = pfaff__carve_doubles(carver, s->setting_length);
}

void pfaff__vary_about(pfaff__variation *v, const double *y)
{
    memcpy(v->y, y, v->e->system->ny * sizeof *y);
    memset(v->dsetting, 0, v->e->system->setting_length * sizeof *v->dsetting);
    v->sloped = 0;
}

/* The largest share of its size by which a value changes; the first of those sizes that is not zero counts. */
static double share_of(const double *values, const double *changes, size_t count, double usual)
{
    double share = 0;
    for (size_t i = 0; i < count; i++) {
        double size = pfaff__larger(fabs(values[i]), usual);
        share = pfaff__larger(fabs(changes[i]) / (size > 0 ? size : 1), share);
    }
    return share;
}

static double stride_of(const pfaff__variation *v, const double *dy)
{
    const pfaff_system *s = v->e->system;
    const uint32_t *at = s->layout.offset;
    const double *setting = v->e->setting;
    double reach = pfaff__largest(v->y, s->n), share = fabs(v->dsetting[0]);
    /* An angle is no coarser for having turned many times. */
    share = pfaff__larger(pfaff__largest(dy, s->n) / (reach > 1e-6 && reach < 1 ? reach : 1), share);
    for (size_t first = s->n, count = s->n; first < s->ny; first += count, count = s->states.count)
        share = pfaff__larger(
            share_of(v->y + first, dy + first, count, pfaff__larger(pfaff__largest(v->y + first, count), 1e-3)),
            share);
    for (unsigned kind = VAR_PARAMETER; kind <= VAR_MULTIPLIER; kind++) {
        size_t first = at[kind], count = at[kind + 1] - first;
        double usual = kind > VAR_PARAMETER ? pfaff__largest(setting + first, count) : 0;
        share = pfaff__larger(share_of(setting + first, v->dsetting + first, count, usual), share);
    }
    return share > 0 ? 1e-3 / share : 0;
}

static pfaff_status evaluate(pfaff__equations *e, pfaff__program program, const double *y)
{
    pfaff__tape_prepare(&e->system->tape[program], e->setting, e->work[program]);
    return program == PROGRAM_INERTIA   ? pfaff__evaluate_inertia(e, y)
           : program == PROGRAM_ROWS    ? pfaff__evaluate_rows(e, y, true)
           : program == PROGRAM_OUTPUTS ? pfaff__evaluate_outputs(e, y)
                                        : pfaff__evaluate_law(e, program, y);
}

/* Of the fourth order and with long strides, since the callbacks' own derivatives may be differences too. */
static pfaff_status take_differences(pfaff__variation *v, pfaff__program program, const double *dy)
{
    static const double place[] = {-2, -1, 1, 2}, weight[] = {1, -8, 8, -1};
    pfaff__equations *e = v->e;
    const pfaff_system *s = e->system;
    size_t count = s->tape[program].outputs;
    double stride = stride_of(v, dy), *sum = memset(v->dresults[program], 0, count * sizeof *sum);
    memcpy(v->kept, e->results[program], count * sizeof *sum);
    memcpy(v->kept_setting, e->setting, s->setting_length * sizeof *sum);
    pfaff_status status = PFAFF_OK;
    for (size_t k = 0; k < 4 && stride > 0 && status == PFAFF_OK; k++) {
        for (size_t i = 0; i < s->ny; i++)
            v->shifted[i] = v->y[i] + place[k] * stride * dy[i];
        for (size_t i = 0; i < s->setting_length; i++)
            e->setting[i] = v->kept_setting[i] + place[k] * stride * v->dsetting[i];
        status = evaluate(e, program, v->shifted);
        for (size_t i = 0; i < count; i++)
            sum[i] += weight[k] * e->results[program][i];
    }
    for (size_t i = 0; i < count && stride > 0; i++)
        sum[i] /= 12 * stride;
    memcpy(e->setting, v->kept_setting, s->setting_length * sizeof *sum);
    memcpy(e->results[program], v->kept, count * sizeof *sum);
    pfaff__tape_prepare(&s->tape[program], e->setting, e->work[program]);
    return status;
}

pfaff_status pfaff__vary(pfaff__variation *v, pfaff__program program, const double *dy)
{
    pfaff__equations *e = v->e;
    const pfaff__tape *tape = &e->system->tape[program];
    if (tape->outputs == 0)
        return PFAFF_OK;
    if (program >= PROGRAM_INERTIA && (e->system->has_callbacks || e->system->signals.count))
        return take_differences(v, program, dy);
    if (!(v->sloped >> program & 1)) {
        pfaff__tape_run(tape, v->y, v->kept, e->setting, e->work[program]);
        pfaff__tape_slopes(tape, e->work[program], v->slopes[program]);
        v->sloped |= 1U << program;
    }
    pfaff__tape_tangent(tape, v->slopes[program], dy, v->dsetting, v->changes, v->dresults[program]);
    return PFAFF_OK;
}

/* As if the host had set it to the value that it has. */
void pfaff__vary_parameter(pfaff__variation *v, size_t index, double *changes)
{
    pfaff__equations *e = v->e;
    const pfaff_system *s = e->system;
    const pfaff__tape *tape = &s->tape[PROGRAM_SETTLE];
    size_t length = s->layout.offset[VAR_ACCELERATION], at = s->layout.offset[VAR_PARAMETER] + index;
    double *given = memcpy(v->kept_setting, e->given, length * sizeof *given), *work = e->work[PROGRAM_SETTLE];
    given[at] = e->setting[at];
    pfaff__tape_prepare(tape, given, work);
    pfaff__tape_run(tape, given, v->kept, given, work);
    pfaff__tape_slopes(tape, work, v->slopes[PROGRAM_SETTLE]);
    memset(given, 0, length * sizeof *given);
    given[at] = 1;
    pfaff__tape_tangent(tape, v->slopes[PROGRAM_SETTLE], given, given, v->changes, changes);
}
