#ifndef PFAFF_H
#define PFAFF_H
#include <stddef.h>
#ifdef __cplusplus
extern "C" {
#endif
#define PFAFF_VERSION "1.0.0"
#if defined(__GNUC__)
#define PFAFF_API __attribute__((visibility("default")))
#else
#define PFAFF_API
#endif
typedef enum pfaff_status {
    PFAFF_STOPPED = 1,
    PFAFF_OK = 0,
    PFAFF_E_ARGUMENT = -1,
    PFAFF_E_ORDER = -2,
    PFAFF_E_MEMORY = -3,
    PFAFF_E_LIMIT = -4,
    PFAFF_E_FILE = -5,
    PFAFF_E_MODEL = -6,
    PFAFF_E_ASSEMBLY = -7,
    PFAFF_E_SINGULAR = -8,
    PFAFF_E_NONFINITE = -9,
    PFAFF_E_STEP = -10,
    PFAFF_E_CALLBACK = -11,
    PFAFF_E_CANCELLED = -12,
    PFAFF_E_EVENTS = -13,
    PFAFF_E_CONTACT = -14,
    PFAFF_E_SEARCH = -15,
} pfaff_status;
typedef struct pfaff_context pfaff_context;
typedef struct pfaff_system pfaff_system;
typedef struct pfaff_constraint pfaff_constraint;
typedef struct pfaff_integrator pfaff_integrator;
typedef enum pfaff_quantity {
    PFAFF_TIME = 0,
    PFAFF_POSITIONS = 1,
    PFAFF_VELOCITIES = 2,
    PFAFF_ACCELERATIONS = 3,
    PFAFF_STATES = 4,
    PFAFF_PARAMETERS = 5,
    PFAFF_INPUTS = 6,
    PFAFF_MULTIPLIERS = 7,
    PFAFF_RESIDUALS = 8,
    PFAFF_VELOCITY_RESIDUALS = 9,
    PFAFF_REACTIONS = 10,
    PFAFF_OUTPUTS = 11,
    PFAFF_ENERGY = 12,
    PFAFF_COLUMNS = 13,
    PFAFF_GRIPS = 14,
    PFAFF_MODES = 15,
    PFAFF_IMPULSES = 16,
} pfaff_quantity;
typedef pfaff_status (*pfaff_write_fn)(void *user, const char *bytes, size_t length);
PFAFF_API const char *pfaff_version(void);
PFAFF_API const char *pfaff_status_text(pfaff_status status);
#define PFAFF_NUMBER_SIZE 32
PFAFF_API pfaff_status pfaff_number_format(double value, char *text, size_t size);
typedef void *(*pfaff_allocate_fn)(void *user, size_t size);
typedef void (*pfaff_release_fn)(void *user, void *block);
typedef pfaff_status (*pfaff_file_filter_fn)(void *user, const char *path);
typedef pfaff_status (*pfaff_file_source_fn)(void *user, const char *path, const void **bytes, size_t *length);
typedef pfaff_status (*pfaff_monitor_fn)(void *user, double t);
typedef enum pfaff_limit {
    PFAFF_LIMIT_TEXT = 0,
    PFAFF_LIMIT_NESTING = 1,
    PFAFF_LIMIT_RANGE = 2,
    PFAFF_LIMIT_GRAPH = 3,
    PFAFF_LIMIT_WORK =
        4,
    PFAFF_LIMIT_MEMORY = 5,
    PFAFF_LIMIT_EVENTS = 6,
    PFAFF_LIMIT_ROWS = 7,
} pfaff_limit;
PFAFF_API const char *pfaff_limit_name(pfaff_limit limit);
PFAFF_API pfaff_status pfaff_context_create(pfaff_context **context);
PFAFF_API pfaff_status pfaff_context_create_with_allocator(pfaff_context **context, pfaff_allocate_fn allocate,
                                                           pfaff_release_fn release, void *user);
PFAFF_API void pfaff_context_free(pfaff_context *context);
PFAFF_API pfaff_status pfaff_context_set_limit(pfaff_context *context, pfaff_limit limit, size_t value);
PFAFF_API size_t pfaff_context_limit(const pfaff_context *context, pfaff_limit limit);
PFAFF_API pfaff_status pfaff_context_set_file_filter(pfaff_context *context, pfaff_file_filter_fn filter,
                                                     void *user);
PFAFF_API pfaff_status pfaff_context_set_file_source(pfaff_context *context, pfaff_file_source_fn source,
                                                     void *user);
PFAFF_API pfaff_status pfaff_context_set_monitor(pfaff_context *context, pfaff_monitor_fn monitor, void *user);
PFAFF_API const char *pfaff_context_message(const pfaff_context *context);
typedef struct pfaff_throttle pfaff_throttle;
PFAFF_API pfaff_status pfaff_throttle_create(pfaff_throttle **throttle, double seconds,
                                             pfaff_monitor_fn monitor, void *user, pfaff_context *context);
PFAFF_API void pfaff_throttle_free(pfaff_throttle *throttle);
PFAFF_API pfaff_status pfaff_throttle_monitor(void *throttle, double t);
PFAFF_API pfaff_status pfaff_system_load(pfaff_system **system, const char *path, pfaff_context *context);
PFAFF_API pfaff_status pfaff_system_parse(pfaff_system **system, const char *text, pfaff_context *context);
PFAFF_API pfaff_status pfaff_system_create(pfaff_system **system, pfaff_context *context);
PFAFF_API void pfaff_system_free(pfaff_system *system);
PFAFF_API const char *pfaff_system_message(const pfaff_system *system);
PFAFF_API pfaff_status pfaff_system_override(pfaff_system *system, const char *name, const char *formula);
PFAFF_API pfaff_status pfaff_system_add_file(pfaff_system *system, const char *path);
PFAFF_API pfaff_status pfaff_system_add_text(pfaff_system *system, const char *text);
PFAFF_API pfaff_status pfaff_system_add_coordinate(pfaff_system *system, const char *name);
PFAFF_API pfaff_status pfaff_system_add_parameter(pfaff_system *system, const char *name, double value);
PFAFF_API pfaff_status pfaff_system_add_input(pfaff_system *system, const char *name, double value);
PFAFF_API pfaff_status pfaff_system_add_start(pfaff_system *system, const char *formula, double value);
PFAFF_API pfaff_status pfaff_system_add_guess(pfaff_system *system, const char *name, double value);
PFAFF_API pfaff_status pfaff_system_add_kinetic(pfaff_system *system, const char *formula);
PFAFF_API pfaff_status pfaff_system_add_potential(pfaff_system *system, const char *formula);
PFAFF_API pfaff_status pfaff_system_add_force(pfaff_system *system, const char *force, const char *on);
PFAFF_API pfaff_status pfaff_system_add_constraint(pfaff_system *system, const char *name,
                                                   const char *equation);
PFAFF_API pfaff_status pfaff_system_prescribe(pfaff_system *system, const char *motion, const char *motors);
PFAFF_API pfaff_status pfaff_system_set_one_sided(pfaff_system *system, const char *name, int side,
                                                  const char *restitution);
PFAFF_API pfaff_status pfaff_system_set_friction(pfaff_system *system, const char *name, const char *limit,
                                                 const char *sliding);
PFAFF_API pfaff_status pfaff_system_set_while(pfaff_system *system, const char *name, const char *condition);
PFAFF_API pfaff_status pfaff_system_set_watch(pfaff_system *system, const char *name);
PFAFF_API pfaff_status pfaff_system_add_event(pfaff_system *system, const char *name, const char *equation);
PFAFF_API pfaff_status pfaff_system_add_output(pfaff_system *system, const char *name, const char *formula);
PFAFF_API pfaff_status pfaff_system_set_vakonomic(pfaff_system *system);
PFAFF_API pfaff_status pfaff_system_evaluate(pfaff_system *system, const char *formula, double *value);
PFAFF_API pfaff_status pfaff_system_compile(pfaff_system *system);
typedef struct pfaff_point {
    size_t size;
    size_t coordinates;
    double t;
    const double *q;
    const double *v;
    const double *states;
    const double *parameters;
    const double *inputs;
} pfaff_point;
typedef pfaff_status (*pfaff_values_fn)(void *user, const pfaff_point *point, double *values);
typedef pfaff_status (*pfaff_rows_fn)(void *user, const pfaff_point *point, double *a, double *a0);
PFAFF_API pfaff_status pfaff_system_add_dynamics(pfaff_system *system, pfaff_values_fn mass,
                                                 pfaff_values_fn force, pfaff_values_fn energy, void *user);
PFAFF_API pfaff_status pfaff_system_add_holonomic(pfaff_system *system, const char *name, size_t rows,
                                                  pfaff_values_fn residual, pfaff_rows_fn gradient,
                                                  pfaff_values_fn bias, void *user);
PFAFF_API pfaff_status pfaff_system_add_pfaffian(pfaff_system *system, const char *name, size_t rows,
                                                 pfaff_rows_fn coefficients, pfaff_values_fn bias, void *user);
PFAFF_API pfaff_status pfaff_system_add_signal(pfaff_system *system, const char *name, pfaff_values_fn value,
                                               void *user);
typedef enum pfaff_constraint_kind {
    PFAFF_CONSTRAINT_NONE = 0,
    PFAFF_CONSTRAINT_HOLONOMIC = 1,
    PFAFF_CONSTRAINT_PFAFFIAN = 2,
    PFAFF_CONSTRAINT_CHETAEV = 3,
    PFAFF_CONSTRAINT_MOTOR =
        4,
} pfaff_constraint_kind;
typedef enum pfaff_mode {
    PFAFF_MODE_OFF = 0,
    PFAFF_MODE_HOLDING = 1,
    PFAFF_MODE_SLIDING = 2,
} pfaff_mode;
PFAFF_API size_t pfaff_system_count(const pfaff_system *system, pfaff_quantity quantity);
PFAFF_API const char *pfaff_system_name(const pfaff_system *system, pfaff_quantity quantity, size_t index);
PFAFF_API pfaff_status pfaff_system_find(const pfaff_system *system, const char *name, pfaff_quantity *quantity,
                                         size_t *index);
PFAFF_API size_t pfaff_system_constraint_count(const pfaff_system *system);
PFAFF_API const pfaff_constraint *pfaff_system_constraint(const pfaff_system *system, size_t index);
PFAFF_API const pfaff_constraint *pfaff_system_find_constraint(const pfaff_system *system, const char *name);
PFAFF_API const char *pfaff_constraint_name(const pfaff_constraint *constraint);
PFAFF_API pfaff_constraint_kind pfaff_constraint_kind_of(const pfaff_constraint *constraint);
PFAFF_API size_t pfaff_constraint_rows(const pfaff_constraint *constraint);
PFAFF_API size_t pfaff_constraint_first_row(const pfaff_constraint *constraint);
PFAFF_API int pfaff_constraint_side(const pfaff_constraint *constraint);
PFAFF_API int pfaff_constraint_has_friction(const pfaff_constraint *constraint);
PFAFF_API int pfaff_constraint_is_drive(const pfaff_constraint *constraint);
typedef enum pfaff_method {
    PFAFF_METHOD_AUTO = 0,
    PFAFF_METHOD_RK8 = 1,
    PFAFF_METHOD_RK4 = 2,
    PFAFF_METHOD_MOREAU = 3,
    PFAFF_METHOD_RADAU = 4,
    PFAFF_METHOD_RATTLE =
        5,
    PFAFF_METHOD_TAYLOR = 6,
} pfaff_method;
typedef enum pfaff_stabilization {
    PFAFF_STABILIZE_AUTO = 0,
    PFAFF_STABILIZE_NONE = 1,
    PFAFF_STABILIZE_BAUMGARTE = 2,
    PFAFF_STABILIZE_PROJECT = 3,
    PFAFF_STABILIZE_BOTH = 4,
} pfaff_stabilization;
typedef enum pfaff_engine {
    PFAFF_ENGINE_NATIVE = 0,
    PFAFF_ENGINE_REFERENCE = 1,
} pfaff_engine;
PFAFF_API pfaff_status pfaff_integrator_create(pfaff_integrator **run, const pfaff_system *system,
                                               pfaff_context *context);
PFAFF_API pfaff_status pfaff_integrator_copy(pfaff_integrator **copy, const pfaff_integrator *run);
PFAFF_API void pfaff_integrator_free(pfaff_integrator *run);
PFAFF_API const char *pfaff_integrator_message(const pfaff_integrator *run);
PFAFF_API pfaff_status pfaff_integrator_set_tolerance(pfaff_integrator *run, double tolerance);
PFAFF_API pfaff_status pfaff_integrator_set_method(pfaff_integrator *run, pfaff_method method);
PFAFF_API pfaff_status pfaff_integrator_set_step(pfaff_integrator *run, double step);
PFAFF_API pfaff_status pfaff_integrator_set_passes(pfaff_integrator *run, size_t passes);
PFAFF_API pfaff_status pfaff_integrator_set_stabilization(pfaff_integrator *run,
                                                          pfaff_stabilization stabilization);
PFAFF_API pfaff_status pfaff_integrator_set_gains(pfaff_integrator *run, double alpha, double beta);
PFAFF_API pfaff_status pfaff_integrator_set_engine(pfaff_integrator *run, pfaff_engine engine);
PFAFF_API pfaff_status pfaff_integrator_set_monitor(pfaff_integrator *run, pfaff_monitor_fn monitor,
                                                    void *user);
typedef enum pfaff_setting {
    PFAFF_SETTING_TOLERANCE = 0,
    PFAFF_SETTING_METHOD = 1,
    PFAFF_SETTING_STEP = 2,
    PFAFF_SETTING_PASSES = 3,
    PFAFF_SETTING_STABILIZATION = 4,
    PFAFF_SETTING_ALPHA = 5,
    PFAFF_SETTING_BETA = 6,
    PFAFF_SETTING_ENGINE = 7,
    PFAFF_SETTING_LEDGER = 8,
    PFAFF_SETTING_SUMMARY = 9,
} pfaff_setting;
PFAFF_API double pfaff_integrator_setting(const pfaff_integrator *run, pfaff_setting setting);
PFAFF_API pfaff_status pfaff_integrator_start(pfaff_integrator *run);
typedef pfaff_status (*pfaff_row_fn)(void *user, const double *row, size_t count);
PFAFF_API pfaff_status pfaff_integrator_step(pfaff_integrator *run, double limit);
PFAFF_API pfaff_status pfaff_integrator_advance(pfaff_integrator *run, double t);
PFAFF_API pfaff_status pfaff_integrator_run(pfaff_integrator *run, double until, double every, pfaff_row_fn row,
                                            void *user);
PFAFF_API pfaff_status pfaff_integrator_sample(pfaff_integrator *run, double t, pfaff_quantity quantity,
                                               double *values, size_t count);
PFAFF_API double pfaff_integrator_time(const pfaff_integrator *run);
PFAFF_API double pfaff_integrator_end_time(pfaff_integrator *run);
typedef enum pfaff_event_kind {
    PFAFF_EVENT_NONE = 0,
    PFAFF_EVENT_CROSS = 1,
    PFAFF_EVENT_IMPACT = 2,
    PFAFF_EVENT_RELEASE = 3,
    PFAFF_EVENT_SLIP = 4,
    PFAFF_EVENT_STICK = 5,
    PFAFF_EVENT_WOULD_RELEASE = 6,
    PFAFF_EVENT_WOULD_SLIP = 7,
    PFAFF_EVENT_JAM = 8,
    PFAFF_EVENT_AMBIGUOUS = 9,
    PFAFF_EVENT_SOFTENED = 10,
} pfaff_event_kind;
typedef pfaff_status (*pfaff_event_fn)(void *user, pfaff_integrator *run);
PFAFF_API pfaff_status pfaff_integrator_set_event_handler(pfaff_integrator *run, pfaff_event_fn handler,
                                                          void *user);
PFAFF_API size_t pfaff_integrator_event_count(const pfaff_integrator *run);
PFAFF_API pfaff_event_kind pfaff_integrator_event_kind(const pfaff_integrator *run, size_t index);
PFAFF_API const char *pfaff_integrator_event_name(const pfaff_integrator *run, size_t index);
PFAFF_API const pfaff_constraint *pfaff_integrator_event_constraint(const pfaff_integrator *run, size_t index);
PFAFF_API pfaff_status pfaff_integrator_get_before(pfaff_integrator *run, pfaff_quantity quantity,
                                                   double *values, size_t count);
PFAFF_API pfaff_status pfaff_integrator_get_friction_needed(pfaff_integrator *run,
                                                            const pfaff_constraint *constraint, double *grip,
                                                            double *coefficient, double *t);
typedef enum pfaff_statistic {
    PFAFF_STAT_STEPS = 0,
    PFAFF_STAT_REJECTED = 1,
    PFAFF_STAT_EVALUATIONS = 2,
    PFAFF_STAT_PIVOTED = 3,
    PFAFF_STAT_RESIDUAL = 4,
    PFAFF_STAT_POSITIONS_MOVED = 5,
    PFAFF_STAT_VELOCITIES_MOVED = 6,
    PFAFF_STAT_RANK = 7,
    PFAFF_STAT_HOLDING = 8,
    PFAFF_STAT_EVENTS = 9,
    PFAFF_STAT_UNSETTLED = 10,
    PFAFF_STAT_IMPLICIT_STEPS = 11,
    PFAFF_STAT_JACOBIANS = 12,
    PFAFF_STAT_STIFF_SINCE = 13,
    PFAFF_STAT_PASSAGES =
        14,
    PFAFF_STAT_SINGULAR = 15,
    PFAFF_STAT_TAYLOR_STEPS = 16,
} pfaff_statistic;
PFAFF_API pfaff_status pfaff_integrator_get_redundancy(pfaff_integrator *run, size_t *groups, size_t count);
PFAFF_API pfaff_status pfaff_integrator_get(pfaff_integrator *run, const char *name, double *value);
PFAFF_API pfaff_status pfaff_integrator_get_at(pfaff_integrator *run, pfaff_quantity quantity, size_t index,
                                               double *value);
PFAFF_API pfaff_status pfaff_integrator_get_all(pfaff_integrator *run, pfaff_quantity quantity, double *values,
                                                size_t count);
PFAFF_API pfaff_status pfaff_integrator_get_reaction(pfaff_integrator *run, const pfaff_constraint *constraint,
                                                     double *values, size_t count);
PFAFF_API pfaff_status pfaff_integrator_set(pfaff_integrator *run, const char *name, double value);
PFAFF_API pfaff_status pfaff_integrator_set_at(pfaff_integrator *run, pfaff_quantity quantity, size_t index,
                                               double value);
PFAFF_API pfaff_status pfaff_integrator_set_all(pfaff_integrator *run, pfaff_quantity quantity,
                                                const double *values, size_t count);
PFAFF_API pfaff_status pfaff_integrator_guess_all(pfaff_integrator *run, pfaff_quantity quantity,
                                                  const double *values, size_t count);
PFAFF_API double pfaff_integrator_statistic(const pfaff_integrator *run, pfaff_statistic statistic);
PFAFF_API pfaff_engine pfaff_integrator_engine(const pfaff_integrator *run);
PFAFF_API const char *pfaff_integrator_engine_note(const pfaff_integrator *run);
PFAFF_API pfaff_status pfaff_integrator_replay(pfaff_integrator *run, const char *input, const double *times,
                                               const double *values, size_t count);
PFAFF_API pfaff_status pfaff_integrator_save(pfaff_integrator *run, pfaff_write_fn write, void *user);
PFAFF_API pfaff_status pfaff_integrator_restore(pfaff_integrator **run, const pfaff_system *system,
                                                const void *bytes, size_t length, pfaff_context *context);
PFAFF_API pfaff_status pfaff_integrator_set_sensitivities(pfaff_integrator *run, const char *const *names,
                                                          size_t count);
PFAFF_API const char *pfaff_integrator_sensitivity_name(const pfaff_integrator *run, size_t by);
PFAFF_API pfaff_status pfaff_integrator_get_sensitivity(pfaff_integrator *run, const char *name, size_t by,
                                                        double *value);
PFAFF_API pfaff_status pfaff_integrator_sample_sensitivities(pfaff_integrator *run, double t,
                                                             pfaff_quantity quantity, size_t by, double *values,
                                                             size_t count);
PFAFF_API pfaff_status pfaff_integrator_get_event_sensitivities(pfaff_integrator *run, pfaff_quantity quantity,
                                                                size_t by, double *values, size_t count);
typedef struct pfaff_data pfaff_data;
PFAFF_API pfaff_status pfaff_data_load(pfaff_data **data, const char *path, pfaff_context *context);
PFAFF_API void pfaff_data_free(pfaff_data *data);
PFAFF_API const char *pfaff_data_message(const pfaff_data *data);
PFAFF_API size_t pfaff_data_rows(const pfaff_data *data);
PFAFF_API size_t pfaff_data_columns(const pfaff_data *data);
PFAFF_API const char *pfaff_data_name(const pfaff_data *data, size_t column);
PFAFF_API pfaff_status pfaff_data_find(pfaff_data *data, const char *name, size_t *column);
PFAFF_API pfaff_status pfaff_data_get(pfaff_data *data, size_t column, double *values, size_t count);
PFAFF_API size_t pfaff_data_line(const pfaff_data *data, size_t row);
typedef enum pfaff_account {
    PFAFF_WORK_LEFTOVER = 0,
    PFAFF_WORK_APPLIED = 1,
    PFAFF_WORK_DAMPING = 2,
    PFAFF_WORK_FRICTION = 3,
    PFAFF_WORK_IMPACTS = 4,
    PFAFF_WORK_DRIVES = 5,
    PFAFF_WORK_EXPLICIT = 6,
    PFAFF_WORK_SWITCHES = 7,
    PFAFF_WORK_EDITS = 8,
} pfaff_account;
PFAFF_API const char *pfaff_account_name(pfaff_account account);
PFAFF_API pfaff_status pfaff_integrator_set_ledger(pfaff_integrator *run, int keep);
PFAFF_API pfaff_status pfaff_integrator_sample_ledger(pfaff_integrator *run, double t, double *values,
                                                      size_t count);
PFAFF_API pfaff_status pfaff_integrator_set_summary(pfaff_integrator *run, int keep);
PFAFF_API const char *pfaff_integrator_summary_name(const pfaff_integrator *run, size_t index);
PFAFF_API pfaff_status pfaff_integrator_get_extreme(pfaff_integrator *run, size_t index, int side,
                                                    double *value, double *t);
typedef struct pfaff_record pfaff_record;
typedef enum pfaff_recorded {
    PFAFF_RECORDED_ROWS = 0,
    PFAFF_RECORDED_LEDGER = 1,
    PFAFF_RECORDED_SENSITIVITIES = 2,
    PFAFF_RECORDED_EVENTS = 3,
    PFAFF_RECORDED_IMPULSES = 4,
    PFAFF_RECORDED_EVENT_SENSITIVITIES = 5,
    PFAFF_RECORDED_STATISTICS = 6,
    PFAFF_RECORDED_EVENT_COUNTS = 7,
    PFAFF_RECORDED_REDUNDANCY = 8,
} pfaff_recorded;
PFAFF_API pfaff_status pfaff_record_run(pfaff_record **record, pfaff_integrator *run, double until,
                                        double every);
PFAFF_API void pfaff_record_free(pfaff_record *record);
PFAFF_API size_t pfaff_record_count(const pfaff_record *record, pfaff_recorded array);
PFAFF_API const double *pfaff_record_values(const pfaff_record *record, pfaff_recorded array);
PFAFF_API pfaff_event_kind pfaff_record_event_kind(const pfaff_record *record, size_t index);
PFAFF_API const char *pfaff_record_event_name(const pfaff_record *record, size_t index);
PFAFF_API const char *pfaff_record_warnings(const pfaff_record *record);
typedef struct pfaff_modes pfaff_modes;
typedef enum pfaff_steadiness {
    PFAFF_MOTION_UNSTEADY =
        0,
    PFAFF_MOTION_AT_REST = 1,
    PFAFF_MOTION_STEADY = 2,
    PFAFF_MOTION_TURNING = 3,
    PFAFF_MOTION_FROZEN = 4,
} pfaff_steadiness;
typedef enum pfaff_stability {
    PFAFF_STABILITY_UNDECIDED = 0,
    PFAFF_STABILITY_UNSTABLE = 1,
    PFAFF_STABILITY_NEUTRAL =
        2,
    PFAFF_STABILITY_UNDAMPED = 3,
    PFAFF_STABILITY_DAMPED = 4,
} pfaff_stability;
typedef enum pfaff_modal_array {
    PFAFF_MODAL_EIGENVALUES = 0,
    PFAFF_MODAL_FREQUENCIES = 1,
    PFAFF_MODAL_DAMPING_RATIOS =
        2,
    PFAFF_MODAL_SHAPES = 3,
    PFAFF_MODAL_A = 4,
    PFAFF_MODAL_B = 5,
    PFAFF_MODAL_C = 6,
    PFAFF_MODAL_D = 7,
    PFAFF_MODAL_OPERATING_POINT =
        8,
} pfaff_modal_array;
PFAFF_API pfaff_status pfaff_modes_create(pfaff_modes **modes, pfaff_integrator *run);
PFAFF_API pfaff_status pfaff_integrator_find_equilibrium(pfaff_modes **modes, pfaff_integrator *run,
                                                         pfaff_steadiness sought);
PFAFF_API void pfaff_modes_free(pfaff_modes *modes);
PFAFF_API const char *pfaff_modes_message(const pfaff_modes *modes);
PFAFF_API pfaff_steadiness pfaff_modes_steadiness(const pfaff_modes *modes);
PFAFF_API pfaff_stability pfaff_modes_stability(const pfaff_modes *modes);
PFAFF_API const char *pfaff_modes_verdict(const pfaff_modes *modes);
PFAFF_API const char *pfaff_modes_warnings(const pfaff_modes *modes);
PFAFF_API const char *pfaff_modes_variable(const pfaff_modes *modes, size_t index);
PFAFF_API pfaff_status pfaff_modes_find_column(pfaff_modes *modes, const char *name, size_t *column);
PFAFF_API size_t pfaff_modes_count(const pfaff_modes *modes, pfaff_modal_array array);
PFAFF_API pfaff_status pfaff_modes_get(pfaff_modes *modes, pfaff_modal_array array, double *values,
                                       size_t count);
typedef struct pfaff_ensemble pfaff_ensemble;
typedef enum pfaff_tally {
    PFAFF_TALLY_MEMBERS = 0,
    PFAFF_TALLY_VARIED = 1,
    PFAFF_TALLY_COLUMNS = 2,
    PFAFF_TALLY_THREADS = 3,
    PFAFF_TALLY_LANES = 4,
    PFAFF_TALLY_IN_LANES = 5,
} pfaff_tally;
typedef pfaff_status (*pfaff_member_fn)(void *user, size_t member, const double *row, size_t count,
                                        pfaff_status status, const char *message);
PFAFF_API pfaff_status pfaff_ensemble_create(pfaff_ensemble **ensemble, const pfaff_integrator *run);
PFAFF_API void pfaff_ensemble_free(pfaff_ensemble *ensemble);
PFAFF_API const char *pfaff_ensemble_message(const pfaff_ensemble *ensemble);
PFAFF_API pfaff_status pfaff_ensemble_vary(pfaff_ensemble *ensemble, const char *name, double from, double to,
                                           size_t count);
PFAFF_API pfaff_status pfaff_ensemble_list(pfaff_ensemble *ensemble, const char *const *names,
                                           size_t name_count, const double *values, size_t rows);
PFAFF_API pfaff_status pfaff_ensemble_set_threads(pfaff_ensemble *ensemble, size_t threads);
PFAFF_API pfaff_status pfaff_ensemble_set_lanes(pfaff_ensemble *ensemble, size_t lanes);
PFAFF_API size_t pfaff_ensemble_count(const pfaff_ensemble *ensemble, pfaff_tally tally);
PFAFF_API const char *pfaff_ensemble_name(const pfaff_ensemble *ensemble, size_t column);
PFAFF_API pfaff_status pfaff_ensemble_run(pfaff_ensemble *ensemble, double until, size_t first, size_t count,
                                          pfaff_member_fn receive, void *user);
typedef struct pfaff_study pfaff_study;
typedef enum pfaff_finding {
    PFAFF_FOUND_VALUES = 0,
    PFAFF_FOUND_ERRORS = 1,
    PFAFF_FOUND_CORRELATIONS = 2,
    PFAFF_FOUND_RESIDUALS = 3,
    PFAFF_FOUND_RESULTS = 4,
    PFAFF_FOUND_TIMES = 5,
    PFAFF_FOUND_RUNS = 6,
} pfaff_finding;
PFAFF_API pfaff_status pfaff_study_create(pfaff_study **study, const pfaff_integrator *run);
PFAFF_API void pfaff_study_free(pfaff_study *study);
PFAFF_API const char *pfaff_study_message(const pfaff_study *study);
PFAFF_API pfaff_status pfaff_study_vary(pfaff_study *study, const char *name, double low, double high);
PFAFF_API pfaff_status pfaff_study_add_data(pfaff_study *study, const char *name, const double *times,
                                            const double *values, size_t count);
PFAFF_API pfaff_status pfaff_study_fit(pfaff_study *study);
PFAFF_API pfaff_status pfaff_study_add_goal(pfaff_study *study, const char *name, int side, double value);
PFAFF_API pfaff_status pfaff_study_solve(pfaff_study *study, double until);
PFAFF_API size_t pfaff_study_count(const pfaff_study *study, pfaff_finding finding);
PFAFF_API pfaff_status pfaff_study_get(pfaff_study *study, pfaff_finding finding, double *values, size_t count);
PFAFF_API const char *pfaff_study_warnings(const pfaff_study *study);
typedef struct pfaff_path pfaff_path;
PFAFF_API void pfaff_path_free(pfaff_path *path);
PFAFF_API size_t pfaff_path_rows(const pfaff_path *path);
PFAFF_API size_t pfaff_path_columns(const pfaff_path *path);
PFAFF_API const char *pfaff_path_name(const pfaff_path *path, size_t column);
PFAFF_API pfaff_status pfaff_path_get(const pfaff_path *path, size_t first, size_t rows, double *values,
                                      size_t count);
PFAFF_API double pfaff_path_length(const pfaff_path *path);
PFAFF_API double pfaff_path_miss(const pfaff_path *path);
PFAFF_API const char *pfaff_path_description(const pfaff_path *path);
PFAFF_API const char *pfaff_path_warnings(const pfaff_path *path);
typedef struct pfaff_geometry pfaff_geometry;
typedef enum pfaff_trait {
    PFAFF_TRAIT_HOLDING = 0,
    PFAFF_TRAIT_RANK = 1,
    PFAFF_TRAIT_POSITIONS_MOVED = 2,
    PFAFF_TRAIT_VELOCITIES_MOVED = 3,
    PFAFF_TRAIT_HAS_TIME = 4,
    PFAFF_TRAIT_DIMENSION = 5,
    PFAFF_TRAIT_REACH = 6,
    PFAFF_TRAIT_INTEGRABLE = 7,
    PFAFF_TRAIT_CONTROLLABLE = 8,
    PFAFF_TRAIT_GENERIC_START = 9,
    PFAFF_TRAIT_AXES = 10,
    PFAFF_TRAIT_FIELDS = 11,
    PFAFF_TRAIT_SHAPES = 12,
    PFAFF_TRAIT_CONNECTION = 13,
} pfaff_trait;
typedef enum pfaff_geometry_list {
    PFAFF_GEOMETRY_AXES = 0,
    PFAFF_GEOMETRY_FIELDS = 1,
    PFAFF_GEOMETRY_SHAPES = 2,
} pfaff_geometry_list;
typedef enum pfaff_connection_kind {
    PFAFF_CONNECTION_CONSTRAINTS = 0,
    PFAFF_CONNECTION_MOMENTUM = 1,
    PFAFF_CONNECTION_DRAG = 2,
} pfaff_connection_kind;
PFAFF_API pfaff_status pfaff_geometry_create(pfaff_geometry **geometry, pfaff_integrator *run);
PFAFF_API void pfaff_geometry_free(pfaff_geometry *geometry);
PFAFF_API const char *pfaff_geometry_message(const pfaff_geometry *geometry);
PFAFF_API pfaff_status pfaff_geometry_get(pfaff_geometry *geometry, pfaff_trait trait, double *value);
PFAFF_API pfaff_status pfaff_geometry_get_growth(pfaff_geometry *geometry, int at_start, size_t *growth,
                                                 size_t count, size_t *length);
PFAFF_API const char *pfaff_geometry_verdict(pfaff_geometry *geometry);
PFAFF_API const char *pfaff_geometry_name(pfaff_geometry *geometry, pfaff_geometry_list list, size_t index);
PFAFF_API pfaff_status pfaff_geometry_bracket(pfaff_geometry *geometry, const char *word, double *values,
                                              size_t count, int *is_admissible);
PFAFF_API pfaff_status pfaff_geometry_loop(pfaff_path **path, pfaff_geometry *geometry, const char *word,
                                           double size);
PFAFF_API pfaff_status pfaff_geometry_get_connection(pfaff_geometry *geometry, const double *shapes,
                                                     size_t points, double *connection, double *curvature);
PFAFF_API pfaff_status pfaff_geometry_gait(pfaff_path **path, pfaff_geometry *geometry, double until,
                                           double every);
PFAFF_API pfaff_status pfaff_geometry_set_searches(pfaff_geometry *geometry, size_t searches);
PFAFF_API pfaff_status pfaff_geometry_steer(pfaff_path **path, pfaff_geometry *geometry,
                                            const char *const *names, const double *values, size_t count,
                                            double every);
#define PFAFF_PARKING_SEGMENTS 5
typedef enum pfaff_gears {
    PFAFF_GEARS_BOTH = 0,
    PFAFF_GEARS_FORWARD = 1
} pfaff_gears;
PFAFF_API pfaff_status pfaff_parking_find(const double from[3], const double to[3], double radius,
                                          pfaff_gears gears, double segments[2 * PFAFF_PARKING_SEGMENTS],
                                          double *length, pfaff_context *context);
PFAFF_API pfaff_status pfaff_parking_sample(const double from[3],
                                            const double segments[2 * PFAFF_PARKING_SEGMENTS], double distance,
                                            double pose[3]);
typedef enum pfaff_notation {
    PFAFF_NOTATION_PLAIN = 0,
    PFAFF_NOTATION_LATEX = 1
} pfaff_notation;
PFAFF_API pfaff_status pfaff_system_write_equations(const pfaff_system *system, pfaff_notation notation,
                                                    pfaff_write_fn write, void *user, pfaff_context *context);
PFAFF_API pfaff_status pfaff_integrator_export(pfaff_integrator *run, const char *prefix,
                                               const char *header_name, pfaff_write_fn write, void *header_user,
                                               void *source_user);
typedef struct pfaff_picture pfaff_picture;
typedef enum pfaff_caption {
    PFAFF_CAPTION_TITLE = 0,
    PFAFF_CAPTION_TEXT = 1,
    PFAFF_CAPTION_WARNING = 2,
    PFAFF_CAPTION_MODEL = 3,
} pfaff_caption;
PFAFF_API pfaff_status pfaff_picture_create(pfaff_picture **picture, pfaff_integrator *run,
                                            const char *const *names, size_t count);
PFAFF_API pfaff_status pfaff_picture_create_car(pfaff_picture **picture, double radius, pfaff_context *context);
PFAFF_API void pfaff_picture_free(pfaff_picture *picture);
PFAFF_API const char *pfaff_picture_message(const pfaff_picture *picture);
PFAFF_API pfaff_status pfaff_picture_add_rows(void *picture, const double *values, size_t count);
PFAFF_API pfaff_status pfaff_picture_add_event(pfaff_picture *picture, double t, pfaff_event_kind kind,
                                               const char *name);
PFAFF_API pfaff_status pfaff_picture_set_caption(pfaff_picture *picture, pfaff_caption caption,
                                                 const char *text);
PFAFF_API pfaff_status pfaff_picture_write(pfaff_picture *picture, pfaff_write_fn write, void *user);
#ifdef __cplusplus
}
#endif
#endif
