/* pfaff modes: the small motions about a rest or a steady motion. */
#include "linearized.h"
#include <math.h>

enum { WIDEST_MATRIX = 12, LONGEST_SHAPE = 8, NAME_WIDTH = 12 };
static const double turn = 6.283185307179586;

static size_t size_of(const linearized *l)
{
    return pfaff_modes_count(l->modes, PFAFF_MODAL_FREQUENCIES);
}

/* Shapes have the positions, the velocities and the states. */
static const char *entry_name(const linearized *l, size_t i)
{
    size_t n = pfaff_system_count(l->system, PFAFF_POSITIONS);
    return i < 2 * n ? pfaff_system_name(l->system, i < n ? PFAFF_POSITIONS : PFAFF_VELOCITIES, i % n)
                     : pfaff_system_name(l->system, PFAFF_STATES, i - 2 * n);
}

static size_t entry_count(const linearized *l)
{
    return 2 * pfaff_system_count(l->system, PFAFF_POSITIONS) + pfaff_system_count(l->system, PFAFF_STATES);
}

/* Its largest positions and states, in their order; or its velocities, if it has nothing else. */
static void write_shape(const linearized *l, const double *shape)
{
    size_t n = pfaff_system_count(l->system, PFAFF_POSITIONS), count = entry_count(l), written = 0, left = 0;
    bool has_places = false;
    for (size_t i = 0; i < count; i++)
        has_places |= (i < n || i >= 2 * n) && shape[2 * i] == 1;
    for (size_t i = 0; i < count; i++) {
        double re = shape[2 * i], im = shape[2 * i + 1], size = hypot(re, im);
        size_t larger = 0;
        if (size < 1e-6 || (has_places && i >= n && i < 2 * n))
            continue;
        for (size_t j = 0; j < count; j++)
            larger += (j < n || j >= 2 * n) && hypot(shape[2 * j], shape[2 * j + 1]) > size;
        if (larger >= LONGEST_SHAPE || written == LONGEST_SHAPE) {
            left++;
            continue;
        }
        printf("%s %s ", written++ ? "," : "", entry_name(l, i));
        if (fabs(im) <= 1e-6 * size)
            printf("%.4g", re);
        else
            printf("%.4g at %.4g deg", size, atan2(im, re) * 360 / turn);
    }
    if (left > 0)
        printf(", and %zu smaller", left);
    printf("\n");
}

static void write_modes(const linearized *l, bool as_shapes)
{
    const double *eigenvalues = l->arrays[PFAFF_MODAL_EIGENVALUES];
    for (size_t i = 0, number = 0; i < size_of(l); i++) {
        double re = eigenvalues[2 * i], im = eigenvalues[2 * i + 1],
               size = l->arrays[PFAFF_MODAL_FREQUENCIES][i];
        if (im < 0 || size == 0)
            continue;
        printf("%4zu ", ++number);
        if (as_shapes) {
            write_shape(l, l->arrays[PFAFF_MODAL_SHAPES] + 2 * entry_count(l) * i);
            continue;
        }
        char text[64];
        (void)snprintf(text, sizeof text, im > 0 ? "% .10g ± %.10gi" : "% .10g", re, im);
        write_padded(stdout, text, 33);
        printf(" %11.6g %11.6g %11.6g\n", size, size / turn, l->arrays[PFAFF_MODAL_DAMPING_RATIOS][i]);
    }
}

static void write_matrix(const linearized *l, const char *title, pfaff_modal_array array)
{
    size_t d = size_of(l), columns = pfaff_modes_count(l->modes, array) / d;
    if (columns == 0)
        return;
    int width = NAME_WIDTH;
    for (size_t i = 0; i < d; i++)
        width = width_of(pfaff_modes_variable(l->modes, i)) > width
                    ? width_of(pfaff_modes_variable(l->modes, i))
                    : width;
    printf("\n");
    write_padded(stdout, title, width + 1);
    for (size_t j = 0; j < columns; j++) {
        printf(" ");
        write_padded(stdout,
                     array == PFAFF_MODAL_A ? pfaff_modes_variable(l->modes, j)
                                            : pfaff_system_name(l->system, PFAFF_INPUTS, j),
                     j + 1 < columns ? width : 0);
    }
    for (size_t i = 0; i < d; i++) {
        printf("\n");
        write_padded(stdout, pfaff_modes_variable(l->modes, i), width + 1);
        for (size_t j = 0; j < columns; j++)
            printf("% -*.6g", j + 1 < columns ? width + 1 : 0, l->arrays[array][i * columns + j]);
    }
    printf("\n");
}

static void write_text(const linearized *l)
{
    size_t d = size_of(l), zeros = 0;
    while (zeros < d && l->arrays[PFAFF_MODAL_FREQUENCIES][zeros] == 0)
        zeros++;
    write_verdict(l);
    if (zeros < d) {
        printf("\nmode  %-33s%11s %11s %11s\n", "eigenvalue", "rad/s", "Hz", "damping");
        write_modes(l, false);
        if (zeros > 0)
            printf("      and %zu zero%s\n", zeros, zeros > 1 ? "s" : "");
        printf("\nmode  shape\n");
        write_modes(l, true);
    }
    if (d > WIDEST_MATRIX) {
        printf("\nA and B have %zu rows; --json gives them.\n", d);
    } else if (d > 0) {
        write_matrix(l, "A", PFAFF_MODAL_A);
        write_matrix(l, "B", PFAFF_MODAL_B);
    }
}

static void write_list(const double *values, size_t count, double factor)
{
    printf("[");
    for (size_t i = 0; i < count; i++) {
        printf(i ? ", " : "");
        write_json_number(stdout, values[i] * factor);
    }
    printf("]");
}

static void write_rows(const char *key, const double *values, size_t rows, size_t columns)
{
    printf(",\n \"%s\": [", key);
    for (size_t i = 0; i < rows; i++) {
        printf(i ? ", " : "");
        write_list(values + i * columns, columns, 1);
    }
    printf("]");
}

/* PFAFF_MODES stands for the variables. */
static void write_name_list(const linearized *l, const char *key, pfaff_quantity quantity)
{
    size_t count = quantity == PFAFF_MODES ? size_of(l) : pfaff_system_count(l->system, quantity);
    printf(",\n \"%s\": [", key);
    for (size_t i = 0; i < count; i++) {
        printf(i ? ", " : "");
        write_json_text(stdout, quantity == PFAFF_MODES ? pfaff_modes_variable(l->modes, i)
                                                        : pfaff_system_name(l->system, quantity, i));
    }
    printf("]");
}

static void write_json(const linearized *l)
{
    size_t d = size_of(l), entries = entry_count(l), inputs = pfaff_system_count(l->system, PFAFF_INPUTS),
           columns = pfaff_system_count(l->system, PFAFF_COLUMNS);
    open_json_verdict(l);
    write_rows("eigenvalues", l->arrays[PFAFF_MODAL_EIGENVALUES], d, 2);
    printf(",\n \"frequencies\": ");
    write_list(l->arrays[PFAFF_MODAL_FREQUENCIES], d, 1);
    printf(",\n \"hertz\": ");
    write_list(l->arrays[PFAFF_MODAL_FREQUENCIES], d, 1 / turn);
    printf(",\n \"damping_ratios\": ");
    write_list(l->arrays[PFAFF_MODAL_DAMPING_RATIOS], d, 1);
    printf(",\n \"shapes\": [");
    for (size_t i = 0; i < d * entries; i++) {
        printf(i % entries ? ", " : i ? ",\n  {" : "{");
        write_json_text(stdout, entry_name(l, i % entries));
        printf(": ");
        write_list(l->arrays[PFAFF_MODAL_SHAPES] + 2 * i, 2, 1);
        printf((i + 1) % entries ? "" : "}");
    }
    printf("]");
    write_name_list(l, "variables", PFAFF_MODES);
    write_name_list(l, "inputs", PFAFF_INPUTS);
    write_name_list(l, "columns", PFAFF_COLUMNS);
    write_rows("A", l->arrays[PFAFF_MODAL_A], d, d);
    write_rows("B", l->arrays[PFAFF_MODAL_B], d, inputs);
    write_rows("C", l->arrays[PFAFF_MODAL_C], columns, d);
    write_rows("D", l->arrays[PFAFF_MODAL_D], columns, inputs);
    close_json();
}

int modes_command(const arguments *a)
{
    return report_linearized(a, PFAFF_MOTION_UNSTEADY, a->value[OPTION_JSON] ? write_json : write_text);
}
