#include "command.h"

int equations_command(const arguments *a)
{
    (void)a;
    return complain(EXIT_BAD_INPUT, "this release has no 'equations'");
}
