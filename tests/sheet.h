/* Temporary files for tests, which remove them. */
#ifndef PFAFF_TESTS_SHEET_H
#define PFAFF_TESTS_SHEET_H

#include "support.h"
#include <unistd.h>

typedef struct {
    char path[32];
} sheet;

static inline sheet write_bytes(const char *bytes, size_t length)
{
    sheet file = {"/tmp/pfaff-sheet-XXXXXX"};
    int descriptor = mkstemp(file.path);
    assert_int_equal(write(descriptor, bytes, length), length);
    assert_int_equal(close(descriptor), 0);
    return file;
}

static inline sheet write_sheet(const char *text)
{
    return write_bytes(text, strlen(text));
}

#endif
