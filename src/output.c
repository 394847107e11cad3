/* Writing a file that has been claimed. */
#include "command.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BATCH = 1 << 16 };

static bool is_plain(const output *out)
{
    return S_ISREG(out->file.st_mode);
}

static void note_failure(output *out, bool has_failed)
{
    if (has_failed && !out->error)
        out->error = errno;
}

pfaff_status write_bytes(void *user, const char *bytes, size_t length)
{
    output *out = user;
    if (!out->error && length >= out->room - out->length) {
        size_t room = 2 * (out->length + length) + BATCH;
        char *larger = realloc(out->buffer, room);
        out->error = larger ? 0 : ENOMEM;
        out->buffer = larger ? larger : out->buffer;
        out->room = larger ? room : out->room;
    }
    if (out->error)
        return PFAFF_E_FILE;
    memcpy(out->buffer + out->length, bytes, length);
    out->length += length;
    return PFAFF_OK;
}

/* Gives how much of the buffer's beginning got through. */
static size_t send_bytes(output *out, size_t length)
{
    size_t sent = 0;
    while (sent < length && !out->error) {
        hold_the_end(is_plain(out));
        /* A pipe takes this much whole or not at all, and a slow reader shows that it is still there. */
        size_t piece = is_plain(out) || length - sent < PIPE_BUF ? length - sent : PIPE_BUF;
        ssize_t more = write(out->descriptor, out->buffer + sent, piece);
        if (more < 0 && errno == EAGAIN) {
            while (poll(&(struct pollfd){.fd = out->descriptor, .events = POLLOUT}, 1, -1) < 0 &&
                   errno == EINTR)
                continue;
        } else {
            note_failure(out, more < 0 && errno != EINTR);
        }
        sent += more > 0 ? (size_t)more : 0;
    }
    hold_the_end(false);
    return sent;
}

/* Takes back the part of a row that a full disk has let through. */
static void cut_back(const output *out, size_t sent)
{
    off_t excess = 0, end = lseek(out->descriptor, 0, SEEK_CUR);
    for (; sent > 0 && out->buffer[sent - 1] != '\n'; sent--)
        excess++;
    struct stat now;
    if (excess && fstat(out->descriptor, &now) == 0 && now.st_size == end &&
        ftruncate(out->descriptor, end - excess) == 0)
        (void)lseek(out->descriptor, end - excess, SEEK_SET);
    if (out->is_new && out->target && end == excess)
        (void)unlink(out->target);
}

void flush_rows(output *out)
{
    if (!out->has_begun || !out->complete || out->error)
        return;
    size_t sent = send_bytes(out, out->complete);
    if (out->error && is_plain(out))
        cut_back(out, sent);
    out->length -= out->complete;
    memmove(out->buffer, out->buffer + out->complete, out->length);
    out->complete = 0;
}

void begin_rows(output *out)
{
    if (!out || out->has_begun || out->error)
        return;
    out->has_begun = true;
    if (out->is_new)
        note_failure(out, (out->descriptor = open(out->path, O_WRONLY | O_CREAT | O_TRUNC, 0666)) < 0);
    else if (is_plain(out) && !out->is_standard)
        note_failure(out, ftruncate(out->descriptor, 0) != 0);
}

pfaff_status end_row(output *out)
{
    write_bytes(out, "\n", 1);
    if (out->length > (is_plain(out) ? BATCH : PIPE_BUF))
        flush_rows(out);
    out->complete = out->length;
    if (out->is_terminal)
        flush_rows(out);
    return out->error ? PFAFF_E_FILE : PFAFF_OK;
}

static void close_descriptor(output *out)
{
    if (out->descriptor >= 0 && !out->is_standard)
        note_failure(out, close(out->descriptor) != 0 && errno != EINTR);
    out->descriptor = -1;
}

/* A new file under the old name would lose other names, another owner, or whoever holds it open as /dev/fd/3.
 */
static bool can_be_replaced(const output *out)
{
    return out->target && out->file.st_nlink == 1 && (out->is_new || out->file.st_uid == geteuid()) &&
           strncmp(out->path, "/dev/fd/", 8) != 0 && strncmp(out->path, "/proc/", 6) != 0;
}

/* False if its folder takes no new file. */
static bool write_aside(output *out)
{
    output aside = *out;
    char *path = spell_text("%s.%ld.partial", out->target, (long)getpid());
    aside.descriptor = path ? open(path, O_WRONLY | O_CREAT | O_EXCL, 0600) : -1;
    if (aside.descriptor < 0) {
        note_failure(out, errno == ENOSPC || errno == EDQUOT);
        free(path);
        return out->error;
    }
    out->aside = path;
    (void)!fchown(aside.descriptor, (uid_t)-1, out->file.st_gid);
    (void)fchmod(aside.descriptor, out->file.st_mode & 0777);
    send_bytes(&aside, aside.length);
    close_descriptor(&aside);
    out->error = aside.error;
    return true;
}

static void write_in_place(output *out)
{
    begin_rows(out);
    send_bytes(out, out->length);
    close_descriptor(out);
}

void close_output(output *out)
{
    if (out->is_closed)
        return;
    out->is_closed = true;
    if (!out->is_whole) {
        flush_rows(out);
        close_descriptor(out);
    } else if (!out->error && !(can_be_replaced(out) && write_aside(out))) {
        write_in_place(out);
    }
}

static int tell_of_failure(const output *out)
{
    const char *cause = strerror(out->error);
    if (out->error == EPIPE && out->is_standard)
        return EXIT_RUN_FAILED; /* the reader has seen enough, as head does */
    if (!out->path)
        return complain(EXIT_RUN_FAILED, "cannot write the %s: %s", out->contents, cause);
    return strcmp(out->contents, "file") == 0
               ? complain(EXIT_RUN_FAILED, "cannot write '%s': %s", out->path, cause)
               : complain(EXIT_RUN_FAILED, "cannot write the %s to '%s': %s", out->contents, out->path, cause);
}

int finish_output(output *out)
{
    if (!out || out->is_finished)
        return out && out->error ? EXIT_RUN_FAILED : 0;
    out->is_finished = true;
    close_output(out);
    if (out->aside && !out->error && rename(out->aside, out->target) != 0)
        write_in_place(out); /* as for a file that is mounted on its own */
    return out->error ? tell_of_failure(out) : 0;
}

void drop_output(output *out)
{
    close_descriptor(out);
    if (out->aside)
        (void)unlink(out->aside);
    free(out->aside);
    free(out->target);
    free(out->buffer);
}
