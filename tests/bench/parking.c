/* The shortest paths of a car, beside OMPL if that is installed. doc/benchmarks.md gives the method. */
#include "parking.h"
#include "base/number.h"
#include "timing.h"

enum { ROUNDS = 30 };

#define AGREEMENT 1e-7 /* radii */

static query queries[QUERIES];
static double ours[QUERIES];

static void scatter_poses(double side)
{
    uint64_t seed = 1990;
    for (query *q = queries; q < queries + QUERIES; q++) {
        for (int i = 0; i < 3; i++) {
            q->from[i] = (i < 2 ? side / 2 : PFAFF__PI) * pfaff__scatter(&seed);
            q->to[i] = (i < 2 ? side / 2 : PFAFF__PI) * pfaff__scatter(&seed);
        }
    }
}

static void answer(bool is_forward_only, double *lengths)
{
    pfaff_gears gears = is_forward_only ? PFAFF_GEARS_FORWARD : PFAFF_GEARS_BOTH;
    double segments[2 * PFAFF_PARKING_SEGMENTS];
    for (size_t i = 0; i < QUERIES; i++)
        require(pfaff_parking_find(queries[i].from, queries[i].to, 1, gears, segments, &lengths[i], NULL),
                "a parking query failed");
}

/* Lowers the least time of a query, in ns. */
static void take_turn(void (*contestant)(bool, double *), bool is_forward_only, double *lengths, double *least)
{
    double began = clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
    contestant(is_forward_only, lengths);
    *least = fmin(*least, (clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - began) * 1e9 / QUERIES);
}

#ifdef WITH_OMPL
static void race(bool is_forward_only)
{
    static double theirs[QUERIES];
    double our_time = INFINITY, their_time = INFINITY, worst = 0;
    ompl_load(queries);
    for (int round = 0; round < ROUNDS; round++) {
        take_turn(answer, is_forward_only, ours, &our_time);
        take_turn(ompl_answer, is_forward_only, theirs, &their_time);
    }
    for (size_t i = 0; i < QUERIES; i++) {
        require(!(fabs(ours[i] - theirs[i]) <= AGREEMENT), "the length of a path differs from OMPL's");
        worst = fmax(worst, fabs(ours[i] - theirs[i]));
    }
    printf(" %.0f | %.0f (%.2f×) | %.1e |\n", our_time, their_time, their_time / our_time, worst);
}
#else
static void race(bool is_forward_only)
{
    double our_time = INFINITY;
    for (int round = 0; round < ROUNDS; round++)
        take_turn(answer, is_forward_only, ours, &our_time);
    printf(" %.0f | | |\n", our_time);
}
#endif

int main(void)
{
    static const double sides[] = {1, 6, 40};
    puts("| car | square, radii | pfaff, ns | OMPL, ns | lengths differ by |\n|---|---|---|---|---|");
    for (int is_forward_only = 0; is_forward_only < 2; is_forward_only++) {
        for (size_t i = 0; i < sizeof sides / sizeof *sides; i++) {
            printf("| %s | %g |", is_forward_only ? "Dubins" : "Reeds–Shepp", sides[i]);
            scatter_poses(sides[i]);
            race(is_forward_only);
        }
    }
#ifdef WITH_OMPL
    printf("\nThe peer is OMPL %s.\n", ompl_version());
#else
    puts("\nOMPL is skipped. To time it too, install it: on Debian, 'apt-get install libompl-dev'.");
#endif
    return 0;
}
