/* Every function of the header, as list_calls.py describes it, and good arguments for each. */
#ifndef PFAFF_TESTS_CALLS_H
#define PFAFF_TESTS_CALLS_H

#include "saved.h"
#include "support.h"

typedef struct {
    void *pointer;
    void (*function)(void);
    double number;
    long long whole;
} value;

typedef struct {
    const char *type, *name;
    bool may_be_null, may_be_nan;
} parameter;

enum { MOST_PARAMETERS = 8, ROOM = 1024 };

typedef struct {
    const char *name, *result;
    value (*call)(const value *arguments);
    size_t count;
    parameter parameters[MOST_PARAMETERS];
} function;

extern const function functions[];
extern const size_t function_count;

/* Handles are made as they are needed. They are ready for any call, or else just created if `is_fresh`. */
typedef struct {
    bool is_fresh;
    pfaff_context *context;
    pfaff_system *system, *unfinished;
    pfaff_integrator *run;
    pfaff_throttle *throttle;
    pfaff_data *data;
    pfaff_record *record;
    pfaff_modes *modes;
    pfaff_ensemble *ensemble;
    pfaff_study *study;
    pfaff_geometry *geometry;
    pfaff_path *path;
    pfaff_picture *picture;
    saved state;
    void (*on_poll)(void *user); /* or NULL */
    void *user;
    long polls;
    void *made; /* the handle that a call gave */
    double numbers[MOST_PARAMETERS][ROOM];
} scene;

scene *new_scene(bool is_fresh);
void free_scene(scene *s);
void *handle_of(scene *s, const function *f, const char *type);
/* Fails the test if it knows no good value for some parameter. */
void good_arguments(scene *s, const function *f, value *arguments);
/* Frees any handle that the call gives. */
value make_call(scene *s, const function *f, const value *arguments);
/* Whether a word is in a list of words with spaces between them. */
bool is_among(const char *word, const char *list);
const function *function_named(const char *name);

#endif
