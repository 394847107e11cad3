/* Finds the separator, the cells, and where titles and header end and the values begin. */
#include "base/csv.h"
#include <stdint.h>
#include <string.h>

typedef struct {
    pfaff__heap *heap;
    const char *at;
    char separator, *spelled; /* where the next cell's text goes */
    size_t line, open_quote;  /* the line of a quote that never closes */
    PFAFF__LIST(const char *) cells;
    PFAFF__LIST(pfaff__csv_row) rows;
} splitter;

static const char *skip_blanks(const splitter *s, const char *c)
{
    while (*c == ' ' || (*c == '\t' && s->separator != '\t'))
        c++;
    return c;
}

/* Among spaces, the unit in "x (m)" stays with its name. */
static bool ends_cell(const splitter *s, const char *start, const char *c)
{
    if (s->separator != ' ' || *c != ' ')
        return !*c || *c == '\n' || *c == s->separator || (s->separator == ' ' && *c == '\t');
    return (c[1] != '(' && c[1] != '[') || strchr("([+-.0123456789", *start);
}

/* Leaves alone a quote that does not wrap a whole cell. */
static bool take_quoted(splitter *s)
{
    const char *c = s->at + 1;
    while (*c && (*c != '"' || c[1] == '"'))
        c += 1 + (*c == '"');
    if (!*c && !s->open_quote)
        s->open_quote = s->line;
    if (!*c || !(ends_cell(s, "(", c + 1) || ends_cell(s, "(", skip_blanks(s, c + 1))))
        return false;
    for (const char *from = s->at + 1 + strspn(s->at + 1, " "); from < c; from += 1 + (*from == '"')) {
        s->line += *from == '\n';
        *s->spelled++ = (char)(*from == '\n' ? ' ' : *from);
    }
    s->at = c + 1;
    return true;
}

static bool is_curly(const char *c)
{
    return strncmp(c, "\xE2\x80", 2) == 0 && (unsigned char)c[2] >= 0x9C && (unsigned char)c[2] <= 0x9E;
}

/* A word processor's quotes, round a cell on one line. */
static bool take_curly(splitter *s)
{
    const size_t width = strlen("“");
    const char *first = s->at + width, *c = first;
    while (*c && *c != '\n' && !is_curly(c))
        c++;
    if (!is_curly(c) || !(ends_cell(s, "(", c + width) || ends_cell(s, "(", skip_blanks(s, c + width))))
        return false;
    memcpy(s->spelled, first, (size_t)(c - first));
    s->spelled += c - first;
    s->at = c + width;
    return true;
}

static const char *take_cell(splitter *s)
{
    char *cell = s->spelled;
    const char *start = s->at;
    if (!(*start == '"' ? take_quoted(s) : is_curly(start) && take_curly(s))) {
        while (!ends_cell(s, start, s->at))
            *s->spelled++ = *s->at++;
    }
    while (s->spelled > cell && (s->spelled[-1] == ' ' || s->spelled[-1] == '\t'))
        s->spelled--;
    *s->spelled++ = 0;
    s->at = skip_blanks(s, s->at);
    return cell;
}

/* A spreadsheet's errors, such as #N/A and #DIV/0!, begin no comment. */
static size_t comment_mark(const char *c)
{
    size_t word = *c == '#' ? 1 + strspn(c + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0") : 0;
    if (word > 1 && (c[word] == '!' || c[word] == '?' || strncmp(c, "#N/A", 4) == 0))
        return 0;
    return c[0] == '/' && c[1] == '/' ? 2 : strspn(c, "#%");
}

static void take_row(splitter *s)
{
    s->at = skip_blanks(s, s->at);
    size_t mark = comment_mark(s->at);
    pfaff__csv_row row = {.line = s->line, .first = s->cells.count, .comment = mark > 0};
    for (s->at += mark; *(s->at = skip_blanks(s, s->at)) && *s->at != '\n';) {
        const char *cell = take_cell(s);
        PFAFF__PUSH(s->heap, s->cells, cell);
        row.count = *cell ? s->cells.count - row.first : row.count;
        s->at += *s->at == s->separator;
    }
    s->cells.count = row.first + row.count;
    if (row.count)
        PFAFF__PUSH(s->heap, s->rows, row);
    s->at += *s->at == '\n';
    if (++s->line % 4096 == 0)
        pfaff__poll(s->heap->job);
}

static void split(splitter *s, const char *text, char *room, char separator, size_t most)
{
    s->at = text;
    s->spelled = room;
    s->separator = separator;
    s->line = 1;
    s->cells.count = s->rows.count = s->open_quote = 0;
    while (*s->at && s->rows.count < most)
        take_row(s);
}

/* Whether a cell that is no number looks like several, which another separator would part. */
static bool runs_together(const char *cell)
{
    bool numeric = !cell[strspn(cell, "0123456789+-.eE,;|\t ")];
    return strchr("+-.0123456789", *cell) && strpbrk(cell, numeric ? ",;|\t " : ";|\t");
}

/* Rows of several numbers count most. */
static size_t merit(const splitter *s)
{
    size_t sum = 0;
    for (const pfaff__csv_row *row = s->rows.at; row < s->rows.at + s->rows.count; row++) {
        size_t numbers = 0, flaws = 0;
        for (size_t i = 0; i < row->count && !row->comment; i++) {
            const char *cell = s->cells.at[row->first + i];
            pfaff__cell_kind kind = pfaff__classify_cell(cell, NULL);
            numbers += kind == CELL_NUMBER;
            flaws += kind == CELL_TEXT ? runs_together(cell) : s->separator == ',' && strchr(cell, ' ');
        }
        if (numbers)
            sum += numbers > 1 && !flaws ? 1000 : flaws || row->count == 1 ? 1 : 2;
    }
    return sum;
}

static char find_separator(splitter *s, const char *text, char *room)
{
    const char *hint = text + (*text == '"');
    if (pfaff__same_letters(hint, "sep=", 4) && hint[4] && hint[4] != '\n')
        return hint[4];
    char best = ';';
    size_t most = 0;
    for (const char *candidate = ";\t|, "; *candidate; candidate++) {
        split(s, text, room, *candidate, 1000);
        size_t found = merit(s);
        if (found > most) {
            most = found;
            best = *candidate;
        }
    }
    return best;
}

/* What a row has in the columns that are mostly numbers. */
typedef struct {
    size_t numbers, texts;
    bool leads; /* the first of those columns has a number */
} census;

static census count_row(const pfaff__csv *csv, const long *balance, const pfaff__csv_row *row)
{
    census c = {0};
    for (size_t i = 0, seen = 0; i < row->count; i++) {
        if (balance[i] <= 0)
            continue;
        pfaff__cell_kind kind = pfaff__classify_cell(pfaff__csv_cell(csv, row, i), NULL);
        c.numbers += kind == CELL_NUMBER;
        c.texts += kind == CELL_TEXT;
        c.leads |= !seen++ && kind == CELL_NUMBER;
    }
    return c;
}

/* Positive for a column that is mostly numbers. Text above its first number does not count. */
static long *weigh_columns(pfaff__heap *heap, const pfaff__csv *csv)
{
    long *balance = PFAFF__NEW(heap, long, csv->columns);
    for (const pfaff__csv_row *row = csv->row; row < csv->row + csv->rows; row++) {
        size_t numbers = 0;
        for (size_t i = 0; i < row->count && !row->comment && !numbers; i++)
            numbers += pfaff__classify_cell(pfaff__csv_cell(csv, row, i), NULL) == CELL_NUMBER;
        for (size_t i = 0; i < row->count && numbers; i++) {
            pfaff__cell_kind kind = pfaff__classify_cell(pfaff__csv_cell(csv, row, i), NULL);
            if (kind != CELL_EMPTY)
                balance[i] = kind == CELL_TEXT ? balance[i] - 1 : (balance[i] > 0 ? balance[i] : 0) + 2;
        }
    }
    return balance;
}

/* The first row of clean numbers, and then those above it that are values with a fault: to take one of them for
 * a title would drop it unseen. */
static size_t first_values(const pfaff__csv *csv, const long *balance)
{
    size_t first = csv->rows, best = 0;
    for (size_t i = 0; i < csv->rows && best < 3; i++) {
        census c = count_row(csv, balance, csv->row + i);
        size_t rank = csv->row[i].comment || !c.numbers ? 0 : c.texts ? 1 : c.numbers == 1 ? 2 : 3;
        if (rank > best) {
            best = rank;
            first = i;
        }
    }
    for (size_t i = first, top = first; best && i-- > 0;) {
        census c = count_row(csv, balance, csv->row + i);
        if (csv->row[i].comment)
            continue;
        if (!c.numbers && c.texts > 1) /* all below a header is values */
            return top;
        top = c.numbers ? i : top;
        first = c.leads || (c.numbers && !c.texts) ? i : first;
    }
    return first;
}

static bool is_unit(const char *cell)
{
    static const char units[] =
        " s sec seconds ms us µs μs min m mm cm km µm μm um in ft rad deg ° °C % - 1 N kN Nm Nmm "
        "kg V mV A mA W kW J Hz rpm Pa kPa MPa bar lbf ";
    size_t length = strcspn(cell, "/*^. \xC2");
    length = length ? length : strcspn(cell, "/*^. ");
    for (const char *unit = units; unit[1]; unit = strchr(unit + 1, ' ')) {
        if (strncmp(unit + 1, cell, length) == 0 && unit[length + 1] == ' ')
            return true;
    }
    return *cell == '(' || *cell == '[';
}

static bool is_row_of_units(const pfaff__csv *csv, const pfaff__csv_row *row)
{
    long balance = 0;
    for (size_t i = 0; i < row->count; i++) {
        const char *cell = pfaff__csv_cell(csv, row, i);
        balance += !*cell ? 0 : is_unit(cell) ? 1 : -1;
    }
    return balance > 0;
}

/* The row with the names, or NULL. A comment serves if it has a word for each column. */
static const pfaff__csv_row *find_header(const pfaff__csv *csv, size_t first, size_t width)
{
    const pfaff__csv_row *header = NULL;
    for (const pfaff__csv_row *row = csv->row + first; row-- > csv->row;) {
        if (row->comment)
            continue;
        if (header)
            return row->count >= header->count && row->count >= width ? row : header;
        /* One cell of several words is a title, and among spaces so is any line that does not fit. */
        bool title = csv->separator == ' '
                         ? row->count != width
                         : row->count == 1 && width > 1 && strchr(csv->cells[row->first], ' ');
        if (title)
            break;
        header = row;
        if (!is_row_of_units(csv, row))
            break;
    }
    if (!header && first > 0 && csv->row[first - 1].comment && csv->row[first - 1].count == width)
        return csv->row + first - 1;
    return header;
}

static void check_width(pfaff__job *job, const pfaff__csv *csv, const pfaff__csv_row *row, size_t named)
{
    if (csv->separator == ' ' && row->count != csv->row->count)
        pfaff__throw(job, PFAFF_E_FILE,
                     "%s:%zu: this row has %zu cells and line %zu has %zu, and spaces do not show which is "
                     "missing; write nan in its place, or separate the cells with commas",
                     csv->path, row->line, row->count, csv->row->line, csv->row->count);
    for (size_t i = named; i < row->count && csv->separator != ';'; i++) {
        if (pfaff__classify_cell(pfaff__csv_cell(csv, row, i), NULL) == CELL_NUMBER)
            pfaff__throw(job, PFAFF_E_FILE, "%s:%zu: this row has %zu cells, but the header names %zu; %s",
                         csv->path, row->line, row->count, named,
                         csv->separator == ',' ? "name every column, or, if these are decimal commas, separate "
                                                 "the cells with semicolons"
                                               : "name every column, and put one separator between cells");
    }
}

/* Keeps the rows of values alone, and gives the columns their names. */
static void trim(pfaff__heap *heap, pfaff__csv *csv)
{
    const long *balance = weigh_columns(heap, csv);
    size_t first = first_values(csv, balance), end = csv->rows, kept = 0, width = 0;
    if (first == end)
        pfaff__throw(
            heap->job, PFAFF_E_FILE,
            "'%s' has no rows of numbers; write plain numbers, with commas, semicolons or tabs between "
            "them",
            csv->path);
    /* A closing remark. */
    while (end > first + 1 && csv->row[end - 1].count == 1 && csv->row[first].count > 1 &&
           !strchr("+-.0123456789", csv->cells[csv->row[end - 1].first][0]))
        end--;
    for (size_t i = 0; i < csv->columns; i++)
        width = balance[i] > 0 ? i + 1 : width;
    const pfaff__csv_row *header =
        find_header(csv, first, csv->separator == ' ' ? csv->row[first].count : width);
    size_t named = header ? header->count : SIZE_MAX;
    csv->names = PFAFF__NEW(heap, const char *, csv->columns);
    for (size_t i = 0; i < csv->columns; i++) {
        const char *name = header ? pfaff__csv_cell(csv, header, i) : "";
        csv->names[i] = *name ? pfaff__make_printable(pfaff__respell_kept(heap, name, strlen(name))) : "";
    }
    csv->columns = header ? named : 0;
    for (const pfaff__csv_row *row = csv->row + first; row < csv->row + end; row++) {
        if (row->comment)
            continue;
        csv->row[kept++] = *row;
        check_width(heap->job, csv, row, named);
        csv->columns = row->count > csv->columns ? row->count : csv->columns;
        for (size_t i = 0; i < row->count; i++)
            pfaff__classify_cell(pfaff__csv_cell(csv, row, i), &csv->marks);
    }
    csv->rows = kept;
}

/* A full-width comma parts cells only in a file with no other separator; elsewhere it belongs to a remark. */
static char *read_plainly(pfaff__heap *heap, const char *path, pfaff__namer namer)
{
    char *text = pfaff__decode_file(heap, path, namer, "if it is a workbook, save the sheet as CSV"),
         *to = text;
    const char *kept = strpbrk(text, ",;\t") ? "\",;|" : "\"";
    size_t step;
    for (const char *c = text; *c; c += step) {
        uint32_t letter = pfaff__letter_at(c, &step), plain = pfaff__plain(letter);
        if (plain < 0x80 && (step == 1 || !strchr(kept, (int)plain)))
            *to++ = (char)plain;
        else if (plain != PFAFF__UNSEEN)
            to = pfaff__put_letter(to, letter);
    }
    *to = 0;
    return text;
}

pfaff__csv pfaff__read_csv(pfaff__heap *heap, const char *path, pfaff__namer namer)
{
    char *text = read_plainly(heap, path, namer), *room = pfaff__take_raw(heap, strlen(text) + 1, 2);
    splitter s = {.heap = heap};
    PFAFF__RESERVE(heap, s.rows, 1);
    PFAFF__RESERVE(heap, s.cells, 1);
    split(&s, text, room, find_separator(&s, text, room), SIZE_MAX);
    pfaff__give_back(heap, text);
    if (s.open_quote)
        pfaff__throw(heap->job, PFAFF_E_FILE, "%s:%zu: a quotation mark is never closed; close or remove it",
                     path, s.open_quote);
    pfaff__csv csv = {.path = pfaff__print(heap, "%s", path),
                      .separator = s.separator,
                      .cells = s.cells.at,
                      .row = s.rows.at,
                      .rows = s.rows.count};
    for (size_t i = 0; i < csv.rows; i++)
        csv.columns = csv.row[i].count > csv.columns ? csv.row[i].count : csv.columns;
    trim(heap, &csv);
    return csv;
}
