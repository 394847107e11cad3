/* The reports of --ledger and --summary. */
#ifndef PFAFF_ACCOUNTS_H
#define PFAFF_ACCOUNTS_H

#include "command.h"

/* The accounts, with what is left over last. */
enum { LEDGER_COLUMNS = PFAFF_WORK_EDITS + 1 };

/* Has the run keep those that the arguments ask for, from its start. */
int open_accounts(const simulation *s, const arguments *a);
void write_ledger_names(output *out, bool are_last);
pfaff_status read_ledger(pfaff_integrator *run, double t, double work[LEDGER_COLUMNS]);
/* On standard error. */
int write_closing_account(const simulation *s);
/* On standard output, after the warnings that go with it. */
int write_summary(const simulation *s, const arguments *a);

/* run.c */
int find_end_time(const simulation *s, const arguments *a, double *until);

/* table.c: tables for people */
/* How many places a name takes on a terminal. */
int width_of(const char *name);
void write_padded(FILE *file, const char *name, int width);

#endif
