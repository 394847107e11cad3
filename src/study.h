/* What `pfaff fit` and `pfaff solve` share. */
#ifndef PFAFF_COMMAND_STUDY_H
#define PFAFF_COMMAND_STUDY_H

#include "accounts.h"
#include "lists.h"

typedef struct {
    const arguments *a;
    simulation simulation;
    pfaff_study *study;

    item_list unknowns; /* each cut short after its name */
    int width;          /* of the longest name */
} inquiry;

/* Loads the model, and adds the unknowns of each --vary. It must be closed even after a failure. */
int open_inquiry(inquiry *q, const arguments *a);
void close_inquiry(inquiry *q);
/* A formula of the model's parameters. `is_fixed` refuses one that an unknown would change. */
int evaluate_option(const inquiry *q, option which, const char *formula, bool is_fixed, double *value);
/* A new array, or NULL if the search gave no results. */
double *findings(const inquiry *q, pfaff_finding finding, size_t count);
/* Gives the warnings, and opens an object with the status and the values. */
void begin_json_findings(const inquiry *q, const char *success, pfaff_status status, const double *values);
/* , "key": {"name": value, ...} */
void write_json_object(const char *key, char *const *names, const double *values, size_t count);
/* Gives the warnings that JSON has not, and the reason for a failure, and returns the exit status. */
int conclude_inquiry(const inquiry *q, pfaff_status status);

#endif
