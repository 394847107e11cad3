/* The number in a cell, whichever marks it is written with. */
#include "base/csv.h"
#include "base/number.h"
#include <string.h>

enum { POINT = 1, COMMA = 2, LONGEST = 400 };

static unsigned bit_of(char mark)
{
    return mark == '.' ? POINT : mark == ',' ? COMMA : 0;
}

static size_t digits(const char *text)
{
    size_t count = 0;
    while (text[count] >= '0' && text[count] <= '9')
        count++;
    return count;
}

/* Whether the cell is a number if `decimal` is its decimal mark. Gives the marks that it has in that case. */
static bool fits(const char *cell, char decimal, pfaff__marks *marks)
{
    const char *c = cell + (*cell == '-' || *cell == '+');
    size_t count = digits(c);
    char group = c[count];
    bool grouped = count >= 1 && count <= 3 && *c != '0' && group && group != decimal && strchr(".,' ", group);
    *marks = (pfaff__marks){.grouping = grouped ? bit_of(group) : 0};
    for (c += count; grouped && *c == group && digits(c + 1) == 3;)
        c += 4;
    if (*c == decimal && (decimal == '.' || digits(c + 1))) {
        marks->decimal = bit_of(decimal);
        count += digits(c + 1);
        c += 1 + digits(c + 1);
    }
    if (!grouped && (*c == 'e' || *c == 'E' || *c == 'D')) {
        const char *power = c + 1 + (c[1] == '-' || c[1] == '+');
        c = digits(power) ? power + digits(power) : c;
    }
    return count > 0 && !*c && c - cell < LONGEST;
}

static double value_of(const char *cell, char decimal)
{
    char bare[LONGEST];
    size_t length = 0;
    for (const char *c = cell + (*cell == '-' || *cell == '+'); *c; c++) {
        if (*c == decimal)
            bare[length++] = '.';
        else if (*c == 'D')
            bare[length++] = 'e';
        else if (!bit_of(*c) && *c != ' ' && *c != '\'')
            bare[length++] = *c;
    }
    bare[length] = 0;
    double value;
    pfaff__read_number(bare, &value);
    return *cell == '-' ? -value : value;
}

static bool is_missing(const char *cell)
{
    static const char words[][5] = {"", "-", "nan", "-nan", "na", "n/a", "#n/a", "null"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (pfaff__same_letters(cell, words[i], strlen(words[i]) + 1))
            return true;
    }
    return false;
}

pfaff__cell_kind pfaff__classify_cell(const char *cell, pfaff__marks *marks)
{
    pfaff__marks by_point, by_comma;
    bool point = fits(cell, '.', &by_point), comma = fits(cell, ',', &by_comma);
    if (!point && !comma)
        return is_missing(cell) ? CELL_EMPTY : CELL_TEXT;
    if (point != comma && marks) {
        marks->decimal |= (point ? by_point : by_comma).decimal;
        marks->grouping |= (point ? by_point : by_comma).grouping;
    }
    return CELL_NUMBER;
}

/* The decimal mark of a cell such as 1,234, whose one mark could also set off thousands; or 0. The column
 * decides, then the file, then custom. `hundreds`: the column has whole numbers just short of a thousand. */
static char settle(const pfaff__csv *csv, pfaff__marks column, bool hundreds, char mark)
{
    unsigned bit = bit_of(mark), decimal = column.decimal ? column.decimal : csv->marks.decimal;
    if (decimal == bit)
        return mark;
    if (!(decimal & bit) && (csv->marks.grouping & bit))
        return mark == '.' ? ',' : '.';
    if (mark == '.' && !(column.decimal & COMMA) && csv->separator == ',' && decimal != COMMA)
        return mark;
    if (!decimal && (mark == '.' ? !hundreds || csv->separator != ';' : csv->separator == ';' && !hundreds))
        return mark;
    return 0;
}

pfaff__quotation pfaff__quote(const char *cell)
{
    pfaff__quotation q = {""};
    size_t most = sizeof q.text - sizeof "...", length = strnlen(cell, most);
    while ((cell[length] & 0xC0) == 0x80)
        length--;
    memcpy(q.text, cell, length);
    if (cell[length])
        memcpy(q.text + length, "...", sizeof "...");
    return q;
}

static pfaff_status refuse(const pfaff__csv *csv, size_t row, size_t column, const char *why,
                           pfaff__message *message)
{
    pfaff__fail(message, PFAFF_E_FILE, "%s:%zu: '%s' in column %zu", csv->path, csv->row[row].line,
                pfaff__quote(pfaff__csv_cell(csv, csv->row + row, column)).text, column + 1);
    if (csv->names[column][0])
        pfaff__append(message, " (%s)", pfaff__quote(csv->names[column]).text);
    pfaff__append(message, " %s", why);
    return PFAFF_E_FILE;
}

pfaff_status pfaff__csv_column(const pfaff__csv *csv, size_t column, double *values, pfaff__message *message)
{
    pfaff__marks marks = {0}, own;
    bool hundreds = false;
    for (size_t i = 0; i < csv->rows; i++) {
        const char *cell = pfaff__csv_cell(csv, csv->row + i, column);
        if (pfaff__classify_cell(cell, &marks) == CELL_TEXT)
            return refuse(csv, i, column,
                          "is not a number; write a plain number, empty the cell, or begin the line with #",
                          message);
        cell += *cell == '-';
        hundreds |= digits(cell) == 3 && !cell[3];
    }
    for (size_t i = 0; i < csv->rows; i++) {
        const char *cell = pfaff__csv_cell(csv, csv->row + i, column), *mark = strpbrk(cell, ".,");
        bool point = fits(cell, '.', &own), comma = fits(cell, ',', &own);
        char decimal = point ? '.' : ',';
        if (point && comma && mark && !(decimal = settle(csv, marks, hundreds, *mark)))
            return refuse(csv, i, column,
                          "may have three decimals or be in the thousands; "
                          "save the file without separators of thousands, or with another number of decimals",
                          message);
        values[i] = point || comma ? value_of(cell, decimal) : NAN;
        if (isinf(values[i]))
            return refuse(csv, i, column, "is too large for a number; correct it or empty the cell", message);
    }
    return PFAFF_OK;
}
