/* The columns of --sensitivity. */
#ifndef PFAFF_COMMAND_SENSITIVITY_H
#define PFAFF_COMMAND_SENSITIVITY_H

#include "lists.h"

typedef struct derivatives {
    const simulation *s;
    item_list by; /* empty without the option */
    double *values;
    bool has_warned;
} derivatives;

/* Has the run carry them from its start. They must be closed even after a failure. */
int open_derivatives(derivatives *d, const simulation *s, const arguments *a);
void close_derivatives(derivatives *d);
/* These two end a line that has begun. Those of events move with the events' time, and include its own. */
void write_derivative_names(const derivatives *d, output *out, bool of_events);
pfaff_status write_derivatives(derivatives *d, output *out, double t, bool of_events);
/* A failure if the run has lost them on its way. */
int conclude_derivatives(const derivatives *d);

#endif
