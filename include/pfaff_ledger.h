/**
 * @file pfaff_ledger.h
 * @brief Accounts of a run: where its energy went, and the extremes of its results.
 */
#ifndef PFAFF_LEDGER_H
#define PFAFF_LEDGER_H

#include "pfaff.h"

#ifdef __cplusplus
extern "C" {
#endif

/** @defgroup accounts The ledger and the summary
 * Both are kept from when they are asked for, and begin anew whenever the run does. They never change its
 * course. If one cannot be kept, the run goes on, and the call that reads it fails with the reason.
 * @{ */

/** What has changed the `energy`. Work that the system gains is positive. Later releases may add more. */
typedef enum pfaff_account {
    PFAFF_WORK_LEFTOVER = 0, /**< The change that no other account explains: the error of the run. */
    PFAFF_WORK_APPLIED = 1,  /**< Each `force`, and the forces of callbacks that their energy does not cover. */
    PFAFF_WORK_DAMPING = 2,  /**< The `dissipation`. */
    PFAFF_WORK_FRICTION = 3, /**< Constraints with a `limit`, against their slip. */
    PFAFF_WORK_IMPACTS = 4,  /**< Impulses, against the motion relative to their constraints. */
    PFAFF_WORK_DRIVES = 5,   /**< Constraints that move: drives, and rows with time or with a speed in them. */
    PFAFF_WORK_EXPLICIT = 6, /**< Time, states and inputs in the Lagrangian. */
    PFAFF_WORK_SWITCHES = 7, /**< Jumps of the Lagrangian, and what events `set`. */
    PFAFF_WORK_EDITS = 8,    /**< The host's changes of the state, the time and the parameters. */
} pfaff_account;

/**
 * @param account An account.
 * @return Its name, such as "work(damping)"; or NULL past the last one.
 */
PFAFF_API const char *pfaff_account_name(pfaff_account account);

/**
 * @brief Open an energy ledger with all accounts at zero, or close it.
 * @param run  An integrator.
 * @param keep 1 to open it, 0 to close it.
 * @return A status; ::PFAFF_E_MODEL if the energy or its rate is not known.
 */
PFAFF_API pfaff_status pfaff_integrator_set_ledger(pfaff_integrator *run, int keep);

/**
 * @brief Read the ledger at the present or within the last step, as a receiver of rows may.
 * @param run    An integrator with a ledger.
 * @param t      The time.
 * @param values Receives the work so far, by ::pfaff_account. All accounts add up to the change of the energy.
 * @param count  How many accounts to read, from the first.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_sample_ledger(pfaff_integrator *run, double t, double *values,
                                                      size_t count);

/**
 * @brief Begin to follow the extremes of all results, or end that.
 * @param run  An integrator.
 * @param keep 1 to begin, 0 to end.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_set_summary(pfaff_integrator *run, int keep);

/**
 * @brief Name an entry of the summary.
 *
 * The ::PFAFF_COLUMNS come first, in their order. The magnitudes of vectors among the multipliers and the
 * outputs follow, such as `norm(lambda(pin))`.
 * @param run   An integrator with a summary.
 * @param index From 0.
 * @return The name, which lasts until the next pfaff_integrator_set_summary(); or NULL past the last entry.
 */
PFAFF_API const char *pfaff_integrator_summary_name(const pfaff_integrator *run, size_t index);

/**
 * @brief Read an extreme so far. Of peaks that are equal to the tolerance, it is the first.
 * @param run   An integrator with a summary.
 * @param index An entry of it.
 * @param side  1 for its greatest value, or -1 for its least.
 * @param value Receives that value, which is infinite at a pole; or NULL.
 * @param t     Receives its time; or NULL.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_get_extreme(pfaff_integrator *run, size_t index, int side,
                                                    double *value, double *t);

/** @} */

#ifdef __cplusplus
}
#endif
#endif
