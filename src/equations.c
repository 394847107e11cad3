/* pfaff equations. It starts no run, so that it also shows a model that cannot start. */
#include "command.h"
#include <errno.h>
#include <string.h>

static pfaff_status write_text(void *error, const char *text, size_t length)
{
    if (fwrite(text, 1, length, stdout) == length)
        return PFAFF_OK;
    *(int *)error = errno;
    return PFAFF_E_CALLBACK;
}

static int write_equations(const pfaff_system *system, pfaff_notation notation)
{
    int error = 0;
    pfaff_context *context = NULL;
    pfaff_status status = pfaff_context_create(&context);
    if (status == PFAFF_OK)
        status = pfaff_system_write_equations(system, notation, write_text, &error, context);
    if (error)
        complain(0, "cannot write the results: %s", strerror(error));
    else if (status != PFAFF_OK)
        complain(0, "%s", context ? pfaff_context_message(context) : pfaff_status_text(status));
    pfaff_context_free(context);
    return exit_status_of(status);
}

int equations_command(const arguments *a)
{
    simulation s = {0};
    int status = build_system(&s, a);
    if (status == 0)
        status =
            write_equations(s.system, a->value[OPTION_LATEX] ? PFAFF_NOTATION_LATEX : PFAFF_NOTATION_PLAIN);
    close_simulation(&s);
    return status;
}
