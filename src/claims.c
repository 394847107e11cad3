/* Which files the command writes: they are checked against each other, and against what it reads. */
#define _XOPEN_SOURCE 700 /* NOLINT: for realpath */
#include "command.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static output outputs[OPTIONS + 1], *by_option[OPTIONS];
static size_t output_count;
static int report_error;

static bool are_one(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* A name such as /dev/stdout shares the stream, so that '>>' still appends. */
static int standard_stream_at(const struct stat *file)
{
    struct stat stream;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        if (!S_ISCHR(file->st_mode) && fstat(descriptor, &stream) == 0 && are_one(file, &stream))
            return descriptor;
    }
    return -1;
}

/* A file that is new is made on trial, until settle_claims(). */
static bool open_claim(output *out)
{
    bool is_there = out->path && stat(out->path, &out->file) == 0;
    out->is_new = out->path && !is_there && errno == ENOENT;
    out->descriptor = !out->path ? STDOUT_FILENO : is_there ? standard_stream_at(&out->file) : -1;
    out->is_standard = out->descriptor >= 0;
    if (out->path && !out->is_standard)
        out->descriptor = open(out->path, O_WRONLY | O_NOCTTY | (out->is_new ? O_CREAT : 0), 0666);
    if (out->descriptor < 0 || fstat(out->descriptor, &out->file) != 0)
        return false;
    out->is_terminal = isatty(out->descriptor);
    if (!out->is_standard && S_ISREG(out->file.st_mode))
        out->target = realpath(out->path, NULL);
    return true;
}

/* Any number may go to /dev/null, or name one terminal. */
static bool collide(const output *a, const output *b)
{
    return (!a->path && !b->path) || (are_one(&a->file, &b->file) && !S_ISCHR(a->file.st_mode));
}

static int claim(const char *path, const char *contents, bool is_whole)
{
    output *out = &outputs[output_count++];
    *out = (output){.path = strcmp(path, "-") != 0 ? path : NULL, .contents = contents, .is_whole = is_whole};
    if (!open_claim(out))
        return interrupted() ? complain(EXIT_RUN_FAILED, "interrupted")
                             : complain(EXIT_BAD_INPUT, "cannot write '%s': %s", path, strerror(errno));
    for (const output *other = outputs; other < out; other++) {
        const char *quote = out->path ? "'" : "";
        if (collide(out, other))
            return complain(EXIT_BAD_INPUT, "the %s and the %s cannot both go to %s%s%s; name a file for each",
                            other->contents, contents, quote, out->path ? path : "standard output", quote);
    }
    return 0;
}

static int settle_claims(int status)
{
    for (output *out = outputs; out < outputs + output_count; out++) {
        if (!out->is_new || out->descriptor < 0)
            continue;
        (void)unlink(out->target ? out->target : out->path);
        (void)close(out->descriptor);
        out->descriptor = -1;
    }
    return status;
}

static const char *contents_of(option which)
{
    return which == OPTION_OUTPUT   ? "results"
           : which == OPTION_EVENTS ? "events"
           : which == OPTION_HTML   ? "page"
           : which == OPTION_SAVE   ? "state"
                                    : "file";
}

int claim_outputs(const arguments *a, bool has_report)
{
    int refusal = has_report ? claim("-", "report", false) : 0;
    for (option which = 0; which < OPTIONS && !refusal; which++) {
        const char *path = which == OPTION_OUTPUT && !a->value[which] && !has_report ? "-" : a->value[which];
        if (!path || kind_of(which) < FILE_OF_ROWS)
            continue;
        by_option[which] = &outputs[output_count];
        refusal = kind_of(which) == FILE_WHOLE && strcmp(path, "-") == 0
                      ? complain(EXIT_BAD_INPUT, "%s takes the name of a file", option_name(which))
                      : claim(path, contents_of(which), kind_of(which) == FILE_WHOLE);
    }
    return settle_claims(refusal);
}

int claim_whole_files(const char *const *paths, output **outs, size_t count)
{
    int refusal = 0;
    for (size_t i = 0; i < count && !refusal; i++) {
        outs[i] = &outputs[output_count];
        refusal = claim(paths[i], "file", true);
    }
    return settle_claims(refusal);
}

output *output_of(option which)
{
    return by_option[which];
}

const output *output_at(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0 || !(S_ISREG(file.st_mode) || S_ISFIFO(file.st_mode)))
        return NULL;
    for (const output *out = outputs; out < outputs + output_count; out++) {
        if (!out->is_new && are_one(&file, &out->file))
            return out;
    }
    return NULL;
}

bool tend_outputs(void)
{
    bool are_sound = true;
    for (output *out = outputs; out < outputs + output_count; out++) {
        struct pollfd end = {.fd = out->descriptor};
        if (out->is_closed)
            continue;
        flush_rows(out);
        if (!out->error && S_ISFIFO(out->file.st_mode) && poll(&end, 1, 0) > 0)
            out->error = EPIPE;
        are_sound &= !out->error;
    }
    return are_sound;
}

int release_outputs(int exit_status)
{
    for (output *out = outputs; out < outputs + output_count; out++) {
        int failure = out->error || (out->has_begun && !out->is_whole) ? finish_output(out) : 0;
        exit_status = exit_status ? exit_status : failure;
        drop_output(out);
    }
    output_count = 0;
    return exit_status;
}

void flush_report(void)
{
    int earlier = errno; /* that of a printf, if the last one failed */
    if (fflush(stdout) != 0 && !report_error)
        report_error = errno;
    if (ferror(stdout) && !report_error)
        report_error = earlier ? earlier : EIO;
}

int finish_report(int exit_status)
{
    flush_report();
    if (report_error && report_error != EPIPE)
        complain(0, "cannot write the results: %s", strerror(report_error));
    return exit_status || !report_error ? exit_status : EXIT_RUN_FAILED;
}
