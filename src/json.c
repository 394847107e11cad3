/* Writing JSON. */
#include "command.h"
#include <math.h>

void write_json_text(FILE *file, const char *text)
{
    (void)fputc('"', file);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        (void)fprintf(file, *c < ' ' ? "\\u%04x" : *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
    (void)fputc('"', file);
}

void write_json_number(FILE *file, double value)
{
    char number[PFAFF_NUMBER_SIZE];
    pfaff_number_format(value, number, sizeof number);
    (void)fputs(isfinite(value) ? number : "null", file);
}
