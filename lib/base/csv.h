/* Columns of numbers from files as spreadsheets and loggers save them.
 *
 * decode.c turns the bytes into text, csv.c finds the cells and the header, and cell.c reads the numbers. Cells
 * stay text until their column is asked for, so that a column of remarks spoils nothing. */
#ifndef PFAFF_BASE_CSV_H
#define PFAFF_BASE_CSV_H

#include "base/text.h"
#include <stdbool.h>

typedef struct {
    size_t line, first, count; /* its cells, without the empty ones at the end */
    bool comment;
} pfaff__csv_row;

/* What the cells that leave no doubt show of the marks '.' and ',', one bit for each. */
typedef struct {
    unsigned decimal, grouping;
} pfaff__marks;

typedef struct {
    const char *path;
    char separator; /* a space stands for any run of blanks */
    const char **cells, **names;
    pfaff__csv_row *row;
    size_t rows, columns;
    pfaff__marks marks;
} pfaff__csv;

typedef enum { CELL_EMPTY, CELL_NUMBER, CELL_TEXT } pfaff__cell_kind;

pfaff__csv pfaff__read_csv(pfaff__heap *heap, const char *path, pfaff__namer namer);

typedef struct {
    char text[44];
} pfaff__quotation;

/* The beginning of a cell. A message shows no more, since a model may name any file as its table. */
pfaff__quotation pfaff__quote(const char *cell);

/* Adds to the marks what the cell shows. */
pfaff__cell_kind pfaff__classify_cell(const char *cell, pfaff__marks *marks);
/* As pfaff_data_find and pfaff_data_get. */
pfaff_status pfaff__csv_find(const pfaff__csv *csv, const char *name, size_t *column, pfaff__message *message);
pfaff_status pfaff__csv_column(const pfaff__csv *csv, size_t column, double *values, pfaff__message *message);

static inline const char *pfaff__csv_cell(const pfaff__csv *csv, const pfaff__csv_row *row, size_t column)
{
    return column < row->count ? csv->cells[row->first + column] : "";
}

#endif
