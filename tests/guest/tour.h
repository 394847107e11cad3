/* A tour of the library: every handle and every method, on small models. Each test of a good guest takes it
 * under some hardship. It asserts nothing itself, so that threads and children can take it too. */
#ifndef PFAFF_TESTS_TOUR_H
#define PFAFF_TESTS_TOUR_H

#include "support.h"

/* Under AddressSanitizer all takes four times as long, so the longest tests take a sample there. */
#if defined(__SANITIZE_ADDRESS__)
enum { IS_SANITIZED = 1 };
#else
enum { IS_SANITIZED = 0 };
#endif

/* What is done at a stop, besides running. */
enum {
    ACCOUNTS = 1 << 0,
    SENSITIVITIES = 1 << 1,
    PICTURE = 1 << 2,
    TEXTS = 1 << 3,
    MODES = 1 << 4,
    REST = 1 << 5,
    STEADY = 1 << 6,
    STUDIES = 1 << 7,
    ENSEMBLE = 1 << 8,
    BRACKETS = 1 << 9,
    GAIT = 1 << 10,
    STEERING = 1 << 11,
};

typedef struct {
    const char *name; /* of an example, unless there is a text or a builder */
    const char *text;
    void (*build)(pfaff_system *system);
    pfaff_method method;
    double step, until;
    pfaff_statistic sign; /* it is positive if the run went the way that the stop is there for */
    unsigned sights;
    const char *parameter, *result;
} stop;

extern const stop stops[];
extern const size_t stop_count;

typedef struct tour tour;
struct tour {
    pfaff_context *context;
    pfaff_engine engine;
    size_t threads; /* of ensembles, if more than one */
    /* Each may be NULL. `again` follows every call, and can have it repeated. Its message is NULL if the call
     * has nowhere to leave one. */
    void (*before)(tour *t);
    bool (*again)(tour *t, pfaff_status status, const char *message);
    void (*tamper)(tour *t, const pfaff_system *system, pfaff_integrator *run);
    void *user;

    const char *place, *call;
    bool is_stepping; /* the call is one of those that never allocate */
    int attempt;      /* at this call, from 0 */
    size_t native_runs;
    uint64_t digest, digest_before; /* of all the numbers and texts so far */
    char failure[1024];             /* the first, or "" */
};

pfaff_system *tour_build(tour *t, const stop *s);
void tour_visit(tour *t, const stop *s, const pfaff_system *system);
/* What needs no stop: data, parking, and refusals with numbers in them. */
void tour_errands(tour *t);
/* All of it. Returns the digest. */
uint64_t tour_whole(tour *t);
void tour_fail(tour *t, const char *why);
/* The digest of a tour without hardship, which must succeed. */
uint64_t easy_tour(pfaff_engine on);

/* For the files of the tour itself. */
void tour_begin_call(tour *t, const char *call, bool is_stepping);
bool tour_repeats(tour *t, pfaff_status status, const char *message);
pfaff_status tour_note_bytes(void *t, const char *bytes, size_t length);
pfaff_status tour_note(void *t, const double *values, size_t count);
pfaff_status tour_note_member(void *t, size_t member, const double *row, size_t count, pfaff_status status,
                              const char *message);
void tour_note_text(tour *t, const char *text);
void tour_sights(tour *t, const stop *s, const pfaff_system *system, pfaff_integrator *run);

#define CALL_AS(is_stepping, t, call, message)     \
    do {                                           \
        pfaff_status outcome;                      \
        tour_begin_call(t, #call, is_stepping);    \
        do                                         \
            outcome = (call);                      \
        while (tour_repeats(t, outcome, message)); \
    } while (0)
#define CALL(t, call, message) CALL_AS(false, t, call, message)

/* Runs `work` in a child, and fails the test with what the child says unless that is "". Anything that the
 * child prints is a failure too, and so is an exit before the work is done. */
void assert_in_child(const char *(*work)(void *argument), void *argument);
/* The same, but returns what was said, printed or found wrong. */
const char *in_child(const char *(*work)(void *argument), void *argument);

#endif
