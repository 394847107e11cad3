/* The text that goes with a status. Building one never allocates. */
#ifndef PFAFF_BASE_MESSAGE_H
#define PFAFF_BASE_MESSAGE_H

#include "pfaff.h"
#include <stdarg.h>
#include <stdbool.h>

#define PFAFF__PRINTF(string, first) __attribute__((format(printf, string, first)))

typedef struct {
    char text[4096];
} pfaff__message;

/* A place in a model's text, which outlives it. */
typedef struct {
    const char *name, *text;
} pfaff__source;

typedef struct {
    const pfaff__source *source; /* NULL for what came from a callback */
    size_t offset;
} pfaff__place;

/* For a call that comes from a callback of the handle that it would change. */
pfaff_status pfaff__refuse_reentry(pfaff__message *message, const char *handle);
/* Formats take no %g, which follows the locale: pass pfaff__show(x).text instead. */
pfaff_status pfaff__fail(pfaff__message *message, pfaff_status status, const char *format, ...)
    PFAFF__PRINTF(3, 4);
void pfaff__append(pfaff__message *message, const char *format, ...) PFAFF__PRINTF(2, 3);
void pfaff__append_list(pfaff__message *message, const char *format, va_list arguments) PFAFF__PRINTF(2, 0);

/* What came from a file or a caller must not steer a terminal, nor fail a host's decoder. Line ends stay. */
char *pfaff__make_printable(char *text);
/* A name may have no line end either. */
bool pfaff__is_printable(const char *name);

size_t pfaff__line_of(pfaff__place place);
/* "file:line:column" */
void pfaff__append_place(pfaff__message *message, pfaff__place place);
/* The line itself, and a caret below the place. */
void pfaff__append_excerpt(pfaff__message *message, pfaff__place place);

#endif
