/**
 * @file pfaff_tables.h
 * @brief Measured data.
 */
#ifndef PFAFF_TABLES_H
#define PFAFF_TABLES_H

#include "pfaff.h"

#ifdef __cplusplus
extern "C" {
#endif

/** @defgroup data Measured data
 * Columns of numbers from a CSV file, read as `table` reads them: with commas, semicolons, tabs or spaces,
 * decimal points or commas, and with or without a title, a header and a row of units.
 * @{ */

/** The columns of one file. For one thread at a time. */
typedef struct pfaff_data pfaff_data;

/**
 * @brief Read a CSV file.
 * @param data    Receives its columns, or NULL on failure.
 * @param path    The file.
 * @param context Settings, and the message on failure; or NULL.
 * @return A status.
 */
PFAFF_API pfaff_status pfaff_data_load(pfaff_data **data, const char *path, pfaff_context *context);

/**
 * @brief Free the columns of a file.
 * @param data Data, or NULL.
 */
PFAFF_API void pfaff_data_free(pfaff_data *data);

/**
 * @param data Data.
 * @return Why the last call on it failed, or "".
 */
PFAFF_API const char *pfaff_data_message(const pfaff_data *data);

/**
 * @param data Data.
 * @return How many rows of values it has: at least one.
 */
PFAFF_API size_t pfaff_data_rows(const pfaff_data *data);

/**
 * @param data Data.
 * @return How many columns it has, those of text included.
 */
PFAFF_API size_t pfaff_data_columns(const pfaff_data *data);

/**
 * @param data   Data.
 * @param column A column, from 0.
 * @return Its name as the header has it, "" if it has none, or NULL if there is no such column.
 */
PFAFF_API const char *pfaff_data_name(const pfaff_data *data, size_t column);

/**
 * @brief Find a column by name.
 *
 * Failing an exact match, a unit after the name is passed over, as in "x (m)" or "x [m]", and so is the case of
 * a name of several letters.
 * @param data   Data.
 * @param name   The name.
 * @param column Receives its number, from 0.
 * @return ::PFAFF_OK, ::PFAFF_E_ARGUMENT if no column has that name, or ::PFAFF_E_FILE if several have.
 */
PFAFF_API pfaff_status pfaff_data_find(pfaff_data *data, const char *name, size_t *column);

/**
 * @brief Get the values of a column. An empty cell gives NaN; all else is finite.
 * @param data   Data.
 * @param column A column, from 0.
 * @param values Receives one value for each row.
 * @param count  Room in @p values.
 * @return A status: ::PFAFF_E_FILE if a cell of this column is not a number, or could be either of two.
 */
PFAFF_API pfaff_status pfaff_data_get(pfaff_data *data, size_t column, double *values, size_t count);

/**
 * @param data Data.
 * @param row  A row, from 0.
 * @return Its line in the file, from 1; or 0 if there is no such row.
 */
PFAFF_API size_t pfaff_data_line(const pfaff_data *data, size_t row);

/** @} */

#ifdef __cplusplus
}
#endif

#endif
