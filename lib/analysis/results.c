/* From a point to the arrays of a linearization, in the model's own units. */
#include "analysis/modes.h"
#include "analysis/sensitivity.h"
#include "analysis/spectrum.h"
#include <string.h>

/* The columns, or their changes, from y, the setting and the programs' results. */
static void gather(const pfaff_system *s, const double *y, const double *setting, double *const *results,
                   double *to, size_t stride)
{
    static const pfaff_quantity column_order[] = PFAFF__COLUMN_ORDER;
    const uint32_t *at = s->layout.offset;
    const double *sources[PFAFF__QUANTITIES] = {[PFAFF_TIME] = setting,
                                                [PFAFF_POSITIONS] = y,
                                                [PFAFF_VELOCITIES] = y + s->n,
                                                [PFAFF_STATES] = y + 2 * s->n,
                                                [PFAFF_MULTIPLIERS] = setting + at[VAR_MULTIPLIER],
                                                [PFAFF_INPUTS] = setting + at[VAR_INPUT],
                                                [PFAFF_OUTPUTS] = results[PROGRAM_OUTPUTS],
                                                [PFAFF_ENERGY] = results[PROGRAM_OUTPUTS] + s->outputs.count,
                                                [PFAFF_GRIPS] = results[PROGRAM_GRIPS]};
    for (size_t k = 0, column = 0; k < sizeof column_order / sizeof *column_order; k++) {
        const double *source = sources[column_order[k]];
        for (size_t i = 0; i < s->count[column_order[k]]; i++)
            to[column++ * stride] = source && isfinite(source[i]) ? source[i] + 0.0 : NAN;
    }
}

/* A column of C or of D. The change of y' is left in p->spare. */
static void vary_columns(pfaff__point *p, const double *dy, double *to, size_t stride)
{
    pfaff__variation *v = &p->tangent.v;
    if (!pfaff__point_vary(p, dy, p->spare))
        pfaff__point_fail(p);
    const pfaff__program programs[] = {PROGRAM_OUTPUTS, PROGRAM_GRIPS};
    for (size_t k = 0; k < 2; k++) {
        bool has_slopes = pfaff__point_passes(p, pfaff__vary(v, programs[k], dy));
        for (size_t i = 0; i < p->s->tape[programs[k]].outputs && !has_slopes; i++)
            v->dresults[programs[k]][i] = NAN;
    }
    if (p->tangent.is_strained)
        pfaff__forget_loads(v);
    gather(p->s, dy, v->dsetting, v->dresults, to, stride);
}

static void fill_matrices(pfaff__point *p, pfaff__matrix a, pfaff_modes *modes)
{
    const pfaff_system *s = p->s;
    size_t d = modes->size, inputs = s->inputs.count;
    /* An output that has no value here is no reason to withhold the rest. */
    pfaff__point_passes(p, pfaff__evaluate_outputs(p->e, p->y));
    pfaff__point_passes(p, pfaff__evaluate_law(p->e, PROGRAM_GRIPS, p->y));
    gather(s, p->y, p->e->setting, p->e->results, modes->arrays[PFAFF_MODAL_OPERATING_POINT], 1);
    for (size_t j = 0; j < d; j++) {
        for (size_t i = 0; i < d; i++)
            modes->arrays[PFAFF_MODAL_A][i * d + j] =
                pfaff__column(a, j)[i] * p->unit[modes->entry[i]] / p->unit[modes->entry[j]];
        vary_columns(p, pfaff__column(p->chart.basis, j), modes->arrays[PFAFF_MODAL_C] + j, d);
    }
    double *dinputs = p->tangent.v.dsetting + s->layout.offset[VAR_INPUT];
    memset(p->direction, 0, s->ny * sizeof *p->direction);
    for (size_t j = 0; j < inputs; j++) {
        dinputs[j] = 1;
        vary_columns(p, p->direction, modes->arrays[PFAFF_MODAL_D] + j, inputs);
        dinputs[j] = 0;
        for (size_t i = 0; i < d; i++)
            modes->arrays[PFAFF_MODAL_B][i * inputs + j] = p->spare[modes->entry[i]] + 0.0;
    }
}

static void write_shape(pfaff__point *p, const pfaff__mode *mode, double *shape)
{
    size_t n = p->s->n, ny = p->s->ny, chief = 0;
    double loudest = 0, most = 0;
    for (size_t part = 0; part < 2 && mode->parts[part]; part++) {
        for (size_t j = 0; j < p->chart.basis.columns; j++)
            p->direction[j] = mode->parts[part][j] * p->unit[p->chart.entry[j]] * (part ? mode->sign : 1);
        pfaff__matrix_apply(p->chart.basis, p->direction, memset(p->spare, 0, ny * sizeof *p->spare));
        for (size_t i = 0; i < ny; i++)
            shape[2 * i + part] = p->spare[i];
        loudest = fmax(pfaff__point_norm(p, p->spare, 0, ny), loudest);
    }
    double noise = 100 * p->precision;
    for (size_t i = 0; i < ny; i++) {
        double size = hypot(shape[2 * i], shape[2 * i + 1]);
        size = size < noise * loudest * p->unit[i] ? 0 : i >= n && i < 2 * n ? 1e-30 * size : size;
        chief = size > most * (1 + 1e-9) ? i : chief; /* between equals, the first */
        most = pfaff__larger(size, most);
    }
    double re = shape[2 * chief], im = shape[2 * chief + 1], size = hypot(re, im);
    for (size_t i = 0; i < ny; i++) {
        const double turned[] = {shape[2 * i] * (re / size) + shape[2 * i + 1] * (im / size),
                                 shape[2 * i + 1] * (re / size) - shape[2 * i] * (im / size)};
        for (size_t part = 0; part < 2; part++)
            shape[2 * i + part] = fabs(turned[part]) < noise * loudest * p->unit[i] ? 0 : turned[part] / size;
    }
    shape[2 * chief] = 1;
}

static void note_circumstances(pfaff__point *p, pfaff_steadiness steadiness)
{
    if (steadiness == PFAFF_MOTION_FROZEN)
        pfaff__append(&p->notes, "the time and the drives are held still at t = %s\n", pfaff__show(p->t).text);
    if (p->tangent.active < p->tangent.holding)
        pfaff__append(&p->notes, "only %zu of the %zu rows that hold are independent; the multipliers are %s\n",
                      p->tangent.active, p->tangent.holding,
                      p->tangent.is_strained ? "one sharing of many" : "those of least norm");
    pfaff__note_edges(p);
}

void pfaff__fill_modes(pfaff__point *p, pfaff_modes *modes)
{
    const pfaff_system *s = p->s;
    size_t d = modes->size = p->chart.basis.columns;
    modes->entry = memcpy(PFAFF__NEW(&modes->heap, uint32_t, d + 1), p->chart.entry, d * sizeof *modes->entry);
    for (unsigned array = 0; array < PFAFF__MODAL_ARRAYS; array++)
        modes->arrays[array] = pfaff__zeros(&modes->heap, pfaff_modes_count(modes, (pfaff_modal_array)array));

    pfaff__require_regular(p);
    pfaff__spectrum spectrum = pfaff__find_spectrum(p);
    for (size_t i = 0; i < d; i++) {
        const pfaff__mode *mode = &spectrum.modes[i];
        double size = modes->arrays[PFAFF_MODAL_FREQUENCIES][i] = hypot(mode->re, mode->im);
        modes->arrays[PFAFF_MODAL_EIGENVALUES][2 * i] = mode->re;
        modes->arrays[PFAFF_MODAL_EIGENVALUES][2 * i + 1] = mode->im;
        modes->arrays[PFAFF_MODAL_DAMPING_RATIOS][i] = size > 0 ? (0 - mode->re) / size : 0;
        write_shape(p, mode, modes->arrays[PFAFF_MODAL_SHAPES] + 2 * s->ny * i);
    }
    fill_matrices(p, spectrum.a, modes);
    note_circumstances(p, modes->steadiness);
    modes->notes = p->notes;
    if (modes->steadiness == PFAFF_MOTION_UNSTEADY)
        return;
    modes->stability = pfaff__stability_of(&spectrum);
    pfaff__write_verdict(p, &spectrum, modes->arrays[PFAFF_MODAL_SHAPES], &modes->verdict);
}
