/**
 * @file pfaff_equations.h
 * @brief The equations as text.
 */
#ifndef PFAFF_EQUATIONS_H
#define PFAFF_EQUATIONS_H

#include "pfaff.h"

#ifdef __cplusplus
extern "C" {
#endif

/** @defgroup equations The equations as text
 * What `pfaff equations` prints. It is for reading: a later release may arrange the same equations otherwise.
 * @{ */

/** How formulas are written. */
typedef enum {
    PFAFF_NOTATION_PLAIN = 0, /**< As in a model. */
    PFAFF_NOTATION_LATEX = 1  /**< For a LaTeX document that uses amsmath. */
} pfaff_notation;

/** Takes the next @p length bytes of a UTF-8 text, which last until it returns. Any status but ::PFAFF_OK ends
 * the writing. */
typedef pfaff_status (*pfaff_text_fn)(void *user, const char *text, size_t length);

/**
 * @brief Write Lagrange's equations with their multipliers, the constraints, and the rates of states.
 *
 * Threads may do this at once on one system.
 * @param system   A compiled system.
 * @param notation How to write them.
 * @param write    Receives the text, in one or more pieces.
 * @param user     Passed to @p write.
 * @param context  Settings, and the message on failure; or NULL for the system's settings.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_write_equations(const pfaff_system *system, pfaff_notation notation,
                                                    pfaff_text_fn write, void *user, pfaff_context *context);

/** @} */

#ifdef __cplusplus
}
#endif

#endif
