/**
 * @file pfaff_modes.h
 * @brief Equilibria, steady motions, and the small motions about them.
 */
#ifndef PFAFF_MODES_H
#define PFAFF_MODES_H

#include "pfaff.h"

#ifdef __cplusplus
extern "C" {
#endif

/** @defgroup modes Equilibria and modes
 * Small departures x from a rest or a steady motion, and u from the inputs, obey
 *
 *     x' = A x + B u,    departure of the columns = C x + D u.
 *
 * The *variables* x are as many of the model's own positions, velocities and states as the constraints leave
 * free. The *columns* are those of ::PFAFF_COLUMNS. Where a steady motion turns the coordinates, as it does
 * those of a conical pendulum, x is measured along axes that turn with it. Contacts keep the modes that they
 * have.
 * @{ */

/** A linearization and its modes. It does not depend on the run any more. For one thread at a time. */
typedef struct pfaff_modes pfaff_modes;

/** What the motion is that the modes are about. */
typedef enum pfaff_steadiness {
    PFAFF_UNSTEADY = 0, /**< None of the others. The eigenvalues are those of an instant, and prove nothing. */
    PFAFF_AT_REST = 1,  /**< Nothing moves, and nothing will. */
    PFAFF_STEADY = 2,   /**< Some coordinates advance at constant rates, and the others stay. */
    PFAFF_TURNING = 3,  /**< It is steady as seen along axes that turn at a constant rate. */
    PFAFF_FROZEN = 4,   /**< It is at rest only with the time and the drives held still. */
} pfaff_steadiness;

/** What the eigenvalues say. */
typedef enum pfaff_stability {
    PFAFF_UNDECIDED = 0, /**< Nothing, since the motion is not steady. */
    PFAFF_UNSTABLE = 1,  /**< Some mode grows. */
    PFAFF_NEUTRAL = 2,   /**< None grows, but some eigenvalues are zero: the system can stay or drift away. */
    PFAFF_UNDAMPED = 3,  /**< Stable: some modes oscillate for ever, and the others decay. */
    PFAFF_DAMPED = 4,    /**< Stable: every mode decays. */
} pfaff_stability;

/** The arrays of a linearization with d variables, p inputs and c columns. Modes are in the order of their
 * frequencies, and the conjugate of a complex one follows it. */
typedef enum pfaff_modal_array {
    PFAFF_EIGENVALUES = 0,    /**< d pairs of a real and an imaginary part; what rounding hides is zero. */
    PFAFF_FREQUENCIES = 1,    /**< d moduli of those, in radians to the unit of time. */
    PFAFF_DAMPING_RATIOS = 2, /**< d times minus the real part over the modulus; 0 for a zero eigenvalue. */
    /** For each mode, such a pair for every position, then every velocity, then every state. The largest
     * position or state is 1. The shapes of the zero eigenvalues together span the neutral directions. */
    PFAFF_SHAPES = 3,
    PFAFF_MATRIX_A = 4, /**< d by d. */
    PFAFF_MATRIX_B = 5, /**< d by p. */
    PFAFF_MATRIX_C = 6, /**< c by d. An entry is NaN where the column has no derivative. */
    PFAFF_MATRIX_D = 7, /**< c by p, likewise. */
    PFAFF_OPERATING_POINT =
        8, /**< The c columns themselves; with ::PFAFF_FROZEN, they have the static loads. */
} pfaff_modal_array;

/**
 * @brief Linearize a run about its present state, which stays as it is.
 * @param modes Receives the result, or NULL on failure.
 * @param run   An integrator. It has the message on failure.
 * @return A status. A state that is not steady is no failure: ask pfaff_modes_steadiness().
 */
PFAFF_API pfaff_status pfaff_modes_create(pfaff_modes **modes, pfaff_integrator *run);

/**
 * @brief Find the rest or the steady motion near a run's present state, and put the run there.
 *
 * The search for rest goes where the forces lead, with the time and the drives held still; contacts open and
 * close on the way. A state that is in balance already stays, stable or not. In the run, a drive goes on at its
 * speed, so that the static loads are only in ::PFAFF_OPERATING_POINT. The search for a steady motion keeps the
 * speeds that can stay, and the modes of the contacts.
 *
 * @param modes  Receives the linearization there, or NULL on failure. It may itself be NULL.
 * @param run    An integrator. After a failure it is unchanged, and has the message.
 * @param sought ::PFAFF_AT_REST, or ::PFAFF_STEADY for any steady motion, rest included.
 * @return ::PFAFF_E_SEARCH if none was found, or another status.
 */
PFAFF_API pfaff_status pfaff_equilibrium_find(pfaff_modes **modes, pfaff_integrator *run,
                                              pfaff_steadiness sought);

/**
 * @brief Free a linearization.
 * @param modes A linearization, or NULL.
 */
PFAFF_API void pfaff_modes_free(pfaff_modes *modes);

/**
 * @param modes A linearization.
 * @return Why the last call on it failed.
 */
PFAFF_API const char *pfaff_modes_message(const pfaff_modes *modes);

/**
 * @param modes A linearization.
 * @return What it is about; ::PFAFF_UNSTEADY for NULL.
 */
PFAFF_API pfaff_steadiness pfaff_modes_steadiness(const pfaff_modes *modes);

/**
 * @param modes A linearization.
 * @return What its eigenvalues say; ::PFAFF_UNDECIDED for NULL.
 */
PFAFF_API pfaff_stability pfaff_modes_stability(const pfaff_modes *modes);

/**
 * @param modes A linearization.
 * @return Its stability in plain words, or why the state is not steady.
 */
PFAFF_API const char *pfaff_modes_verdict(const pfaff_modes *modes);

/**
 * @param modes A linearization.
 * @return What else its user should know, such as a contact at its edge: a line to each note, or nothing.
 */
PFAFF_API const char *pfaff_modes_notes(const pfaff_modes *modes);

/**
 * @param modes A linearization.
 * @param index From 0. There are as many variables as ::PFAFF_FREQUENCIES.
 * @return The name of that variable, or NULL past the last.
 */
PFAFF_API const char *pfaff_modes_variable(const pfaff_modes *modes, size_t index);

/**
 * @brief Find a column: its place in ::PFAFF_OPERATING_POINT, and its row of C and D.
 * @param modes  A linearization.
 * @param name   One of the names of ::PFAFF_COLUMNS, such as "lambda(rod)".
 * @param column Receives its index.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_modes_find_column(pfaff_modes *modes, const char *name, size_t *column);

/**
 * @param modes A linearization.
 * @param array One of its arrays.
 * @return How many numbers that has.
 */
PFAFF_API size_t pfaff_modes_count(const pfaff_modes *modes, pfaff_modal_array array);

/**
 * @brief Read an array.
 * @param modes  A linearization.
 * @param array  Which.
 * @param values Receives it.
 * @param count  Room in @p values; at least pfaff_modes_count().
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_modes_get(pfaff_modes *modes, pfaff_modal_array array, double *values,
                                       size_t count);

/** @} */

#ifdef __cplusplus
}
#endif

#endif
