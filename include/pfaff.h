/**
 * @file pfaff.h
 * @brief Mechanics under constraints: the motion, and the force in every constraint.
 *
 * A ::pfaff_system holds energies, forces and constraints. A ::pfaff_integrator is one run of it, and solves
 *
 *     M q'' = F + A^T lambda,    A q'' = gamma.
 *
 * These rules hold for every function:
 * - A result that is written through a pointer comes first if it is a new handle, and last otherwise.
 * - A failure is a negative ::pfaff_status, which the `_message` function of the handle explains.
 * - Strings are UTF-8. Those passed in are copied; those returned live as long as their handle.
 * - Names are compared, and reported, in Unicode's form NFC, with the micro sign as the Greek mu.
 * - Arrays come with their length, and matrices are stored row by row.
 * - The library never exits or prints, has no global state, and starts threads only when asked.
 * - A callback must not move, change or free the handle that is calling it. A run that is moving, and an
 *   ensemble, a study or a geometry at work, answer the first two with ::PFAFF_E_ORDER.
 */
#ifndef PFAFF_H
#define PFAFF_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The release that this header belongs to; pfaff_version() gives that of the library. */
#define PFAFF_VERSION "1.0.0"

/** Marks what the shared library exports. */
#if defined(__GNUC__)
#define PFAFF_API __attribute__((visibility("default")))
#else
#define PFAFF_API
#endif

/** @defgroup basics Statuses and handles
 * @{ */

/** What a call came to. Failures are negative; later releases may add more of them. */
typedef enum pfaff_status {
    PFAFF_STOPPED = 1,       /**< An event with `stop` ended the call early. The run can go on. */
    PFAFF_OK = 0,            /**< Success. */
    PFAFF_E_ARGUMENT = -1,   /**< A null pointer, a short array, an unknown name, a value out of range. */
    PFAFF_E_ORDER = -2,      /**< The call is not possible at this stage, such as adding after compiling. */
    PFAFF_E_MEMORY = -3,     /**< An allocation failed. */
    PFAFF_E_LIMIT = -4,      /**< A ::pfaff_limit was passed. */
    PFAFF_E_FILE = -5,       /**< A file could not be read. */
    PFAFF_E_MODEL = -6,      /**< The model is wrong as written. */
    PFAFF_E_ASSEMBLY = -7,   /**< No state near the one given satisfies the constraints. */
    PFAFF_E_SINGULAR = -8,   /**< The equations do not determine the motion. */
    PFAFF_E_NONFINITE = -9,  /**< A value is infinite or not a number. */
    PFAFF_E_STEP = -10,      /**< The integrator cannot go on at the accuracy asked for. */
    PFAFF_E_CALLBACK = -11,  /**< A callback failed, or its derivatives are wrong. */
    PFAFF_E_CANCELLED = -12, /**< A callback asked to stop. */
    PFAFF_E_EVENTS = -13,    /**< A switch chatters, or events come so fast that the run would never arrive. */
    PFAFF_E_CONTACT = -14,   /**< No forces or impulses were found that obey the laws of the contacts. */
    PFAFF_E_SEARCH = -15,    /**< No equilibrium, best fit or value sought was found. */
} pfaff_status;

/** Allocator, limits and file access for new systems, and the message of a failed construction. */
typedef struct pfaff_context pfaff_context;
/** Coordinates, energies, forces and constraints. Immutable once compiled, when threads may share it. */
typedef struct pfaff_system pfaff_system;
/** One constraint, of one row or several. It belongs to its system and lives as long. */
typedef struct pfaff_constraint pfaff_constraint;
/** One run: time, state, parameter values and all scratch memory. For one thread at a time. */
typedef struct pfaff_integrator pfaff_integrator;

/** The arrays that a run offers, with the names that their entries go by. */
typedef enum pfaff_quantity {
    PFAFF_TIME = 0,               /**< `t`; one entry. */
    PFAFF_POSITIONS = 1,          /**< `x`, `x[3]`: the coordinates. */
    PFAFF_VELOCITIES = 2,         /**< `x'`. */
    PFAFF_ACCELERATIONS = 3,      /**< `x''`. */
    PFAFF_STATES = 4,             /**< First-order variables. */
    PFAFF_PARAMETERS = 5,         /**< Constants that can change without compiling. */
    PFAFF_INPUTS = 6,             /**< Values that the host sets between steps. */
    PFAFF_MULTIPLIERS = 7,        /**< `lambda(c)`, `lambda(c).x`: one to each constraint row. */
    PFAFF_RESIDUALS = 8,          /**< `residual(c)`: left side minus right side of each row. */
    PFAFF_VELOCITY_RESIDUALS = 9, /**< `residual(c)'` for a holonomic row: its rate; else the residual. */
    PFAFF_REACTIONS = 10,         /**< `reaction(x)`: the force of all constraints on each coordinate. */
    PFAFF_OUTPUTS = 11,           /**< The model's outputs; vectors take `.x`, `.y`, `.z`. */
    PFAFF_ENERGY = 12,            /**< `energy`, Jacobi's; no entry if a callback leaves it unknown. */
    PFAFF_COLUMNS = 13,           /**< A row of results, as `pfaff run` writes it. */
    PFAFF_GRIPS = 14,             /**< `grip(c)`: the share of its limit that each friction constraint uses. */
    PFAFF_MODES = 15,             /**< `mode(c)`: the ::pfaff_mode of each constraint row. */
    PFAFF_IMPULSES = 16,          /**< `impulse(c)`: what each row gave in the events at hand; else 0. */
} pfaff_quantity;

/** Takes the next @p length bytes of what is being written, which last until it returns. Any status but
 * ::PFAFF_OK ends the writing, with that status. */
typedef pfaff_status (*pfaff_write_fn)(void *user, const char *bytes, size_t length);

/** @return The library's release, such as "1.2.0". */
PFAFF_API const char *pfaff_version(void);

/**
 * @param status Any status.
 * @return A few words for it, for when there is no handle to ask for a message.
 */
PFAFF_API const char *pfaff_status_text(pfaff_status status);

/** Room for any number that pfaff_number_format() writes, with its terminating zero. */
#define PFAFF_NUMBER_SIZE 32

/**
 * @brief Write a number so that it reads back exactly, with a decimal point in every locale.
 * @param value The number.
 * @param text  Receives it.
 * @param size  Room in @p text; ::PFAFF_NUMBER_SIZE is always enough.
 * @return ::PFAFF_OK, or ::PFAFF_E_ARGUMENT if it does not fit.
 */
PFAFF_API pfaff_status pfaff_number_format(double value, char *text, size_t size);

/** @} */
/** @defgroup context Contexts
 * A context is optional: NULL stands for the defaults. A system copies the settings when it is created, and
 * hands them on to its integrators.
 * @{ */

/** Returns @p size bytes aligned as by `malloc`, or NULL. Called from whichever thread uses a handle. */
typedef void *(*pfaff_allocate_fn)(void *user, size_t size);
/** Releases a @p block that the matching ::pfaff_allocate_fn returned. */
typedef void (*pfaff_release_fn)(void *user, void *block);
/** Returns ::PFAFF_OK if the file at @p path may be read. */
typedef pfaff_status (*pfaff_file_filter_fn)(void *user, const char *path);
/** Gives the contents of the file at @p path, which need only last until the next such call. If it leaves
 * @p bytes NULL, the library opens the file itself. Anything but ::PFAFF_OK means that there is no such file.
 */
typedef pfaff_status (*pfaff_file_source_fn)(void *user, const char *path, const void **bytes, size_t *length);
/** Called during long work, with the time reached or NaN while building. Anything but ::PFAFF_OK cancels. */
typedef pfaff_status (*pfaff_monitor_fn)(void *user, double t);

/** Bounds on what a model or a call may ask for. A refusal gives the limit's name, which is its word here in
 * lower case. Later releases may add more, and may raise the defaults. */
typedef enum pfaff_limit {
    PFAFF_LIMIT_TEXT = 0,    /**< Bytes in a model or a CSV file; 64 MiB. */
    PFAFF_LIMIT_NESTING = 1, /**< Depth of brackets, calls and loops; 200. Each level uses stack. */
    PFAFF_LIMIT_RANGE = 2,   /**< Members of a range; 10 million. */
    PFAFF_LIMIT_GRAPH = 3,   /**< Operations in the derived equations; 50 million. */
    PFAFF_LIMIT_WORK =
        4, /**< Terms read and derived, counting each pass of a loop or a function; 50 million. */
    PFAFF_LIMIT_MEMORY = 5, /**< Bytes that one handle or one call may hold; 4 GiB. */
    PFAFF_LIMIT_EVENTS = 6, /**< Events in one call that moves a run; 100 million. */
    PFAFF_LIMIT_ROWS = 7,   /**< Rows, or members of an ensemble, from one call; 100 million. */
} pfaff_limit;

/**
 * @param limit A limit.
 * @return Its name, such as "nesting"; or NULL past the last one.
 */
PFAFF_API const char *pfaff_limit_name(pfaff_limit limit);

/**
 * @brief Create a context with the default settings.
 * @param context Receives it, or NULL on failure.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_context_create(pfaff_context **context);

/**
 * @brief Create a context whose memory, and that of everything made from it, comes from the host.
 *
 * Only pages of native code are mapped directly.
 * @param context  Receives it, or NULL on failure.
 * @param allocate Gives memory.
 * @param release  Takes it back.
 * @param user     Passed to both.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_context_create_with_allocator(pfaff_context **context, pfaff_allocate_fn allocate,
                                                           pfaff_release_fn release, void *user);

/**
 * @brief Free a context. Systems made from it live on.
 * @param context A context, or NULL.
 */
PFAFF_API void pfaff_context_free(pfaff_context *context);

/**
 * @brief Raise or lower a limit.
 * @param context A context.
 * @param limit   Which one.
 * @param value   Its new value.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_context_set_limit(pfaff_context *context, pfaff_limit limit, size_t value);

/**
 * @param context A context, or NULL for the defaults.
 * @param limit   Which one.
 * @return Its value, or 0 if there is no such limit.
 */
PFAFF_API size_t pfaff_context_limit(const pfaff_context *context, pfaff_limit limit);

/**
 * @brief Have the host approve each file before it is opened.
 * @param context A context.
 * @param filter  The judge, or NULL to allow all.
 * @param user    Passed to it.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_context_set_file_filter(pfaff_context *context, pfaff_file_filter_fn filter,
                                                     void *user);

/**
 * @brief Have the host supply models and their tables, as from an archive. The filter is asked first.
 * @param context A context.
 * @param source  Gives each file, or NULL to open them all.
 * @param user    Passed to it.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_context_set_file_source(pfaff_context *context, pfaff_file_source_fn source,
                                                     void *user);

/**
 * @brief Make reading, compiling and integrating cancellable.
 * @param context A context.
 * @param monitor Called now and then, or NULL.
 * @param user    Passed to it.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_context_set_monitor(pfaff_context *context, pfaff_monitor_fn monitor, void *user);

/**
 * @param context A context.
 * @return Why the last call that was given it failed, or "".
 */
PFAFF_API const char *pfaff_context_message(const pfaff_context *context);

/** Stands before a monitor that is slow to call, such as an interpreter's. Threads may share it. */
typedef struct pfaff_throttle pfaff_throttle;

/**
 * @brief Create a throttle. Give it as the `user` of pfaff_throttle_monitor(), wherever a monitor is taken.
 * @param throttle Receives it, or NULL on failure.
 * @param seconds  The time on the clock between calls of @p monitor, to within some milliseconds.
 * @param monitor  The monitor.
 * @param user     Passed to it.
 * @param context  The allocator, and the message on failure; or NULL.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_throttle_create(pfaff_throttle **throttle, double seconds,
                                             pfaff_monitor_fn monitor, void *user, pfaff_context *context);

/**
 * @brief Free a throttle that nothing will call any more.
 * @param throttle A throttle, or NULL.
 */
PFAFF_API void pfaff_throttle_free(pfaff_throttle *throttle);

/**
 * @brief A ::pfaff_monitor_fn that calls the throttle's monitor if that is due.
 * @param throttle A ::pfaff_throttle.
 * @param t        Passed on.
 * @return What the monitor returned, or ::PFAFF_OK if it was not due.
 */
PFAFF_API pfaff_status pfaff_throttle_monitor(void *throttle, double t);

/** @} */
/** @defgroup building Building a system
 * Either load a whole model, or create an empty system, add to it and compile it. Formulas are written in the
 * model language. Once an addition has failed, every later one and pfaff_system_compile() return that same
 * failure, so it is enough to check the last call.
 * @{ */

/**
 * @brief Read and compile a model file.
 * @param system  Receives the system, or NULL on failure.
 * @param path    The file.
 * @param context Settings, and the message on failure; or NULL.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_load(pfaff_system **system, const char *path, pfaff_context *context);

/**
 * @brief Compile a model given as text.
 * @param system  Receives the system, or NULL on failure.
 * @param text    The model.
 * @param context Settings, and the message on failure; or NULL.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_parse(pfaff_system **system, const char *text, pfaff_context *context);

/**
 * @brief Create an empty system.
 * @param system  Receives the system, or NULL on failure.
 * @param context Settings, and the message on failure; or NULL.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_create(pfaff_system **system, pfaff_context *context);

/**
 * @brief Give up a system. Its memory goes when its last integrator does.
 * @param system A system, or NULL.
 */
PFAFF_API void pfaff_system_free(pfaff_system *system);

/**
 * @param system A system.
 * @return Why the last call that builds it failed, or "".
 */
PFAFF_API const char *pfaff_system_message(const pfaff_system *system);

/**
 * @brief Replace the value of a `const`, `param` or `input` that is still to be added.
 *
 * Compiling fails if none of that name has turned up.
 * @param system  A system that is not compiled yet.
 * @param name    The name.
 * @param formula Its value, which may use what is defined before it.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_override(pfaff_system *system, const char *name, const char *formula);

/**
 * @brief Add the statements of a model file.
 * @param system A system that is not compiled yet.
 * @param path   The file.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_add_file(pfaff_system *system, const char *path);

/**
 * @brief Add any statements of the model language.
 * @param system A system that is not compiled yet.
 * @param text   One line or several.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_add_text(pfaff_system *system, const char *text);

/**
 * @brief Add a coordinate, as `coord` does.
 * @param system A system that is not compiled yet.
 * @param name   Such as "x", or "x[1..10]" for several.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_add_coordinate(pfaff_system *system, const char *name);

/**
 * @brief Add a parameter, as `param` does.
 * @param system A system that is not compiled yet.
 * @param name   Its name.
 * @param value  Its value until an integrator sets another.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_add_parameter(pfaff_system *system, const char *name, double value);

/**
 * @brief Add an input, as `input` does.
 * @param system A system that is not compiled yet.
 * @param name   Its name.
 * @param value  Its value until an integrator sets another.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_add_input(pfaff_system *system, const char *name, double value);

/**
 * @brief Hold an initial value, as `start` does.
 * @param system  A system that is not compiled yet.
 * @param formula What is held, such as "x" or "foot.y'".
 * @param value   Its value.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_add_start(pfaff_system *system, const char *formula, double value);

/**
 * @brief Give an initial value that may move, as `guess` does.
 * @param system A system that is not compiled yet.
 * @param name   A coordinate or a velocity.
 * @param value  Its value.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_add_guess(pfaff_system *system, const char *name, double value);

/**
 * @brief Add to the kinetic energy.
 * @param system  A system that is not compiled yet.
 * @param formula The term.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_add_kinetic(pfaff_system *system, const char *formula);

/**
 * @brief Add to the potential energy.
 * @param system  A system that is not compiled yet.
 * @param formula The term.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_add_potential(pfaff_system *system, const char *formula);

/**
 * @brief Apply a force, as `force` does.
 * @param system A system that is not compiled yet.
 * @param force  A formula for the force.
 * @param on     A formula for the position or velocity that it works on.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_add_force(pfaff_system *system, const char *force, const char *on);

/**
 * @brief Add a constraint; pfaff_system_find_constraint() then gives its handle.
 * @param system   A system that is not compiled yet.
 * @param name     Its name.
 * @param equation Such as "x^2 + y^2 = l^2".
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_add_constraint(pfaff_system *system, const char *name,
                                                   const char *equation);

/**
 * @brief Prescribe a motion, for inverse dynamics. The model's starts give way to it where they must.
 * @param system A system that is not compiled yet.
 * @param motion Such as "a = sin(t)", or "tip = [1, t]". The constraint takes the name on the left if that is a
 *               coordinate or a joint's, and else "motion", "motion2" and so on.
 * @param motors What the forces act on, such as "shoulder, elbow": one for each row. Their multipliers are
 * named as after a `by` in a model. With NULL, the forces act on what is prescribed.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_prescribe(pfaff_system *system, const char *motion, const char *motors);

/**
 * @brief Make a constraint one-sided, as `>=` and `<=` do. It may come from formulas or from callbacks.
 * @param system      A system that is not compiled yet.
 * @param name        The constraint's name.
 * @param side        1 if its residual may be positive, or -1 if it may be negative.
 * @param restitution A formula for Newton's coefficient, or NULL for 0.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_set_one_sided(pfaff_system *system, const char *name, int side,
                                                  const char *restitution);

/**
 * @brief Let a constraint on velocities slip, as `limit` does.
 * @param system  A system that is not compiled yet.
 * @param name    The constraint's name.
 * @param limit   A formula such as "mu*lambda(floor)". It is read when the system is compiled.
 * @param sliding Likewise, for the force while it slips; or NULL for the limit.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_set_friction(pfaff_system *system, const char *name, const char *limit,
                                                 const char *sliding);

/**
 * @brief Let a constraint act only at times, as `while` does.
 * @param system    A system that is not compiled yet.
 * @param name      The constraint's name.
 * @param condition Such as "t < 1". It is read when the system is compiled.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_set_while(pfaff_system *system, const char *name, const char *condition);

/**
 * @brief Have a constraint hold, and only warn where its side or its limit would let go, as `watch` does.
 * @param system A system that is not compiled yet.
 * @param name   A constraint that is one-sided or has a limit.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_set_watch(pfaff_system *system, const char *name);

/**
 * @brief Add an event, as `event` does.
 * @param system   A system that is not compiled yet.
 * @param name     Its name.
 * @param equation Such as "y = 0, falling, stop".
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_add_event(pfaff_system *system, const char *name, const char *equation);

/**
 * @brief Add an output, as `output` does.
 * @param system  A system that is not compiled yet.
 * @param name    Its name.
 * @param formula Its value, which may use accelerations and multipliers.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_add_output(pfaff_system *system, const char *name, const char *formula);

/**
 * @brief Have the runs follow optimal paths (vakonomic motion), **which are not how bodies move**.
 *
 * They make the action stationary among the paths that obey the constraints on velocities. Each such row gets a
 * state `costate(c)`, which starts at 0 and whose rate is the row's multiplier. An output `optimal_path`, which
 * is always 1, labels the results. Compiling fails if such a row can let go or is not linear.
 * @param system A system that is not compiled yet.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_set_vakonomic(pfaff_system *system);

/**
 * @brief Work out a formula of numbers, constants and parameters. A failure does not spoil the system.
 * @param system  A system that is not compiled yet.
 * @param formula Such as "2*pi/rate".
 * @param value   Receives the result.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_evaluate(pfaff_system *system, const char *formula, double *value);

/**
 * @brief Derive the equations. From here on the system does not change.
 * @param system A system.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_compile(pfaff_system *system);

/** @} */
/** @defgroup callbacks Systems from callbacks
 * For hosts that have `M`, `F` or constraint rows already; these add to whatever formulas give. Every array
 * that a callback fills is zero on entry. A callback returns ::PFAFF_OK, or ::PFAFF_E_CANCELLED to stop the
 * run, or any other status to refuse the point, whereupon an adaptive method tries a shorter step. It must not
 * call the integrator that called it.
 * @{ */

/** Where a callback is evaluated. The library fills it, and later releases may append fields. */
typedef struct pfaff_point {
    size_t size;              /**< Bytes in this structure. */
    size_t coordinates;       /**< Length of #q and #v, called n below. */
    double t;                 /**< Time. */
    const double *q;          /**< Coordinates, in the order in which they were added. */
    const double *v;          /**< Their velocities. */
    const double *states;     /**< First-order states, likewise. */
    const double *parameters; /**< Parameters, likewise. */
    const double *inputs;     /**< Inputs, likewise. */
} pfaff_point;

/** Fills @p values with one quantity at @p point. */
typedef pfaff_status (*pfaff_values_fn)(void *user, const pfaff_point *point, double *values);
/** Fills the rows of a constraint: @p a has n numbers to each row, and @p a0 one. */
typedef pfaff_status (*pfaff_rows_fn)(void *user, const pfaff_point *point, double *a, double *a0);

/**
 * @brief Add to the mass matrix and the forces of `M q'' = F`.
 * @param system A system that is not compiled yet.
 * @param mass   Gives a symmetric n by n matrix; or NULL.
 * @param force  Gives n forces, with the centrifugal and Coriolis terms of @p mass; or NULL.
 * @param energy Gives the one number that this part adds to `energy`. If it is NULL while @p mass is not, the
 *               system has no `energy`.
 * @param user   Passed to all three.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_add_dynamics(pfaff_system *system, pfaff_values_fn mass,
                                                 pfaff_values_fn force, pfaff_values_fn energy, void *user);

/**
 * @brief Add constraints `g(t, q) = 0`. Derivatives that are left out come from finite differences.
 *
 * Those that are given are checked against finite differences whenever a run starts.
 * @param system   A system that is not compiled yet.
 * @param name     The constraint's name.
 * @param rows     The number of equations.
 * @param residual Gives g, from the time, the coordinates and the parameters alone.
 * @param gradient Gives `a = dg/dq` and `a0 = dg/dt`; or NULL.
 * @param bias     Gives what `g''` is when `q'' = 0`; or NULL.
 * @param user     Passed to all three.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_add_holonomic(pfaff_system *system, const char *name, size_t rows,
                                                  pfaff_values_fn residual, pfaff_rows_fn gradient,
                                                  pfaff_values_fn bias, void *user);

/**
 * @brief Add constraints `a(t, q) q' + a0(t, q) = 0`.
 * @param system       A system that is not compiled yet.
 * @param name         The constraint's name.
 * @param rows         The number of equations.
 * @param coefficients Gives a and a0, from the time, the coordinates and the parameters alone.
 * @param bias         Gives `a' q' + a0'`, and is checked whenever a run starts; or NULL for finite
 * differences.
 * @param user         Passed to both.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_add_pfaffian(pfaff_system *system, const char *name, size_t rows,
                                                 pfaff_rows_fn coefficients, pfaff_values_fn bias, void *user);

/**
 * @brief Name a number that a callback works out, for formulas that need no derivative of it.
 *
 * Those are events, limits, conditions, restitutions, forces, rates and outputs.
 * @param system A system that is not compiled yet.
 * @param name   Its name in formulas.
 * @param value  Gives the one number, which should vary smoothly with the point.
 * @param user   Passed to it.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_system_add_signal(pfaff_system *system, const char *name, pfaff_values_fn value,
                                               void *user);

/** @} */
/** @defgroup asking Asking about a system
 * These calls leave no message, so that threads can share the system.
 * @{ */

/** How a constraint depends on the velocities. One with rows of several kinds has the last of them here. */
typedef enum pfaff_constraint_kind {
    PFAFF_CONSTRAINT_NONE = 0,      /**< The handle is NULL. */
    PFAFF_CONSTRAINT_HOLONOMIC = 1, /**< Not at all. */
    PFAFF_CONSTRAINT_PFAFFIAN = 2,  /**< Linearly. */
    PFAFF_CONSTRAINT_CHETAEV = 3,   /**< In some other way. */
    PFAFF_CONSTRAINT_MOTOR =
        4, /**< It constrains nothing: its multipliers keep a prescribed motion. Its rows count as off. */
} pfaff_constraint_kind;

/** What a constraint row is doing. */
typedef enum pfaff_mode {
    PFAFF_MODE_OFF = 0,     /**< It is open, its limit is zero, or its condition is false. */
    PFAFF_MODE_HOLDING = 1, /**< It is closed, or sticks. A plain constraint always holds. */
    PFAFF_MODE_SLIDING = 2, /**< It slips, against friction. */
} pfaff_mode;

/**
 * @param system   A compiled system.
 * @param quantity An array.
 * @return Its length.
 */
PFAFF_API size_t pfaff_system_count(const pfaff_system *system, pfaff_quantity quantity);

/**
 * @param system   A compiled system.
 * @param quantity An array.
 * @param index    An entry of it, from 0.
 * @return The entry's name, or NULL if there is none.
 */
PFAFF_API const char *pfaff_system_name(const pfaff_system *system, pfaff_quantity quantity, size_t index);

/**
 * @brief Look a name up once, to use its index in a loop.
 * @param system   A compiled system.
 * @param name     Any name that ::pfaff_quantity lists.
 * @param quantity Receives its array, which is never ::PFAFF_COLUMNS.
 * @param index    Receives its place there.
 * @return ::PFAFF_OK, or ::PFAFF_E_ARGUMENT if it is unknown.
 */
PFAFF_API pfaff_status pfaff_system_find(const pfaff_system *system, const char *name, pfaff_quantity *quantity,
                                         size_t *index);

/**
 * @param system A system.
 * @return How many constraints it has; a vector constraint counts once.
 */
PFAFF_API size_t pfaff_system_constraint_count(const pfaff_system *system);

/**
 * @param system A system.
 * @param index  From 0, in the order of writing.
 * @return That constraint, or NULL.
 */
PFAFF_API const pfaff_constraint *pfaff_system_constraint(const pfaff_system *system, size_t index);

/**
 * @param system A system.
 * @param name   Such as "rod" or "link[3]".
 * @return That constraint, or NULL.
 */
PFAFF_API const pfaff_constraint *pfaff_system_find_constraint(const pfaff_system *system, const char *name);

/**
 * @param constraint A constraint.
 * @return Its name.
 */
PFAFF_API const char *pfaff_constraint_name(const pfaff_constraint *constraint);

/**
 * @param constraint A constraint.
 * @return Its kind.
 */
PFAFF_API pfaff_constraint_kind pfaff_constraint_kind_of(const pfaff_constraint *constraint);

/**
 * @param constraint A constraint.
 * @return The number of its rows, and so of its multipliers.
 */
PFAFF_API size_t pfaff_constraint_rows(const pfaff_constraint *constraint);

/**
 * @param constraint A constraint.
 * @return The index of its first row in ::PFAFF_MULTIPLIERS and ::PFAFF_RESIDUALS.
 */
PFAFF_API size_t pfaff_constraint_first_row(const pfaff_constraint *constraint);

/**
 * @param constraint A constraint.
 * @return 1 for `>=`, -1 for `<=`, and 0 if it is two-sided.
 */
PFAFF_API int pfaff_constraint_side(const pfaff_constraint *constraint);

/**
 * @param constraint A constraint.
 * @return 1 if it has a `limit`, else 0.
 */
PFAFF_API int pfaff_constraint_has_friction(const pfaff_constraint *constraint);

/**
 * @param constraint A constraint.
 * @return 1 if it is a `drive`, else 0.
 */
PFAFF_API int pfaff_constraint_is_drive(const pfaff_constraint *constraint);

/** @} */
/** @defgroup setup Setting up a run
 * @{ */

/** Ways to take a step. */
typedef enum pfaff_method {
    PFAFF_METHOD_AUTO = 0, /**< Adaptive and of high order; now taylor, rk8 or radau, whichever costs least. */
    PFAFF_METHOD_RK8 = 1,  /**< Dormand and Prince's adaptive pair of order 8. */
    PFAFF_METHOD_RK4 = 2,  /**< The classical method of order 4, with a fixed step. */
    PFAFF_METHOD_MOREAU = 3, /**< Moreau and Jean's time-stepping, with a fixed step that no event cuts. */
    PFAFF_METHOD_RADAU = 4,  /**< Radau IIA of order 9: implicit and adaptive, for stiff models. */
    PFAFF_METHOD_RATTLE =
        5, /**< Symplectic, of order 2, with a fixed step. It refuses constraints on velocities. */
    PFAFF_METHOD_TAYLOR = 6, /**< Taylor series, adaptive; rk8 takes the steps for which there is no series. */
} pfaff_method;

/** Ways to keep the constraints from drifting. */
typedef enum pfaff_stabilization {
    PFAFF_STABILIZE_AUTO = 0,      /**< Now ::PFAFF_STABILIZE_PROJECT. */
    PFAFF_STABILIZE_NONE = 1,      /**< Let them drift. */
    PFAFF_STABILIZE_BAUMGARTE = 2, /**< Feed the errors back into the accelerations. */
    PFAFF_STABILIZE_PROJECT = 3,   /**< Return to the constraints after each step, and for each row. */
    PFAFF_STABILIZE_BOTH = 4,      /**< Feedback and projection. */
} pfaff_stabilization;

/** Ways to evaluate the equations. */
typedef enum pfaff_engine {
    PFAFF_ENGINE_NATIVE = 0,    /**< Machine code where that is possible, else the reference; the default. */
    PFAFF_ENGINE_REFERENCE = 1, /**< An interpreter, and the general solver: LAPACK, or sparse elimination. */
} pfaff_engine;

/**
 * @brief Create a run at t = 0, with the default settings.
 * @param run     Receives the integrator, or NULL on failure.
 * @param system  A compiled system.
 * @param context Settings, and the message on failure; or NULL for the system's settings.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_create(pfaff_integrator **run, const pfaff_system *system,
                                               pfaff_context *context);

/**
 * @brief Make an independent copy, which goes on bit for bit as the original would.
 * @param copy Receives it, or NULL on failure.
 * @param run  An integrator.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_copy(pfaff_integrator **copy, const pfaff_integrator *run);

/**
 * @brief Free an integrator.
 * @param run An integrator, or NULL.
 */
PFAFF_API void pfaff_integrator_free(pfaff_integrator *run);

/**
 * @param run An integrator.
 * @return Why its last failed call failed, or "".
 */
PFAFF_API const char *pfaff_integrator_message(const pfaff_integrator *run);

/**
 * @brief Set the error allowed in a step, relative to the largest size that each variable has had.
 * @param run       An integrator.
 * @param tolerance From 1e-16 to 0.1; the default is 1e-8.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_set_tolerance(pfaff_integrator *run, double tolerance);

/**
 * @brief Choose the method. After the start, a change generates code again.
 * @param run    An integrator.
 * @param method The method.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_set_method(pfaff_integrator *run, pfaff_method method);

/**
 * @brief Set the step of a fixed-step method, which is also the longest that an adaptive one may take.
 * @param run  An integrator.
 * @param step Positive, or 0 for none.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_set_step(pfaff_integrator *run, double step);

/**
 * @brief Bound the work in a step of ::PFAFF_METHOD_MOREAU.
 * @param run    An integrator.
 * @param passes The most passes over the contacts; or 0 for the default, from 50 for a pile to 1,000 for a few.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_set_passes(pfaff_integrator *run, size_t passes);

/**
 * @brief Choose how drift is held down. After the start, a change may generate code again.
 * @param run           An integrator.
 * @param stabilization The way.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_set_stabilization(pfaff_integrator *run,
                                                          pfaff_stabilization stabilization);

/**
 * @brief Give Baumgarte's gains, for `g'' + 2 alpha g' + beta^2 g = 0` and, on velocities, `f' + 2 alpha f =
 * 0`.
 *
 * They act under ::PFAFF_STABILIZE_BAUMGARTE and ::PFAFF_STABILIZE_BOTH. Two zeros make them automatic again.
 * @param run   An integrator.
 * @param alpha A rate, not negative.
 * @param beta  A rate, not negative.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_set_gains(pfaff_integrator *run, double alpha, double beta);

/**
 * @brief Choose the engine.
 * @param run    An integrator that has not started.
 * @param engine The engine.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_set_engine(pfaff_integrator *run, pfaff_engine engine);

/**
 * @brief Have a function called before every step, to show progress or to cancel.
 * @param run     An integrator.
 * @param monitor The function, or NULL. It replaces the context's.
 * @param user    Passed to it.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_set_monitor(pfaff_integrator *run, pfaff_monitor_fn monitor,
                                                    void *user);

/** What the `pfaff_integrator_set_` function of the same word has set. Later releases may add more. */
typedef enum pfaff_setting {
    PFAFF_SETTING_TOLERANCE = 0,     /**< The error allowed in a step. */
    PFAFF_SETTING_METHOD = 1,        /**< A ::pfaff_method. */
    PFAFF_SETTING_STEP = 2,          /**< 0 for none. */
    PFAFF_SETTING_PASSES = 3,        /**< 0 for the default. */
    PFAFF_SETTING_STABILIZATION = 4, /**< A ::pfaff_stabilization, but never the automatic one. */
    PFAFF_SETTING_ALPHA = 5,         /**< The first of the gains. */
    PFAFF_SETTING_BETA = 6,          /**< The second. */
    PFAFF_SETTING_ENGINE = 7,        /**< The ::pfaff_engine that was asked for. */
    PFAFF_SETTING_LEDGER = 8,        /**< 1 if one is kept, else 0. */
    PFAFF_SETTING_SUMMARY = 9,       /**< Likewise. */
} pfaff_setting;

/**
 * @param run     An integrator.
 * @param setting Which one.
 * @return Its value, or NaN if there is no such setting.
 */
PFAFF_API double pfaff_integrator_setting(const pfaff_integrator *run, pfaff_setting setting);

/**
 * @brief Go to the model's start at t = 0: assemble it with the present parameters, and generate code.
 *
 * The first call that needs a state does this by itself. After it, stepping, reading and setting values never
 * allocate, so a real-time host calls it ahead of its loop. Calling it again begins the run anew. Positions and
 * velocities that were set just before replace the model's.
 * @param run An integrator.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_start(pfaff_integrator *run);

/** @} */
/** @defgroup moving Moving in time
 * After a failure the integrator is at its last good state, and can be read, changed and used again. Each call
 * that moves it returns ::PFAFF_STOPPED at an event with `stop`.
 * @{ */

/** Receives the ::PFAFF_COLUMNS of one instant. Anything but ::PFAFF_OK stops the run with that status. */
typedef pfaff_status (*pfaff_row_fn)(void *user, const double *row, size_t count);

/**
 * @brief Take one step of the method's own choosing, which ends at the first event.
 *
 * Events at the start, or that a new value has caused, make a step of no length.
 * @param run   An integrator.
 * @param limit A time that the step does not pass. If the run is there already, nothing happens.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_step(pfaff_integrator *run, double limit);

/**
 * @brief Step to exactly a given time. No step passes it.
 * @param run An integrator.
 * @param t   The time, not before the present.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_advance(pfaff_integrator *run, double t);

/**
 * @brief Advance, and report a row now, at even intervals, and at the end. Rows do not shorten the steps.
 * @param run   An integrator.
 * @param until The end time, not before the present.
 * @param every The interval, or 0 for a thousandth of the way: a hundredth past 4,000 columns, a tenth past
 * 40,000.
 * @param row   Receives each row. If the run fails, the last one is its last good state.
 * @param user  Passed to it.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_run(pfaff_integrator *run, double until, double every, pfaff_row_fn row,
                                            void *user);

/**
 * @brief Read an array at a time within the last step, provided that nothing has been set since.
 * @param run      An integrator.
 * @param t        The time.
 * @param quantity The array.
 * @param values   Receives it.
 * @param count    Room in @p values, at least pfaff_system_count().
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_sample(pfaff_integrator *run, double t, pfaff_quantity quantity,
                                               double *values, size_t count);

/**
 * @param run An integrator.
 * @return The present time.
 */
PFAFF_API double pfaff_integrator_time(const pfaff_integrator *run);

/**
 * @param run An integrator.
 * @return The model's `until` with the present parameters, or NaN if it has none.
 */
PFAFF_API double pfaff_integrator_end_time(pfaff_integrator *run);

/** @} */
/** @defgroup events Events
 * The events of one instant are at hand from the end of their step until the next step begins. Read them after
 * pfaff_integrator_step(), or from a handler. The run itself is in the state after them, and
 * ::PFAFF_IMPULSES holds their impulses.
 * @{ */

/** What happened. Later releases may add more. */
typedef enum pfaff_event_kind {
    PFAFF_EVENT_NONE = 0,          /**< There is no such event. */
    PFAFF_EVENT_CROSS = 1,         /**< The two sides of an `event` met. */
    PFAFF_EVENT_IMPACT = 2,        /**< A constraint was struck, closed or engaged. */
    PFAFF_EVENT_RELEASE = 3,       /**< A constraint let go. */
    PFAFF_EVENT_SLIP = 4,          /**< Friction gave way. */
    PFAFF_EVENT_STICK = 5,         /**< Sliding came to rest. */
    PFAFF_EVENT_WOULD_RELEASE = 6, /**< A watched constraint would have let go. */
    PFAFF_EVENT_WOULD_SLIP = 7,    /**< A watched constraint would have slipped. */
    PFAFF_EVENT_JAM = 8,           /**< Coulomb's law allowed no sliding, so an impulse stopped it. */
    PFAFF_EVENT_AMBIGUOUS = 9,     /**< Coulomb's law allowed several motions, and the stable one was taken. */
    PFAFF_EVENT_SOFTENED = 10, /**< A restitution was lowered: it would have made energy, or had no solution. */
} pfaff_event_kind;

/** Called at each instant with events. It may read the run, but not move it or set values. Anything but
 * ::PFAFF_OK ends the call that is moving the run, with that status. */
typedef pfaff_status (*pfaff_event_fn)(void *user, pfaff_integrator *run);

/**
 * @brief Have a function called at each instant with events.
 * @param run     An integrator.
 * @param handler The function, or NULL.
 * @param user    Passed to it.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_set_event_handler(pfaff_integrator *run, pfaff_event_fn handler,
                                                          void *user);

/**
 * @param run An integrator.
 * @return How many events are at hand.
 */
PFAFF_API size_t pfaff_integrator_event_count(const pfaff_integrator *run);

/**
 * @param run   An integrator.
 * @param index An event at hand, from 0.
 * @return Its kind.
 */
PFAFF_API pfaff_event_kind pfaff_integrator_event_kind(const pfaff_integrator *run, size_t index);

/**
 * @param run   An integrator.
 * @param index An event at hand, from 0.
 * @return The name of its `event` or its constraint, or NULL if there is no such event.
 */
PFAFF_API const char *pfaff_integrator_event_name(const pfaff_integrator *run, size_t index);

/**
 * @param run   An integrator.
 * @param index An event at hand, from 0.
 * @return Its constraint, or NULL if it has none.
 */
PFAFF_API const pfaff_constraint *pfaff_integrator_event_constraint(const pfaff_integrator *run, size_t index);

/**
 * @brief Read an array as it was just before the events at hand.
 * @param run      An integrator.
 * @param quantity The array.
 * @param values   Receives it.
 * @param count    Room in @p values, at least pfaff_system_count().
 * @return A status; ::PFAFF_E_ORDER if no event is at hand.
 */
PFAFF_API pfaff_status pfaff_integrator_get_before(pfaff_integrator *run, pfaff_quantity quantity,
                                                   double *values, size_t count);

/**
 * @brief Ask what friction a watched constraint has needed since the start.
 * @param run         An integrator.
 * @param constraint  A constraint with `limit` and `watch`.
 * @param grip        Receives its greatest grip, which is over 1 if it would have slipped; or NULL.
 * @param coefficient Receives that times `mu`, for a limit written as `mu*...` with a number or a parameter
 *                    first, and otherwise NaN; or NULL.
 * @param t           Receives the time of the greatest grip; or NULL.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_get_friction_needed(pfaff_integrator *run,
                                                            const pfaff_constraint *constraint, double *grip,
                                                            double *coefficient, double *t);

/** @} */
/** @defgroup values Reading and setting values
 * Time, positions, velocities, states, parameters and inputs can be set.
 * - A new input takes effect at once, with no assembly.
 * - A new parameter carries along those defined from it. Until the run has stepped or its state has been set,
 *   the start follows too; after that, the state moves as little as the constraints demand.
 * - New positions and velocities are held, and the others move as little as the constraints demand.
 * - Such moves happen in the next call that needs the state. If that fails, the changes are dropped.
 * - A velocity that drag decides, with no inertia, follows an input at once. It cannot be set to another value.
 * @{ */

/** Figures about a run since its start. */
typedef enum pfaff_statistic {
    PFAFF_STAT_STEPS = 0,            /**< Steps taken. */
    PFAFF_STAT_REJECTED = 1,         /**< Steps tried in vain. */
    PFAFF_STAT_EVALUATIONS = 2,      /**< Solutions for the accelerations. */
    PFAFF_STAT_PIVOTED = 3,          /**< Those of them that went through the general solver. */
    PFAFF_STAT_RESIDUAL = 4,         /**< The worst residual in any state that was read or reported. */
    PFAFF_STAT_POSITIONS_MOVED = 5,  /**< The Euclidean distance that the last assembly moved them. */
    PFAFF_STAT_VELOCITIES_MOVED = 6, /**< The same for the velocities. */
    PFAFF_STAT_RANK = 7,             /**< The number of independent rows among those that hold now. */
    PFAFF_STAT_HOLDING = 8,    /**< The number of rows that hold now; in time-stepping, the two-sided ones. */
    PFAFF_STAT_EVENTS = 9,     /**< Events so far. */
    PFAFF_STAT_UNSETTLED = 10, /**< Steps of time-stepping that used up their passes. */
    PFAFF_STAT_IMPLICIT_STEPS = 11, /**< Steps taken by radau. */
    PFAFF_STAT_JACOBIANS = 12,      /**< Jacobians worked out for them. */
    PFAFF_STAT_STIFF_SINCE = 13,    /**< When stiffness was first seen to hold explicit steps down; or NaN. */
    PFAFF_STAT_PASSAGES =
        14, /**< Singular positions that were foreseen and passed. A long step may pass one unnoticed. */
    PFAFF_STAT_SINGULAR = 15,     /**< 1 at or very near a singular position, else 0. */
    PFAFF_STAT_TAYLOR_STEPS = 16, /**< Steps taken by Taylor series. */
} pfaff_statistic;

/**
 * @brief Tell which multipliers are not unique now, because their rows depend on each other.
 * @param run    An integrator.
 * @param groups Receives a number for each row: 0 if its multiplier is unique, and else that of the group of
 * rows, counted from 1, among which the load could be shared in other ways.
 * @param count  The room in @p groups.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_get_redundancy(pfaff_integrator *run, size_t *groups, size_t count);

/**
 * @brief Read a value by name.
 * @param run   An integrator.
 * @param name  Any name that ::pfaff_quantity lists, such as "x'" or "lambda(rod)"; or "reaction(rod, x)".
 * @param value Receives it.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_get(pfaff_integrator *run, const char *name, double *value);

/**
 * @brief Read a value by index.
 * @param run      An integrator.
 * @param quantity An array.
 * @param index    An entry of it.
 * @param value    Receives it.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_get_at(pfaff_integrator *run, pfaff_quantity quantity, size_t index,
                                               double *value);

/**
 * @brief Read a whole array.
 * @param run      An integrator.
 * @param quantity The array.
 * @param values   Receives it.
 * @param count    Room in @p values, at least pfaff_system_count().
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_get_all(pfaff_integrator *run, pfaff_quantity quantity, double *values,
                                                size_t count);

/**
 * @brief Read the generalized force of one constraint on every coordinate.
 * @param run        An integrator.
 * @param constraint A constraint of its system.
 * @param values     Receives the forces.
 * @param count      Room in @p values, at least the number of coordinates.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_get_reaction(pfaff_integrator *run, const pfaff_constraint *constraint,
                                                     double *values, size_t count);

/**
 * @brief Set a value by name.
 * @param run   An integrator.
 * @param name  Its name.
 * @param value A finite number.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_set(pfaff_integrator *run, const char *name, double value);

/**
 * @brief Set a value by index.
 * @param run      An integrator.
 * @param quantity An array.
 * @param index    An entry of it.
 * @param value    A finite number.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_set_at(pfaff_integrator *run, pfaff_quantity quantity, size_t index,
                                               double value);

/**
 * @brief Set a whole array.
 * @param run      An integrator.
 * @param quantity The array.
 * @param values   Finite numbers.
 * @param count    How many: exactly pfaff_system_count().
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_set_all(pfaff_integrator *run, pfaff_quantity quantity,
                                                const double *values, size_t count);

/**
 * @brief Set positions or velocities that may move to satisfy the constraints, such as measured ones.
 * @param run      An integrator.
 * @param quantity ::PFAFF_POSITIONS or ::PFAFF_VELOCITIES.
 * @param values   Finite numbers.
 * @param count    How many: exactly the number of coordinates.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_guess_all(pfaff_integrator *run, pfaff_quantity quantity,
                                                  const double *values, size_t count);

/**
 * @param run       An integrator.
 * @param statistic Which figure.
 * @return Its value, or NaN if there is no such figure.
 */
PFAFF_API double pfaff_integrator_statistic(const pfaff_integrator *run, pfaff_statistic statistic);

/**
 * @param run An integrator that has started.
 * @return The engine that runs it.
 */
PFAFF_API pfaff_engine pfaff_integrator_engine(const pfaff_integrator *run);

/**
 * @param run An integrator that has started.
 * @return Why the native engine was wanted but leaves some or all of the work to the reference, or "".
 */
PFAFF_API const char *pfaff_integrator_engine_note(const pfaff_integrator *run);

/**
 * @brief Have an input follow a log. Each value holds from its time to the next, and steps end at those times.
 *
 * Before the first time, the input has the value that it would have without the log.
 * @param run    An integrator.
 * @param input  The input's name.
 * @param times  Rising times.
 * @param values A finite value for each.
 * @param count  How many; or 0 to end the replay.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_replay(pfaff_integrator *run, const char *input, const double *times,
                                               const double *values, size_t count);

/** @} */
/** @defgroup saving Saved states
 * A saved state is all of a run but the host's callbacks: its settings, parameters, logs, contacts, ledger,
 * summary, sensitivities and statistics. Every later release reads it, on any processor.
 * @{ */

/**
 * @brief Write a run's state. This never allocates once the run has started, and does not change its course.
 * @param run   An integrator.
 * @param write Receives the bytes, in several pieces.
 * @param user  Passed to it.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_save(pfaff_integrator *run, pfaff_write_fn write, void *user);

/**
 * @brief Create a run from a saved state. It has no last step to sample, and no events at hand.
 *
 * With the same build and kind of processor, it goes on bit for bit as the saved run would; else to its
 * tolerance.
 * @param run     Receives the integrator, or NULL on failure.
 * @param system  The same model. Comments, spacing, `until` and `draw` may differ, and so may overrides of
 * parameters and inputs, which give way to the state. What callbacks do is not checked.
 * @param bytes   The state.
 * @param length  How many bytes it has.
 * @param context Settings, and the message on failure; or NULL for the system's settings.
 * @return A status: ::PFAFF_E_MODEL for another model's state, or ::PFAFF_E_FILE for one that is damaged or
 * from a later format.
 */
PFAFF_API pfaff_status pfaff_integrator_restore(pfaff_integrator **run, const pfaff_system *system,
                                                const void *bytes, size_t length, pfaff_context *context);

/** @} */
/** @defgroup sensitivities Sensitivities
 * Exact derivatives of the results by parameters and starts, also across impacts, releases and switches. Where
 * none exists, the run goes on, and the calls that read them fail with ::PFAFF_E_SINGULAR and the reason. If
 * only some entries of an array have none, it is still filled, with NaN for those.
 * @{ */

/**
 * @brief Choose what to differentiate by. The run begins anew, as by pfaff_integrator_start(), when it is next
 * used.
 *
 * The change meant is that of pfaff_integrator_set() just before the start. Parameters defined from a parameter
 * follow it, and so does the start; a coordinate or a velocity is held while the others move as little as they
 * can.
 * @param run   An integrator.
 * @param names Parameters, inputs, coordinates, velocities or states. Their order here numbers them.
 * @param count How many; or 0 for none.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_set_sensitivities(pfaff_integrator *run, const char *const *names,
                                                          size_t count);

/**
 * @param run An integrator.
 * @param by  From 0.
 * @return The name of what it differentiates by, or NULL past the last.
 */
PFAFF_API const char *pfaff_integrator_sensitivity_name(const pfaff_integrator *run, size_t by);

/**
 * @brief Read the derivative of a value at the present time.
 * @param run   An integrator.
 * @param name  Any name that ::pfaff_quantity lists.
 * @param by    The number of what it is differentiated by, from 0.
 * @param value Receives it.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_get_sensitivity(pfaff_integrator *run, const char *name, size_t by,
                                                        double *value);

/**
 * @brief Read the derivatives of an array at the present or within the last step, as a receiver of rows may.
 * @param run      An integrator.
 * @param t        The time, which stays the same.
 * @param quantity The array; any but ::PFAFF_IMPULSES.
 * @param by       The number of what it is differentiated by.
 * @param values   Receives them.
 * @param count    Room in @p values, at least pfaff_system_count().
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_integrator_sample_sensitivities(pfaff_integrator *run, double t,
                                                             pfaff_quantity quantity, size_t by, double *values,
                                                             size_t count);

/**
 * @brief Read the derivatives of an array just after the events at hand, whose time changes too.
 * @param run      An integrator.
 * @param quantity The array. ::PFAFF_TIME gives the derivative of the events' time.
 * @param by       The number of what it is differentiated by.
 * @param values   Receives them.
 * @param count    Room in @p values, at least pfaff_system_count().
 * @return A status; ::PFAFF_E_ORDER if no event is at hand.
 */
PFAFF_API pfaff_status pfaff_integrator_get_event_sensitivities(pfaff_integrator *run, pfaff_quantity quantity,
                                                                size_t by, double *values, size_t count);

/** @} */
/** @defgroup data Measured data
 * Columns of numbers from a CSV file, read as `table` reads them: with commas, semicolons, tabs or spaces,
 * decimal points or commas, and with or without a title, a header and a row of units.
 * @{ */

/** The columns of one file. For one thread at a time. */
typedef struct pfaff_data pfaff_data;

/**
 * @brief Read a CSV file.
 * @param data    Receives its columns, or NULL on failure.
 * @param path    The file.
 * @param context Settings, and the message on failure; or NULL.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_data_load(pfaff_data **data, const char *path, pfaff_context *context);

/**
 * @brief Free the columns of a file.
 * @param data Data, or NULL.
 */
PFAFF_API void pfaff_data_free(pfaff_data *data);

/**
 * @param data Data.
 * @return Why the last call on it failed, or "".
 */
PFAFF_API const char *pfaff_data_message(const pfaff_data *data);

/**
 * @param data Data.
 * @return How many rows of values it has: at least one.
 */
PFAFF_API size_t pfaff_data_rows(const pfaff_data *data);

/**
 * @param data Data.
 * @return How many columns it has, those of text included.
 */
PFAFF_API size_t pfaff_data_columns(const pfaff_data *data);

/**
 * @param data   Data.
 * @param column A column, from 0.
 * @return Its name as the header has it, "" if it has none, or NULL if there is no such column.
 */
PFAFF_API const char *pfaff_data_name(const pfaff_data *data, size_t column);

/**
 * @brief Find a column by name.
 *
 * Failing an exact match, a unit after the name is passed over, as in "x (m)" or "x [m]", and so is the case of
 * a name of several letters.
 * @param data   Data.
 * @param name   The name.
 * @param column Receives its number, from 0.
 * @return ::PFAFF_OK, ::PFAFF_E_ARGUMENT if no column has that name, or ::PFAFF_E_FILE if several have.
 */
PFAFF_API pfaff_status pfaff_data_find(pfaff_data *data, const char *name, size_t *column);

/**
 * @brief Get the values of a column. An empty cell gives NaN; all else is finite.
 * @param data   Data.
 * @param column A column, from 0.
 * @param values Receives one value for each row.
 * @param count  Room in @p values.
 * @return A status: ::PFAFF_E_FILE if a cell of this column is not a number, or could be either of two.
 */
PFAFF_API pfaff_status pfaff_data_get(pfaff_data *data, size_t column, double *values, size_t count);

/**
 * @param data Data.
 * @param row  A row, from 0.
 * @return Its line in the file, from 1; or 0 if there is no such row.
 */
PFAFF_API size_t pfaff_data_line(const pfaff_data *data, size_t row);

/** @} */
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
/** @defgroup records Records
 * All that a stretch of a run gave, in memory. Below, c counts the ::PFAFF_COLUMNS, m the constraint rows, and
 * k what the run differentiates by.
 * @{ */

/** Rows and events. It depends on no other handle. */
typedef struct pfaff_record pfaff_record;

/** The arrays of a record. What could not be worked out is NaN. Later releases may add more. */
typedef enum pfaff_recorded {
    PFAFF_RECORDED_ROWS = 0,                /**< c numbers to each row. */
    PFAFF_RECORDED_LEDGER = 1,              /**< One to each ::pfaff_account and row; none without a ledger. */
    PFAFF_RECORDED_SENSITIVITIES = 2,       /**< k times c to each row. */
    PFAFF_RECORDED_EVENTS = 3,              /**< c to each event, from just after it. */
    PFAFF_RECORDED_IMPULSES = 4,            /**< m to each event: those of all the events at its instant. */
    PFAFF_RECORDED_EVENT_SENSITIVITIES = 5, /**< k times c to each event. */
    PFAFF_RECORDED_STATISTICS = 6,          /**< Each ::pfaff_statistic, as it was at the end. */
    PFAFF_RECORDED_EVENT_COUNTS = 7, /**< How many events it has in all, and then of each ::pfaff_event_kind. */
    /** Empty, unless events made rows depend on each other that did not at first. Then the first time of that,
     * the rank, the rows that held, and the m groups of pfaff_integrator_get_redundancy(). */
    PFAFF_RECORDED_REDUNDANCY = 8,
} pfaff_recorded;

/**
 * @brief Advance as pfaff_integrator_run() does, and keep the rows and the events. An event handler is called
 * too.
 * @param record Receives the record. After a failure it has all so far, and is NULL only if it could not be
 * made.
 * @param run    An integrator. It has the message on failure.
 * @param until  The end time, not before the present.
 * @param every  As for pfaff_integrator_run().
 * @return A status; ::PFAFF_E_LIMIT if the record outgrows ::PFAFF_LIMIT_MEMORY.
 */
PFAFF_API pfaff_status pfaff_record_run(pfaff_record **record, pfaff_integrator *run, double until,
                                        double every);

/**
 * @brief Free a record.
 * @param record A record, or NULL.
 */
PFAFF_API void pfaff_record_free(pfaff_record *record);

/**
 * @param record A record.
 * @param array  One of its arrays.
 * @return How many numbers that has.
 */
PFAFF_API size_t pfaff_record_count(const pfaff_record *record, pfaff_recorded array);

/**
 * @param record A record.
 * @param array  One of its arrays.
 * @return Its numbers, which live as long as the record; or NULL if there are none.
 */
PFAFF_API const double *pfaff_record_values(const pfaff_record *record, pfaff_recorded array);

/**
 * @param record A record.
 * @param index  An event, from 0.
 * @return Its kind, or ::PFAFF_EVENT_NONE past the last.
 */
PFAFF_API pfaff_event_kind pfaff_record_event_kind(const pfaff_record *record, size_t index);

/**
 * @param record A record.
 * @param index  An event, from 0.
 * @return The name of its `event` or its constraint, or NULL past the last.
 */
PFAFF_API const char *pfaff_record_event_name(const pfaff_record *record, size_t index);

/**
 * @param record A record.
 * @return Why its ledger or its sensitivities have NaN in them, each reason ended by a newline; or "".
 */
PFAFF_API const char *pfaff_record_warnings(const pfaff_record *record);

/** @} */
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
    PFAFF_MOTION_UNSTEADY =
        0, /**< None of the others. The eigenvalues are those of an instant, and prove nothing. */
    PFAFF_MOTION_AT_REST = 1, /**< Nothing moves, and nothing will. */
    PFAFF_MOTION_STEADY = 2,  /**< Some coordinates advance at constant rates, and the others stay. */
    PFAFF_MOTION_TURNING = 3, /**< It is steady as seen along axes that turn at a constant rate. */
    PFAFF_MOTION_FROZEN = 4,  /**< It is at rest only with the time and the drives held still. */
} pfaff_steadiness;

/** What the eigenvalues say. */
typedef enum pfaff_stability {
    PFAFF_STABILITY_UNDECIDED = 0, /**< Nothing, since the motion is not steady. */
    PFAFF_STABILITY_UNSTABLE = 1,  /**< Some mode grows. */
    PFAFF_STABILITY_NEUTRAL =
        2, /**< None grows, but some eigenvalues are zero: the system can stay or drift away. */
    PFAFF_STABILITY_UNDAMPED = 3, /**< Stable: some modes oscillate for ever, and the others decay. */
    PFAFF_STABILITY_DAMPED = 4,   /**< Stable: every mode decays. */
} pfaff_stability;

/** The arrays of a linearization with d variables, p inputs and c columns. Modes are in the order of their
 * frequencies, and the conjugate of a complex one follows it. */
typedef enum pfaff_modal_array {
    PFAFF_MODAL_EIGENVALUES = 0, /**< d pairs of a real and an imaginary part; what rounding hides is zero. */
    PFAFF_MODAL_FREQUENCIES = 1, /**< d moduli of those, in radians to the unit of time. */
    PFAFF_MODAL_DAMPING_RATIOS =
        2, /**< d times minus the real part over the modulus; 0 for a zero eigenvalue. */
    /** For each mode, such a pair for every position, then every velocity, then every state. The largest
     * position or state is 1. The shapes of the zero eigenvalues together span the neutral directions. */
    PFAFF_MODAL_SHAPES = 3,
    PFAFF_MODAL_A = 4, /**< d by d. */
    PFAFF_MODAL_B = 5, /**< d by p. */
    PFAFF_MODAL_C = 6, /**< c by d. An entry is NaN where the column has no derivative. */
    PFAFF_MODAL_D = 7, /**< c by p, likewise. */
    PFAFF_MODAL_OPERATING_POINT =
        8, /**< The c columns themselves; with ::PFAFF_MOTION_FROZEN, they have the static loads. */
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
 * speed, so that the static loads are only in ::PFAFF_MODAL_OPERATING_POINT. The search for a steady motion
 * keeps the speeds that can stay, and the modes of the contacts.
 *
 * @param modes  Receives the linearization there, or NULL on failure. It may itself be NULL.
 * @param run    An integrator. After a failure it is unchanged, and has the message.
 * @param sought ::PFAFF_MOTION_AT_REST, or ::PFAFF_MOTION_STEADY for any steady motion, rest included.
 * @return ::PFAFF_E_SEARCH if none was found, or another status.
 */
PFAFF_API pfaff_status pfaff_integrator_find_equilibrium(pfaff_modes **modes, pfaff_integrator *run,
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
 * @return What it is about; ::PFAFF_MOTION_UNSTEADY for NULL.
 */
PFAFF_API pfaff_steadiness pfaff_modes_steadiness(const pfaff_modes *modes);

/**
 * @param modes A linearization.
 * @return What its eigenvalues say; ::PFAFF_STABILITY_UNDECIDED for NULL.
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
PFAFF_API const char *pfaff_modes_warnings(const pfaff_modes *modes);

/**
 * @param modes A linearization.
 * @param index From 0. There are as many variables as ::PFAFF_MODAL_FREQUENCIES.
 * @return The name of that variable, or NULL past the last.
 */
PFAFF_API const char *pfaff_modes_variable(const pfaff_modes *modes, size_t index);

/**
 * @brief Find a column: its place in ::PFAFF_MODAL_OPERATING_POINT, and its row of C and D.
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
/** @defgroup ensembles Ensembles
 * Many runs of one model, side by side in the lanes of vectors and in threads. The members are all combinations
 * of the ranges and lists that are added, with the last changing fastest. A member's results do not depend on
 * the threads, on the other members, or on how they are divided among calls.
 * @{ */

/** The members, and the settings that they share. For one thread at a time. */
typedef struct pfaff_ensemble pfaff_ensemble;

/** What an ensemble counts. Later releases may add more. */
typedef enum pfaff_tally {
    PFAFF_TALLY_MEMBERS = 0,  /**< Its members; 1 while nothing is varied. */
    PFAFF_TALLY_VARIED = 1,   /**< The values that differ among them, with which each row begins. */
    PFAFF_TALLY_COLUMNS = 2,  /**< The length of a row. */
    PFAFF_TALLY_THREADS = 3,  /**< The most threads that it uses, the caller's included. */
    PFAFF_TALLY_LANES = 4,    /**< The lanes in each thread, once it has run. */
    PFAFF_TALLY_IN_LANES = 5, /**< The members of the last call that went all the way in lanes. */
} pfaff_tally;

/**
 * @brief Receives a member, in order and on the caller's thread. It must not change or run the ensemble.
 * @param user    What was given with the function.
 * @param member  Its number, from 0.
 * @param row     The varied values, and the ::PFAFF_COLUMNS where it ended. With a summary, the least and the
 * greatest of each entry but the time follow. What a failure leaves unknown is NaN.
 * @param count   The length of @p row.
 * @param status  How it ended: ::PFAFF_OK, ::PFAFF_STOPPED or a failure.
 * @param message The cause of a failure, or "".
 * @return ::PFAFF_OK to go on; anything else ends the call with that status.
 */
typedef pfaff_status (*pfaff_member_fn)(void *user, size_t member, const double *row, size_t count,
                                        pfaff_status status, const char *message);

/**
 * @brief Create an ensemble.
 *
 * Each member begins as pfaff_integrator_start() would begin @p run now: with its settings, parameters, logs of
 * inputs and summary, and with any values that have just been set. Its monitor can cancel, and is called on the
 * caller's thread alone, with some member's time or with NaN. Its event handler is not called.
 * @param ensemble Receives it, or NULL on failure.
 * @param run      An integrator, which is copied.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_ensemble_create(pfaff_ensemble **ensemble, const pfaff_integrator *run);

/**
 * @brief Free an ensemble.
 * @param ensemble An ensemble, or NULL.
 */
PFAFF_API void pfaff_ensemble_free(pfaff_ensemble *ensemble);

/**
 * @param ensemble An ensemble.
 * @return Why its last failed call failed, or "".
 */
PFAFF_API const char *pfaff_ensemble_message(const pfaff_ensemble *ensemble);

/**
 * @brief Add a range of evenly spaced values, with both ends.
 * @param ensemble An ensemble.
 * @param name     A parameter or an input; or a coordinate, a velocity or a state, whose start is then held.
 * @param from     The first value.
 * @param to       The last.
 * @param count    How many.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_ensemble_vary(pfaff_ensemble *ensemble, const char *name, double from, double to,
                                           size_t count);

/**
 * @brief Add a list of values that change together.
 * @param ensemble   An ensemble.
 * @param names      As for pfaff_ensemble_vary().
 * @param name_count How many names.
 * @param values     Row after row, each with a value for each name. They are copied.
 * @param rows       How many rows.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_ensemble_list(pfaff_ensemble *ensemble, const char *const *names,
                                           size_t name_count, const double *values, size_t rows);

/**
 * @brief Let it start threads, which live only within pfaff_ensemble_run().
 *
 * They call the allocator, and any callbacks of the system, at the same time.
 * @param ensemble An ensemble.
 * @param threads  How many in all, or 0 for one to each processor. The default of 1 starts none.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_ensemble_set_threads(pfaff_ensemble *ensemble, size_t threads);

/**
 * @brief Limit the lanes. Four and eight give the same bits; one gives those of a single run.
 * @param ensemble An ensemble.
 * @param lanes    The most, or 0, the default, for all that the processor has.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_ensemble_set_lanes(pfaff_ensemble *ensemble, size_t lanes);

/**
 * @param ensemble An ensemble.
 * @param tally    What to count.
 * @return That count, or 0 if there is none.
 */
PFAFF_API size_t pfaff_ensemble_count(const pfaff_ensemble *ensemble, pfaff_tally tally);

/**
 * @param ensemble An ensemble.
 * @param column   A place in a row, from 0.
 * @return Its name, such as `l`, `x(0)` for a varied start or input, `x` or `max(x)`; or NULL past the last.
 */
PFAFF_API const char *pfaff_ensemble_name(const pfaff_ensemble *ensemble, size_t column);

/**
 * @brief Run some of the members. One that fails does not end the call.
 * @param ensemble An ensemble.
 * @param until    The end time, or NaN for each member's own `until`.
 * @param first    The first member, from 0.
 * @param count    How many.
 * @param receive  Gets each of them.
 * @param user     Is passed to it.
 * @return ::PFAFF_OK if all were delivered, whatever became of them.
 */
PFAFF_API pfaff_status pfaff_ensemble_run(pfaff_ensemble *ensemble, double until, size_t first, size_t count,
                                          pfaff_member_fn receive, void *user);

/** @} */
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
 * @param study   A study.
 * @param finding One of its arrays.
 * @return How many numbers that has, with the unknowns, data and goals so far.
 */
PFAFF_API size_t pfaff_study_count(const pfaff_study *study, pfaff_finding finding);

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
/** @defgroup paths Paths
 * A curve through the configurations, as a table. Its first column is `t`. The coordinates, their velocities
 * and the outputs that follow from those come next; a loop has only the axes.
 * @{ */

/** A loop, a gait or a steered path. It depends on no other handle. */
typedef struct pfaff_path pfaff_path;

/**
 * @brief Free a path.
 * @param path A path, or NULL.
 */
PFAFF_API void pfaff_path_free(pfaff_path *path);

/**
 * @param path A path.
 * @return How many rows it has, from its start to its end.
 */
PFAFF_API size_t pfaff_path_rows(const pfaff_path *path);

/**
 * @param path A path.
 * @return How many columns it has.
 */
PFAFF_API size_t pfaff_path_columns(const pfaff_path *path);

/**
 * @param path   A path.
 * @param column From 0.
 * @return Its name, or NULL past the last.
 */
PFAFF_API const char *pfaff_path_name(const pfaff_path *path, size_t column);

/**
 * @brief Read rows.
 * @param path   A path.
 * @param first  The first row, from 0.
 * @param rows   How many.
 * @param values Receives them.
 * @param count  Room in @p values.
 * @return ::PFAFF_OK, or ::PFAFF_E_ARGUMENT if there are not so many rows or too little room.
 */
PFAFF_API pfaff_status pfaff_path_get(const pfaff_path *path, size_t first, size_t rows, double *values,
                                      size_t count);

/**
 * @param path A path.
 * @return The time that it takes. A steered path has unit speed, so that this is its length.
 */
PFAFF_API double pfaff_path_length(const pfaff_path *path);

/**
 * @param path A path.
 * @return The most by which it misses a target, or by which a gait leaves a shape changed; NaN for a loop.
 */
PFAFF_API double pfaff_path_miss(const pfaff_path *path);

/**
 * @param path A path.
 * @return How it was found, in a line.
 */
PFAFF_API const char *pfaff_path_description(const pfaff_path *path);

/**
 * @param path A path.
 * @return Reasons to doubt it, each ended by a newline; or "".
 */
PFAFF_API const char *pfaff_path_warnings(const pfaff_path *path);

/** @} */
/** @defgroup geometry What the constraints allow
 * Integrability, Lie brackets, gaits and shortest paths, from one configuration: the *start*. Here a `drive`
 * prescribes nothing, and what it drives is a free *shape*. These calls need exact derivatives, so they refuse
 * rows from callbacks with ::PFAFF_E_MODEL.
 * @{ */

/** A system at one configuration, with its parameters. For one thread at a time. */
typedef struct pfaff_geometry pfaff_geometry;

/** Figures of a geometry. An answer is 1 for yes, 0 for no, and NaN where pfaff_geometry_verdict() says why it
 * is not known. Later releases may add more. */
typedef enum pfaff_trait {
    PFAFF_TRAIT_HOLDING = 0,          /**< The rows that hold at the start, without the drives. */
    PFAFF_TRAIT_RANK = 1,             /**< How many of them are independent there. */
    PFAFF_TRAIT_POSITIONS_MOVED = 2,  /**< As ::PFAFF_STAT_POSITIONS_MOVED. */
    PFAFF_TRAIT_VELOCITIES_MOVED = 3, /**< As ::PFAFF_STAT_VELOCITIES_MOVED. */
    PFAFF_TRAIT_HAS_TIME = 4,         /**< Whether time counts as a coordinate, since a row depends on it. */
    PFAFF_TRAIT_DIMENSION = 5,        /**< Of the configurations that the holonomic rows leave. */
    PFAFF_TRAIT_REACH = 6,            /**< The dimension that can be reached from a generic configuration. */
    PFAFF_TRAIT_INTEGRABLE = 7,       /**< Whether the rows together pass Frobenius' test. */
    /** Whether the brackets span all the dimensions at the start, so that by Chow and Rashevskii all nearby
     * configurations can be reached. Where time counts, the theorem does not apply. */
    PFAFF_TRAIT_CONTROLLABLE = 8,
    PFAFF_TRAIT_GENERIC_START = 9, /**< Whether the start has the generic rank and growth vector. */
    PFAFF_TRAIT_AXES = 10,         /**< The length of ::PFAFF_GEOMETRY_AXES. */
    PFAFF_TRAIT_FIELDS = 11,       /**< The length of ::PFAFF_GEOMETRY_FIELDS. */
    PFAFF_TRAIT_SHAPES = 12,       /**< The length of ::PFAFF_GEOMETRY_SHAPES. */
    PFAFF_TRAIT_CONNECTION = 13,   /**< The ::pfaff_connection_kind. */
} pfaff_trait;

/** The lists of names that a geometry has. */
typedef enum pfaff_geometry_list {
    /** The components of a field: the coordinates, then any states that the rows use, and `time` if it counts.
     */
    PFAFF_GEOMETRY_AXES = 0,
    /** The model's `field`s; or if it has none, `X1`, `X2` and so on, which span the admissible directions. */
    PFAFF_GEOMETRY_FIELDS = 1,
    /** What the drives move. A row that sets one coordinate to a function of time counts as a drive. */
    PFAFF_GEOMETRY_SHAPES = 2,
} pfaff_geometry_list;

/** What makes the other coordinates follow the shapes. */
typedef enum pfaff_connection_kind {
    PFAFF_CONNECTION_CONSTRAINTS = 0, /**< The constraints alone. */
    PFAFF_CONNECTION_MOMENTUM = 1,    /**< The constraints, and momenta that stay zero. */
    PFAFF_CONNECTION_DRAG = 2,        /**< The constraints, and the balance of drag. */
} pfaff_connection_kind;

/**
 * @brief Take the geometry at a run's present state, which stays as it is. The model needs no masses for this.
 * @param geometry Receives it, or NULL on failure.
 * @param run      An integrator. It has the message on failure. Its monitor can cancel the geometry's calls.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_geometry_create(pfaff_geometry **geometry, pfaff_integrator *run);

/**
 * @brief Free a geometry.
 * @param geometry A geometry, or NULL.
 */
PFAFF_API void pfaff_geometry_free(pfaff_geometry *geometry);

/**
 * @param geometry A geometry.
 * @return Why its last failed call failed, or "".
 */
PFAFF_API const char *pfaff_geometry_message(const pfaff_geometry *geometry);

/**
 * @brief Read a figure, which is worked out when it is first asked for.
 * @param geometry A geometry.
 * @param trait    Which.
 * @param value    Receives it.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_geometry_get(pfaff_geometry *geometry, pfaff_trait trait, double *value);

/**
 * @brief Read a growth vector: the dimensions that brackets of length up to 1, 2 and so on span.
 * @param geometry A geometry.
 * @param at_start 1 for that of the start, or 0 for the generic one.
 * @param growth   Receives it, up to where it stops growing.
 * @param count    Room in @p growth. What does not fit is left out.
 * @param length   Receives its whole length, which is 0 if it is not known.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_geometry_get_growth(pfaff_geometry *geometry, int at_start, size_t *growth,
                                                 size_t count, size_t *length);

/**
 * @param geometry A geometry.
 * @return What Frobenius' test has found, in plain words and a line to each point; or "" on failure.
 */
PFAFF_API const char *pfaff_geometry_verdict(pfaff_geometry *geometry);

/**
 * @param geometry A geometry.
 * @param list     A list.
 * @param index    From 0.
 * @return That name; or NULL past the last, and on failure.
 */
PFAFF_API const char *pfaff_geometry_name(pfaff_geometry *geometry, pfaff_geometry_list list, size_t index);

/**
 * @brief Work out a field or a Lie bracket at the start. `[X, Y]` is `DY X - DX Y`.
 * @param geometry      A geometry.
 * @param word          A field's name, or brackets of those to any depth, such as "[roll, [roll, turn]]".
 * @param values        Receives a component for each axis. What is only rounding becomes zero.
 * @param count         Room in @p values.
 * @param is_admissible Receives 1 if the rows allow that direction, 0 if not, or -1 if they are not linear; or
 *                      NULL.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_geometry_bracket(pfaff_geometry *geometry, const char *word, double *values,
                                              size_t count, int *is_admissible);

/**
 * @brief Drive the loop that shows a bracket. That of `[X, Y]` follows X, then Y, then each of them back.
 *
 * It ends about `size^k` times the bracket from the start, where k counts the fields in the word.
 * @param path     Receives the loop, or NULL on failure.
 * @param geometry A geometry.
 * @param word     As for pfaff_geometry_bracket().
 * @param size     How long each field is followed.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_geometry_loop(pfaff_path **path, pfaff_geometry *geometry, const char *word,
                                           double size);

/**
 * @brief Work out the connection and its curvature, for n coordinates and d shapes.
 *
 * The connection is an n by d matrix, from the rates of the shapes to the velocities. The curvature has a
 * column for each pair of shapes, in the order (1, 2), (1, 3), (2, 3), (1, 4): the displacement for each unit
 * of area that a small counterclockwise loop encloses. The first coordinates that can do so keep the values of
 * the start.
 * @param geometry   A geometry.
 * @param shapes     d values for each point; or NULL for the start.
 * @param points     How many points; 1 for the start.
 * @param connection Receives n d values for each point; or NULL. Where a shape is singular they are NaN.
 * @param curvature  Receives n d (d - 1) / 2 values for each point, likewise; or NULL.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_geometry_get_connection(pfaff_geometry *geometry, const double *shapes,
                                                     size_t points, double *connection, double *curvature);

/**
 * @brief Move the shapes as the drives say, and the rest by the connection.
 * @param path     Receives the motion, or NULL on failure.
 * @param geometry A geometry.
 * @param until    The end time, or NaN for the model's `until`.
 * @param every    The time between rows, or 0 for 200 intervals.
 * @return A status; ::PFAFF_E_MODEL if momentum builds up, so that no connection describes the motion.
 */
PFAFF_API pfaff_status pfaff_geometry_gait(pfaff_path **path, pfaff_geometry *geometry, double until,
                                           double every);

/**
 * @brief Set how many first guesses pfaff_geometry_steer() tries.
 * @param geometry A geometry.
 * @param searches How many, or 0, the default, to go on until several agree.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_geometry_set_searches(pfaff_geometry *geometry, size_t searches);

/**
 * @brief Search for the shortest admissible path from the start to a target, in the kinetic metric.
 *
 * This is an optimal path, not a free motion. It keeps within one-sided constraints. Its rows come from
 * replaying the plan through the constraints, and pfaff_path_miss() tells how closely that arrives.
 * @param path     Receives it, or NULL on failure.
 * @param geometry A geometry whose rows are linear in the velocities and fixed in time.
 * @param names    Coordinates, or outputs that depend on the coordinates alone. The rest may end anywhere.
 * @param values   Where each of them is to end.
 * @param count    How many.
 * @param every    The length between rows, or 0 for 200 intervals.
 * @return A status; ::PFAFF_E_SEARCH if the target cannot be reached, or no path was found.
 */
PFAFF_API pfaff_status pfaff_geometry_steer(pfaff_path **path, pfaff_geometry *geometry,
                                            const char *const *names, const double *values, size_t count,
                                            double every);

/** @} */
/** @defgroup parking Parking
 * The shortest paths of a car with a least turning radius. A *pose* is x, y and the heading. A path is
 * ::PFAFF_PARKING_SEGMENTS pairs of a curvature, which is positive where the wheels point left, and a length,
 * which is negative in reverse. Unused pairs come last, and are zero. Nothing here allocates.
 * @{ */

/** The most segments that a shortest path has. */
#define PFAFF_PARKING_SEGMENTS 5

/** The ways in which the car may go. */
typedef enum pfaff_gears {
    PFAFF_GEARS_BOTH = 0,   /**< Forward and in reverse: the car of Reeds and Shepp. */
    PFAFF_GEARS_FORWARD = 1 /**< The car of Dubins. */
} pfaff_gears;

/**
 * @brief Find the shortest path between two poses.
 * @param from     The first pose.
 * @param to       The last. Whole turns of its heading do not count.
 * @param radius   The least turning radius, positive.
 * @param gears    Whether the car can reverse.
 * @param segments Receives the path; or NULL.
 * @param length   Receives its length; or NULL.
 * @param context  Receives the message on failure; or NULL.
 * @return ::PFAFF_OK; ::PFAFF_E_ARGUMENT, also for poses over 1e150 radii apart; or ::PFAFF_E_NONFINITE if the
 * length overflows. A failure writes nothing.
 */
PFAFF_API pfaff_status pfaff_parking_find(const double from[3], const double to[3], double radius,
                                          pfaff_gears gears, double segments[2 * PFAFF_PARKING_SEGMENTS],
                                          double *length, pfaff_context *context);

/**
 * @brief Follow a path part of the way.
 * @param from     Its first pose.
 * @param segments The path.
 * @param distance How far to drive, in either gear. It stops at the ends of the path.
 * @param pose     Receives the pose there. The heading changes smoothly from that of @p from.
 * @return ::PFAFF_OK, or ::PFAFF_E_ARGUMENT if a pointer is NULL or a number is not finite.
 */
PFAFF_API pfaff_status pfaff_parking_sample(const double from[3],
                                            const double segments[2 * PFAFF_PARKING_SEGMENTS], double distance,
                                            double pose[3]);

/** @} */
/** @defgroup equations The equations as text
 * What `pfaff equations` prints. It is for reading: a later release may arrange the same equations otherwise.
 * @{ */

/** How formulas are written. */
typedef enum pfaff_notation {
    PFAFF_NOTATION_PLAIN = 0, /**< As in a model. */
    PFAFF_NOTATION_LATEX = 1  /**< For a LaTeX document that uses amsmath. */
} pfaff_notation;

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
                                                    pfaff_write_fn write, void *user, pfaff_context *context);

/** @} */
/** @defgroup export The model as C source
 * What `pfaff export` writes: C99 that needs only `<math.h>`, allocates nothing, and takes fixed steps. The
 * header that is written explains its own calls.
 * @{ */

/**
 * @brief Write a run's model as a C header and a C source file.
 *
 * The code begins at the run's present time, state, parameters and inputs, and keeps its contacts in their
 * present modes. The run's method and engine play no part, and its course does not change. Nothing is written
 * unless the whole model can be exported.
 * @param run         An integrator.
 * @param prefix      What every name in the code begins with: an ASCII letter, then letters, digits and `_`.
 * @param header_name The name by which the source includes the header, such as "pendulum.h".
 * @param write       Receives all of the header and then all of the source, each in one or more pieces.
 * @param header_user Passed to @p write with the header.
 * @param source_user Passed to @p write with the source.
 * @return A status; ::PFAFF_E_MODEL if something in the model cannot be exported, such as a callback.
 */
PFAFF_API pfaff_status pfaff_integrator_export(pfaff_integrator *run, const char *prefix,
                                               const char *header_name, pfaff_write_fn write, void *header_user,
                                               void *source_user);

/** @} */
/** @defgroup pictures Pictures
 * One page of HTML that needs no network: the mechanism in motion with its constraint forces, and plots.
 * However many rows it is given, a picture keeps under 5 MB of them, with the peaks of what it plots.
 * @{ */

/** What a page will show. For one thread at a time. */
typedef struct pfaff_picture pfaff_picture;

/** The texts on a page. They are shown as they are, and never taken for markup. */
typedef enum pfaff_caption {
    PFAFF_CAPTION_TITLE = 0,   /**< The heading; by default the name of the model's file. */
    PFAFF_CAPTION_TEXT = 1,    /**< What stands below it; by default the comment that the model begins with. */
    PFAFF_CAPTION_WARNING = 2, /**< A reason to doubt the rows, such as the message of a failed run. */
    PFAFF_CAPTION_MODEL = 3,   /**< Folded away at the foot; by default the model's text. */
} pfaff_caption;

/**
 * @brief Create a picture with no rows.
 *
 * Without `lambda` columns it shows a path, and no forces. Columns that the model does not have are only
 * plotted.
 * @param picture Receives it, or NULL on failure.
 * @param run     An integrator, for its system and its present parameters. It has the message on failure.
 * @param names   The columns of the rows, beginning with `t`; or NULL for the ::PFAFF_COLUMNS.
 * @param count   How many names.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_picture_create(pfaff_picture **picture, pfaff_integrator *run,
                                            const char *const *names, size_t count);

/**
 * @brief Create a picture of a car, for a path of pfaff_parking_find(). It has no rows yet.
 *
 * Its columns are `t`, `x`, `y`, `heading`, `curvature` and `gear`, as `pfaff park` writes them.
 * @param picture Receives it, or NULL on failure.
 * @param radius  The least turning radius, which gives the car its size.
 * @param context Settings, and the message on failure; or NULL.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_picture_create_car(pfaff_picture **picture, double radius, pfaff_context *context);

/**
 * @brief Free a picture.
 * @param picture A picture, or NULL.
 */
PFAFF_API void pfaff_picture_free(pfaff_picture *picture);

/**
 * @param picture A picture.
 * @return Why its last failed call failed, or "".
 */
PFAFF_API const char *pfaff_picture_message(const pfaff_picture *picture);

/**
 * @brief Add rows. This has the form of a ::pfaff_row_fn, so that a run can feed a picture; it never allocates.
 * @param picture A ::pfaff_picture.
 * @param values  One row or several, whose times are finite and do not fall.
 * @param count   How many numbers: a multiple of the columns.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_picture_add_rows(void *picture, const double *values, size_t count);

/**
 * @brief Mark an event on the plots.
 * @param picture A picture.
 * @param t       Its time.
 * @param kind    Its kind.
 * @param name    Its name.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_picture_add_event(pfaff_picture *picture, double t, pfaff_event_kind kind,
                                               const char *name);

/**
 * @brief Replace one of the texts.
 * @param picture A picture.
 * @param caption Which.
 * @param text    The text, or "" for none.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_picture_set_caption(pfaff_picture *picture, pfaff_caption caption,
                                                 const char *text);

/**
 * @brief Write the page. More rows can be added afterwards.
 * @param picture A picture with at least one row.
 * @param write   Receives the page, in one or more pieces.
 * @param user    Passed to @p write.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_picture_write(pfaff_picture *picture, pfaff_write_fn write, void *user);

/** @} */

#ifdef __cplusplus
}
#endif
#endif
