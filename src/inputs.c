#include "command.h"

int replay_inputs(simulation *s, const char *path)
{
    (void)s;
    return complain(EXIT_BAD_INPUT, "this release cannot replay '%s'", path);
}
