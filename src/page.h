/* --html: the page of a run or a path. Without that option, all of this does nothing. */
#ifndef PFAFF_PAGE_H
#define PFAFF_PAGE_H

#include "command.h"

typedef struct {
    pfaff_picture *picture; /* or NULL */

} page;

/* The names are as for pfaff_picture_create. */
int open_page(page *p, const arguments *a, pfaff_integrator *run, const char *const *names, size_t count);
int open_page_of_car(page *p, double radius);
void add_row_to_page(page *p, const double *row, size_t count);
void add_events_to_page(page *p, const pfaff_integrator *run);
/* Writes it with the warnings so far and any failure, and frees it. */
int finish_page(page *p, const char *failure);
void drop_page(page *p);
int write_page_of_path(const arguments *a, pfaff_integrator *run, const pfaff_path *path);

#endif
