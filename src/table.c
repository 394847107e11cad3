/* Writing CSV, and tables for people. */
#include "accounts.h"
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static pfaff_status end_cell(output *out, bool is_last)
{
    return is_last ? end_row(out) : write_bytes(out, ",", 1);
}

/* A name such as x[1,2] holds a comma. The apostrophe keeps a spreadsheet from taking text for a formula. */
static void write_text(output *out, const char *text)
{
    bool is_quoted = strpbrk(text, ",;\"\t\r\n");
    write_bytes(out, "\"", is_quoted);
    write_bytes(out, "'", *text && strchr("=+-@\t\r", *text));
    for (; *text; text++) {
        write_bytes(out, "\"", *text == '"');
        write_bytes(out, (unsigned char)*text < ' ' ? " " : text, 1);
    }
    write_bytes(out, "\"", is_quoted);
}

void write_name(output *out, bool is_last, const char *format, ...)
{
    va_list rest;
    va_start(rest, format);
    char *name = spell_list(format, rest);
    va_end(rest);
    if (name)
        write_text(out, name);
    else if (!out->error)
        out->error = ENOMEM;
    free(name);
    end_cell(out, is_last);
}

void write_names(output *out, const pfaff_system *system, pfaff_quantity quantity, bool are_last)
{
    size_t count = pfaff_system_count(system, quantity);
    for (size_t i = 0; i < count; i++)
        write_name(out, are_last && i + 1 == count, "%s", pfaff_system_name(system, quantity, i));
}

pfaff_status write_numbers(output *out, const double *values, size_t count, bool are_last)
{
    for (size_t i = 0; i < count; i++) {
        char number[PFAFF_NUMBER_SIZE] = "";
        if (!isnan(values[i]))
            pfaff_number_format(values[i], number, sizeof number);
        write_bytes(out, number, strlen(number));
        end_cell(out, are_last && i + 1 == count);
    }
    return out->error ? PFAFF_E_FILE : PFAFF_OK;
}

bool takes_rows(const output *out)
{
    return !out->error && !interrupted();
}

int finish_rows(output *out)
{
    int failure = finish_output(out);
    return !failure && interrupted() ? complain(EXIT_RUN_FAILED, "interrupted") : failure;
}

int width_of(const char *name)
{
    int width = 0;
    for (; *name; name++)
        width += (*name & 0xC0) != 0x80;
    return width;
}

void write_padded(FILE *file, const char *name, int width)
{
    (void)fprintf(file, "%s%*s", name, width > width_of(name) ? width - width_of(name) : 0, "");
}
