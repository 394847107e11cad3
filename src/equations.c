/* pfaff equations. It starts no run, so that it also shows a model that cannot start. */
#include "command.h"

static pfaff_status write_text(void *user, const char *text, size_t length)
{
    (void)user;
    if (fwrite(text, 1, length, stdout) == length)
        return PFAFF_OK;
    flush_report(); /* which keeps the cause */
    return PFAFF_E_CANCELLED;
}

static int write_equations(const pfaff_system *system, pfaff_notation notation)
{
    pfaff_status status = pfaff_system_write_equations(system, notation, write_text, NULL, the_context());
    return status == PFAFF_OK ? 0 : fail(status, "%s", pfaff_context_message(the_context()));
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
