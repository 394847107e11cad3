/* What the host lends to the library. */
#ifndef PFAFF_BASE_CONTEXT_H
#define PFAFF_BASE_CONTEXT_H

#include "base/message.h"

enum { PFAFF__LIMITS = PFAFF_LIMIT_ROWS + 1 };

typedef struct {
    pfaff_allocate_fn allocate;
    pfaff_release_fn release;
    pfaff_file_filter_fn filter;
    pfaff_file_source_fn source;
    pfaff_monitor_fn monitor;
    void *allocator_user, *filter_user, *source_user, *monitor_user;
    size_t limit[PFAFF__LIMITS];
} pfaff__host;

struct pfaff_context {
    pfaff__host host;
    pfaff__message message;
};

/* The context's settings, or the defaults for NULL. */
pfaff__host pfaff__host_of(const pfaff_context *context);
/* Leaves the outcome of a construction in the context, if there is one. */
pfaff_status pfaff__context_report(pfaff_context *context, pfaff_status status, const char *text);

#endif
