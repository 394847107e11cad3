/* What every contestant simulates. A run takes a tolerance or a step, and gives x and y at the end. */
#ifndef PFAFF_BENCH_WORKLOAD_H
#define PFAFF_BENCH_WORKLOAD_H

#define GRAV 9.81
#define PEND_M 0.5
#define PEND_L 1.2
#define PEND_ANGLE 1.0471975511965976 /* 60 degrees */
#define PEND_END 100
#define DISK_R 0.3
#define DISK_END 20

typedef void (*contestant)(double setting, double end[2]);

void tuned_pendulum(double tolerance, double end[2]);
void tuned_disk(double tolerance, double end[2]);
void textbook_pendulum(double tolerance, double end[2]);
void textbook_disk(double tolerance, double end[2]);

#endif
