/* The files that the command writes.
 *
 * All are claimed before the work begins, which proves that they can be written and changes none of them. Rows
 * then stream, and only whole ones leave the buffer. Any other file is gathered whole, and takes the place of
 * the old one only once it is on the disk. */
#ifndef PFAFF_COMMAND_OUTPUT_H
#define PFAFF_COMMAND_OUTPUT_H

#include "options.h"
#include <pfaff.h>
#include <sys/stat.h>

typedef struct {
    const char *path;     /* NULL for standard output */
    const char *contents; /* such as "events" */
    struct stat file;     /* as it was claimed */
    int descriptor;       /* or -1 */
    int error;            /* errno of the first failure */
    bool is_whole, is_new, is_standard, is_terminal, has_begun, is_closed, is_finished;
    char *target, *aside; /* the file behind any links, and where a whole one waits */
    char *buffer;
    size_t length, complete, room; /* the second counts the bytes of whole rows */
} output;

/* claims.c */
/* Claims the file of each option that names one, and standard output for the report or else for the rows. */
int claim_outputs(const arguments *a, bool has_report);
/* For a command that names its files itself. The paths must last until the outputs are released. */
int claim_whole_files(const char *const *paths, output **outs, size_t count);
/* NULL if there is no such output. */
output *output_of(option which);
const output *output_at(const char *path);
/* Passes on the rows that wait. False if some output has failed, or has lost its reader. */
bool tend_outputs(void);
/* Ends those that have begun, and leaves the others as they were. */
int release_outputs(int exit_status);
/* The report is what printf writes. */
void flush_report(void);
int finish_report(int exit_status);

/* output.c */
/* A pfaff_write_fn. */
pfaff_status write_bytes(void *out, const char *bytes, size_t length);
/* Until this, rows such as the header wait, and an older file is safe. */
void begin_rows(output *out);
pfaff_status end_row(output *out);
void flush_rows(output *out);
/* Writes all. A whole file does not take its name yet, so that several can do that together. */
void close_output(output *out);
/* Closes it, names it, and tells of any failure. It takes NULL. */
int finish_output(output *out);
void drop_output(output *out);

/* table.c: CSV. The last cell of a row ends it. */
void write_name(output *out, bool is_last, const char *format, ...) __attribute__((format(printf, 3, 4)));
void write_names(output *out, const pfaff_system *system, pfaff_quantity quantity, bool are_last);
/* NaN becomes an empty cell. */
pfaff_status write_numbers(output *out, const double *values, size_t count, bool are_last);
/* For rows that are at hand: whether to write another, and then the end, which fails after an interrupt. */
bool takes_rows(const output *out);
int finish_rows(output *out);

#endif
