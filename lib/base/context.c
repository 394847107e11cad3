#define _DEFAULT_SOURCE /* NOLINT: for madvise */
#include "base/context.h"
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Touching a large model's memory a small page at a time takes a third of its set-up. */
static void ask_for_huge_pages(char *block, size_t size)
{
#ifdef MADV_HUGEPAGE
    const size_t page = (size_t)2 << 20, skip = page - (uintptr_t)block % page;
    if (block && size >= 16 * page)
        (void)madvise(block + skip, (size - skip) / page * page, MADV_HUGEPAGE);
#else
    (void)block;
    (void)size;
#endif
}

static void *allocate_plainly(void *user, size_t size)
{
    (void)user;
    char *block = malloc(size);
    ask_for_huge_pages(block, size);
    return block;
}

static void release_plainly(void *user, void *block)
{
    (void)user;
    free(block);
}

pfaff__host pfaff__host_of(const pfaff_context *context)
{
    if (context)
        return context->host;
    return (pfaff__host){.allocate = allocate_plainly,
                         .release = release_plainly,
                         .limit = {[PFAFF_LIMIT_TEXT] = (size_t)64 << 20,
                                   [PFAFF_LIMIT_NESTING] = 200,
                                   [PFAFF_LIMIT_RANGE] = 10000000,
                                   [PFAFF_LIMIT_GRAPH] = 50000000,
                                   [PFAFF_LIMIT_WORK] = 50000000,
                                   [PFAFF_LIMIT_MEMORY] = UINT32_MAX,
                                   [PFAFF_LIMIT_EVENTS] = 100000000,
                                   [PFAFF_LIMIT_ROWS] = 100000000}};
}

pfaff_status pfaff__context_report(pfaff_context *context, pfaff_status status, const char *text)
{
    if (context)
        pfaff__fail(&context->message, status, "%s", status == PFAFF_OK ? "" : text);
    return status;
}

pfaff_status pfaff_context_create_with_allocator(pfaff_context **context, pfaff_allocate_fn allocate,
                                                 pfaff_release_fn release, void *user)
{
    if (context)
        *context = NULL;
    if (!context || !allocate || !release)
        return PFAFF_E_ARGUMENT;
    pfaff_context *made = allocate(user, sizeof *made);
    if (!made)
        return PFAFF_E_MEMORY;
    made->host = pfaff__host_of(NULL);
    made->host.allocate = allocate;
    made->host.release = release;
    made->host.allocator_user = user;
    made->message.text[0] = 0;
    *context = made;
    return PFAFF_OK;
}

pfaff_status pfaff_context_create(pfaff_context **context)
{
    return pfaff_context_create_with_allocator(context, allocate_plainly, release_plainly, NULL);
}

void pfaff_context_free(pfaff_context *context)
{
    if (context)
        context->host.release(context->host.allocator_user, context);
}

pfaff_status pfaff_context_set_limit(pfaff_context *context, pfaff_limit limit, size_t value)
{
    if (!context || (unsigned)limit >= PFAFF__LIMITS)
        return pfaff__context_report(context, PFAFF_E_ARGUMENT, "there is no such limit");
    context->host.limit[limit] = value;
    return PFAFF_OK;
}

size_t pfaff_context_limit(const pfaff_context *context, pfaff_limit limit)
{
    return (unsigned)limit < PFAFF__LIMITS ? pfaff__host_of(context).limit[limit] : 0;
}

const char *pfaff_limit_name(pfaff_limit limit)
{
    static const char names[PFAFF__LIMITS][8] = {"text", "nesting", "range",  "graph",
                                                 "work", "memory",  "events", "rows"};
    return (unsigned)limit < PFAFF__LIMITS ? names[limit] : NULL;
}

pfaff_status pfaff_context_set_file_filter(pfaff_context *context, pfaff_file_filter_fn filter, void *user)
{
    if (!context)
        return PFAFF_E_ARGUMENT;
    context->host.filter = filter;
    context->host.filter_user = user;
    return PFAFF_OK;
}

pfaff_status pfaff_context_set_file_source(pfaff_context *context, pfaff_file_source_fn source, void *user)
{
    if (!context)
        return PFAFF_E_ARGUMENT;
    context->host.source = source;
    context->host.source_user = user;
    return PFAFF_OK;
}

pfaff_status pfaff_context_set_monitor(pfaff_context *context, pfaff_monitor_fn monitor, void *user)
{
    if (!context)
        return PFAFF_E_ARGUMENT;
    context->host.monitor = monitor;
    context->host.monitor_user = user;
    return PFAFF_OK;
}

const char *pfaff_context_message(const pfaff_context *context)
{
    return context ? context->message.text : "";
}

const char *pfaff_version(void)
{
    return PFAFF_VERSION;
}
