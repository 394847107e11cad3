/* --html: the page of a run or a path. Without that option, all of this does nothing. */
#ifndef PFAFF_PAGE_H
#define PFAFF_PAGE_H

#include "command.h"

typedef struct {
    pfaff_picture *picture;
    table out;
} page;

/* Refuses a page that would take the place of other output. */
int check_page(const arguments *a);
/* The names are as for pfaff_picture_create. */
int open_page(page *p, const arguments *a, pfaff_integrator *run, const char *const *names, size_t count);
int open_page_of_car(page *p, const arguments *a, double radius);
void add_row_to_page(page *p, const double *row, size_t count);
void add_events_to_page(page *p, const pfaff_integrator *run);
/* Writes and frees it. */
int finish_page(page *p, const char *warning);
int write_page_of_path(const arguments *a, pfaff_integrator *run, const pfaff_path *path);

#endif
