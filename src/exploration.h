/* What the commands on a geometry share. */
#ifndef PFAFF_COMMAND_EXPLORATION_H
#define PFAFF_COMMAND_EXPLORATION_H

#include "accounts.h"
#include "lists.h"

typedef struct {
    simulation s;
    pfaff_geometry *geometry;
    const char **coordinates; /* their names */
} exploration;

/* After read_system, and whatever else needs the system open. It must be closed even after a failure. */
int open_geometry(exploration *e, const arguments *a);
int take_geometry(exploration *e);
void close_exploration(exploration *e);
/* Gives the geometry's message, unless the status is good. */
int heed(const exploration *e, pfaff_status status);
int count_of(const exploration *e, pfaff_trait trait, size_t *count);
/* A whole number from an option, or the fallback. */
int read_count(const exploration *e, const arguments *a, option which, size_t fallback, size_t *count);

/* Gives the first and the last row, one after the other. The caller frees them. */
int read_ends(const pfaff_path *path, double **ends);
/* To the output of rows, if there is one. */
int write_path(const pfaff_path *path);
/* A table for people, with a column for each name. A line is left open. What is only rounding, beside
 * the rest of the line or the size, is written as 0. */
void write_heading(int width, const char *const *names, size_t count);
void write_line(const char *label, int width, const char *const *names, const double *values, size_t count,
                size_t stride, double size);

#endif
