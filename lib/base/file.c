#include "base/text.h"
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    pfaff__heap *heap;
    const char *path;
    int descriptor;
    PFAFF__LIST(char) text;
} reading;

static noreturn void refuse(pfaff__job *job, const char *path)
{
    char reason[128] = "unknown error";
    (void)strerror_r(errno, reason, sizeof reason);
    pfaff__throw(job, PFAFF_E_FILE, "cannot read '%s': %s", path, reason);
}

void pfaff__check_length(pfaff__job *job, const char *name, size_t length)
{
    size_t limit = job->host->limit[PFAFF_LIMIT_TEXT];
    if (length > limit)
        pfaff__throw(job, PFAFF_E_LIMIT, "'%s' is past the 'text' limit of %zu bytes", name, limit);
}

/* Returns NULL if the host leaves the file to us. */
static char *ask_host(pfaff__heap *heap, const char *path, size_t *length)
{
    const pfaff__host *host = heap->job->host;
    const void *bytes = NULL;
    *length = 0;
    if (host->source && host->source(host->source_user, path, &bytes, length) != PFAFF_OK)
        pfaff__throw(heap->job, PFAFF_E_FILE, "cannot read '%s': the host has no such file", path);
    if (!bytes)
        return NULL;
    pfaff__check_length(heap->job, path, *length);
    char *text = memcpy(pfaff__take_raw(heap, *length + 1, 1), bytes, *length);
    text[*length] = 0;
    return text;
}

/* Reads to the end rather than asking for a size, so that pipes work. */
static void read_all(void *argument)
{
    reading *r = argument;
    pfaff__job *job = r->heap->job;
    for (;;) {
        PFAFF__RESERVE(r->heap, r->text, r->text.count + 4096);
        ssize_t got = read(r->descriptor, r->text.at + r->text.count, r->text.room - r->text.count - 1);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            refuse(job, r->path);
        r->text.count += got > 0 ? (size_t)got : 0;
        pfaff__check_length(job, r->path, r->text.count);
        pfaff__poll(job);
    }
    r->text.at[r->text.count] = 0;
}

/* Before it is opened, since that alone can act on a device. */
static void check_file(pfaff__job *job, const char *path, pfaff__namer namer)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        refuse(job, path);
    if (S_ISREG(facts.st_mode))
        pfaff__check_length(job, path, (size_t)facts.st_size);
    else if (namer == NAMED_BY_MODEL)
        pfaff__throw(job, PFAFF_E_FILE, "cannot read '%s': it is %s; a table needs an ordinary file", path,
                     S_ISDIR(facts.st_mode) ? "a folder" : "a pipe or a device");
}

char *pfaff__read_named(pfaff__heap *heap, const char *path, pfaff__namer namer, size_t *length)
{
    pfaff__job *outer = heap->job;
    const pfaff__host *host = outer->host;
    if (host->filter && host->filter(host->filter_user, path) != PFAFF_OK)
        pfaff__throw(outer, PFAFF_E_FILE, "cannot read '%s': the host forbids it", path);
    char *supplied = ask_host(heap, path, length);
    if (supplied)
        return supplied;
    check_file(outer, path, namer);
    int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | (namer == NAMED_BY_MODEL ? O_NONBLOCK : 0);
    reading r = {.heap = heap, .path = path, .descriptor = open(path, flags)};
    if (r.descriptor < 0)
        refuse(outer, path);

    /* A job of its own, so that a failure passes the close. */
    pfaff__job inner = {.host = host, .message = outer->message};
    heap->job = &inner;
    outer->status = pfaff__protect(&inner, read_all, &r);
    heap->job = outer;
    (void)close(r.descriptor);
    if (outer->status != PFAFF_OK)
        longjmp(outer->jump, 1);
    *length = r.text.count;
    return r.text.at;
}
