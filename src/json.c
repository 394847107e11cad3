/* Writing JSON. */
#include "command.h"
#include <math.h>
#include <string.h>

/* The bytes of the character that begins here, or 0 if it is not UTF-8. */
static size_t character_at(const unsigned char *c)
{
    if (*c < 0x80)
        return 1;
    size_t length = *c < 0xC2 || *c > 0xF4 ? 0 : *c < 0xE0 ? 2 : *c < 0xF0 ? 3 : 4;
    int least = *c == 0xE0   ? 0xA0
                : *c == 0xF0 ? 0x90
                             : 0x80,
        most = *c == 0xED   ? 0x9F
               : *c == 0xF4 ? 0x8F
                            : 0xBF;
    for (size_t i = 1; i < length; i++, least = 0x80, most = 0xBF) {
        if (c[i] < least || c[i] > most)
            return 0;
    }
    return length;
}

static void write_string(FILE *file, const char *text, size_t bytes)
{
    (void)fputc('"', file);
    for (const unsigned char *c = (const unsigned char *)text, *end = c + bytes; c < end;) {
        size_t length = character_at(c);
        if (*c == '\n')
            (void)fputs("\\n", file);
        else if (length == 0 || *c < ' ')
            (void)fprintf(file, "\\u%04x", length ? *c : 0xFFFD);
        else
            (void)fprintf(file, "%s%.*s", *c == '"' || *c == '\\' ? "\\" : "", (int)length, (const char *)c);
        c += length ? length : 1;
    }
    (void)fputc('"', file);
}

void write_json_text(FILE *file, const char *text)
{
    size_t length = strlen(text);
    write_string(file, text, length - (length && text[length - 1] == '\n'));
}

void write_json_number(FILE *file, double value)
{
    char number[PFAFF_NUMBER_SIZE];
    pfaff_number_format(value, number, sizeof number);
    (void)fputs(isfinite(value) ? number : "null", file);
}

void write_json_values(const char *const *names, const double *values, size_t count, size_t stride)
{
    printf("{");
    for (size_t i = 0; i < count; i++) {
        printf("%s", i ? ", " : "");
        write_json_text(stdout, names[i]);
        printf(": ");
        write_json_number(stdout, values[i * stride]);
    }
    printf("}");
}

void close_json(void)
{
    const char *lines = warnings_so_far();
    printf(",\n \"warnings\": [");
    for (const char *line = lines; *line; line = strchr(line, '\n') + 1) {
        printf("%s", line == lines ? "" : ", ");
        write_string(stdout, line, strcspn(line, "\n"));
    }
    printf("]}\n");
}
