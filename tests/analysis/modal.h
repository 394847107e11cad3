/* What the tests of equilibria and of modes share. */
#ifndef PFAFF_TESTS_MODAL_H
#define PFAFF_TESTS_MODAL_H

#include "support.h"
#include <complex.h>

#define G 9.81

/* A run and its linearization. */
typedef struct {
    pfaff_integrator *run;
    pfaff_modes *modes;
} study;

static inline pfaff_integrator *with(pfaff_integrator *run, const char *name, double value)
{
    set(run, name, value);
    return run;
}

/* Where a search ends, or for PFAFF_MOTION_UNSTEADY where the run is. The study owns the run. */
static inline study seek(pfaff_integrator *run, pfaff_steadiness sought)
{
    study s = {run, NULL};
    if ((sought ? pfaff_integrator_find_equilibrium(&s.modes, run, sought)
                : pfaff_modes_create(&s.modes, run)) != PFAFF_OK)
        fail_msg("%s", pfaff_integrator_message(run));
    return s;
}

static inline void finish(study s)
{
    pfaff_modes_free(s.modes);
    pfaff_integrator_free(s.run);
}

static inline double entry(study s, pfaff_modal_array array, size_t index)
{
    static double values[16384];
    assert_ok(pfaff_modes_get(s.modes, array, values, COUNT(values)));
    assert_true(index < pfaff_modes_count(s.modes, array));
    return values[index];
}

static inline size_t size_of(study s)
{
    return pfaff_modes_count(s.modes, PFAFF_MODAL_FREQUENCIES);
}

static inline size_t column_of(study s, const char *name)
{
    size_t column = 0;
    assert_ok(pfaff_modes_find_column(s.modes, name, &column));
    return column;
}

static inline double value_of(study s, const char *name)
{
    return entry(s, PFAFF_MODAL_OPERATING_POINT, column_of(s, name));
}

static inline double complex eigenvalue(study s, size_t i)
{
    return entry(s, PFAFF_MODAL_EIGENVALUES, 2 * i) + I * entry(s, PFAFF_MODAL_EIGENVALUES, 2 * i + 1);
}

/* How far the nearest eigenvalue is, as a share of 1 + |wanted|. */
static inline double miss(study s, double complex wanted)
{
    double least = INFINITY;
    for (size_t i = 0; i < size_of(s); i++)
        least = fmin(cabs(eigenvalue(s, i) - wanted), least);
    return least / (1 + cabs(wanted));
}

#define assert_mode(s, wanted) assert_near(miss(s, wanted), 0, 1e-10)
#define assert_kind(s, steadiness, stability, size)                      \
    do {                                                                 \
        assert_int_equal(pfaff_modes_steadiness((s).modes), steadiness); \
        assert_int_equal(pfaff_modes_stability((s).modes), stability);   \
        assert_int_equal(size_of(s), size);                              \
    } while (0)

#endif
