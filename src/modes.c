#include "command.h"

int modes_command(const arguments *a)
{
    (void)a;
    return complain(EXIT_BAD_INPUT, "this release has no 'modes'");
}
