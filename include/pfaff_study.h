/**
 * @file pfaff_study.h
 * @brief Finding parameters and starts: from measurements, or from what the results are to be.
 */
#ifndef PFAFF_STUDY_H
#define PFAFF_STUDY_H

#include "pfaff.h"

#ifdef __cplusplus
extern "C" {
#endif

/** @defgroup studies Fitting and solving
 * Name the unknowns, and then either add data and fit them, or add goals and solve for them. A search that ends
 * in ::PFAFF_E_SEARCH leaves its best results to be read.
 * @{ */

/** Unknowns, what they are to meet, and the results. For one thread at a time. */
typedef struct pfaff_study pfaff_study;

/** The arrays that a study offers. Entries are in the order in which they were added. */
typedef enum pfaff_finding {
    PFAFF_FOUND_VALUES = 0,       /**< Of each unknown. */
    PFAFF_FOUND_ERRORS = 1,       /**< Their standard errors in a fit: infinite if the data leave one open, and
                                       NaN on a bound or with no data to spare. */
    PFAFF_FOUND_CORRELATIONS = 2, /**< Of each pair of them; NaN where an error is not finite. */
    PFAFF_FOUND_RESIDUALS = 3,    /**< The root mean square for each column of data; or each goal's miss. */
    PFAFF_FOUND_RESULTS = 4, /**< The model's values at all the times, column after column; or at each goal. */
    PFAFF_FOUND_TIMES = 5,   /**< The time of each of those. */
    PFAFF_FOUND_RUNS = 6,    /**< One entry: how many runs the search took. */
} pfaff_finding;

/**
 * @brief Create a study.
 *
 * Each trial begins as pfaff_integrator_start() would begin @p run now: with its settings, parameters and logs
 * of inputs, and with any values that have just been set. Its monitor can cancel a search.
 * @param study Receives it, or NULL on failure.
 * @param run   An integrator, which is copied.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_study_create(pfaff_study **study, const pfaff_integrator *run);

/**
 * @brief Free a study.
 * @param study A study, or NULL.
 */
PFAFF_API void pfaff_study_free(pfaff_study *study);

/**
 * @param study A study.
 * @return Why its last failed call failed, or "".
 */
PFAFF_API const char *pfaff_study_message(const pfaff_study *study);

/**
 * @brief Add an unknown. Its value at the start is the first guess.
 * @param study A study.
 * @param name  A parameter or an input; or a coordinate, a velocity or a state, for its start.
 * @param low   Its least value, or minus infinity.
 * @param high  Its greatest value, or infinity.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_study_vary(pfaff_study *study, const char *name, double low, double high);

/**
 * @brief Add a column of measurements. Its noise is estimated apart from that of the others.
 * @param study  A study with no goals.
 * @param name   What was measured: any name that ::pfaff_quantity lists.
 * @param times  Finite, and not before the start. They may repeat, and come in any order.
 * @param values One for each time; NaN where it is missing.
 * @param count  How many.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_study_add_data(pfaff_study *study, const char *name, const double *times,
                                            const double *values, size_t count);

/**
 * @brief Find the unknowns that fit the data best. Events with `stop` do not end its runs.
 * @param study A study with unknowns and data.
 * @return A status; ::PFAFF_E_SEARCH if it has not converged. See also pfaff_study_warnings().
 */
PFAFF_API pfaff_status pfaff_study_fit(pfaff_study *study);

/**
 * @brief Add a value that a result is to take.
 * @param study A study with no data.
 * @param name  Any name that ::pfaff_quantity lists; for an extreme, any that a summary has.
 * @param side  0 for the result at the end of the run, 1 for its greatest value, or -1 for its least.
 * @param value The value.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_study_add_goal(pfaff_study *study, const char *name, int side, double value);

/**
 * @brief Find unknowns that meet the goals.
 * @param study A study with as many goals as unknowns.
 * @param until The end of each run, unless an event with `stop` comes first; or NaN for the model's `until`.
 * @return A status; ::PFAFF_E_SEARCH if no solution was found, or only a jump.
 */
PFAFF_API pfaff_status pfaff_study_solve(pfaff_study *study, double until);

/**
 * @brief Read results of the last search.
 * @param study   A study.
 * @param finding The array.
 * @param values  Receives it.
 * @param count   Room in @p values.
 * @return A status; ::PFAFF_E_ORDER if there are none.
 */
PFAFF_API pfaff_status pfaff_study_get(pfaff_study *study, pfaff_finding finding, double *values, size_t count);

/**
 * @param study A study.
 * @return Reasons to doubt the results of the last search, each ended by a newline; or "".
 */
PFAFF_API const char *pfaff_study_warnings(const pfaff_study *study);

/** @} */

#ifdef __cplusplus
}
#endif
#endif
