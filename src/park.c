/* pfaff park: the shortest path of a car, as samples, as segments or as JSON. */
#include "lists.h"
#include "page.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { INTERVALS = 200 };

typedef struct {
    double curvature, gear, length;
    double distance, pose[3]; /* at its end */
} leg;

typedef struct {
    double from[3], to[3], radius, every;
    double segments[2 * PFAFF_PARKING_SEGMENTS], length;
    leg legs[PFAFF_PARKING_SEGMENTS];
    size_t count;
} route;

static int read_length(pfaff_system *system, const arguments *a, option which, double *value)
{
    if (!a->value[which])
        return 0;
    int refusal = read_formula(system, which, a->value[which], value);
    return refusal || *value > 0
               ? refusal
               : complain(EXIT_BAD_INPUT, "%s must be positive, not %s", option_name(which), a->value[which]);
}

static int read_pose(pfaff_system *system, const arguments *a, option which, double pose[3])
{
    if (!a->value[which])
        return 0;
    char *copy = strdup(a->value[which]), *list = copy, *items[3];
    if (!copy)
        return complain(EXIT_RUN_FAILED, "out of memory");
    int count = 0, refusal = 0;
    while (list && count < 3 && *(items[count] = cut_item(&list, ',')))
        count++;
    if (list || count < 3)
        refusal = complain(EXIT_BAD_INPUT,
                           "%s takes X,Y,HEADING, with decimal points, such as 2.5,-1,90deg, not '%s'",
                           option_name(which), a->value[which]);
    for (int i = 0; i < count && !refusal; i++)
        refusal = read_formula(system, which, items[i], &pose[i]);
    free(copy);
    return refusal;
}

static bool has_samples(const arguments *a)
{
    return output_of(OPTION_HTML) || (output_of(OPTION_OUTPUT) && !a->value[OPTION_SEGMENTS]);
}

static int read_route(route *r, const arguments *a)
{
    if (!a->value[OPTION_TO])
        return complain(EXIT_BAD_INPUT, "say where to park, with --to X,Y,HEADING");
    if (!a->value[OPTION_RADIUS])
        return complain(EXIT_BAD_INPUT, "give the least turning radius, with --radius R");
    if (a->value[OPTION_EVERY] && !has_samples(a))
        return complain(EXIT_BAD_INPUT, "--every spaces the samples, and --json and --segments write none");
    pfaff_system *system = NULL;
    pfaff_status status = pfaff_system_create(&system, the_context());
    if (status != PFAFF_OK)
        return fail(status, "%s", pfaff_context_message(the_context()));
    int refusal = read_pose(system, a, OPTION_FROM, r->from);
    if (!refusal)
        refusal = read_pose(system, a, OPTION_TO, r->to);
    if (!refusal)
        refusal = read_length(system, a, OPTION_RADIUS, &r->radius);
    if (!refusal)
        refusal = read_length(system, a, OPTION_EVERY, &r->every);
    pfaff_system_free(system);
    return refusal;
}

/* A junction is the end of a shorter path: a distance could not place it after a very long straight. */
static int find_legs(route *r)
{
    double part[2 * PFAFF_PARKING_SEGMENTS] = {0}, distance = 0;
    for (size_t i = 0; i < PFAFF_PARKING_SEGMENTS && r->segments[2 * i + 1] != 0; i++) {
        double curvature = part[2 * i] = r->segments[2 * i], length = part[2 * i + 1] = r->segments[2 * i + 1];
        distance += fabs(length);
        r->legs[r->count++] = (leg){curvature, copysign(1, length), fabs(length), distance, {0}};
        if (pfaff_parking_sample(r->from, part, distance, r->legs[i].pose) != PFAFF_OK)
            return complain(EXIT_RUN_FAILED, "the path goes beyond the largest number");
    }
    return 0;
}

static int find_route(route *r, const arguments *a)
{
    pfaff_gears gears = a->value[OPTION_FORWARD_ONLY] ? PFAFF_GEARS_FORWARD : PFAFF_GEARS_BOTH;
    pfaff_status status =
        pfaff_parking_find(r->from, r->to, r->radius, gears, r->segments, &r->length, the_context());
    if (status != PFAFF_OK)
        return fail(status, "%s", pfaff_context_message(the_context()));
    double rows = 1 + (r->every > 0 ? ceil(r->length / r->every) : INTERVALS);
    return has_samples(a) && check_limit(PFAFF_LIMIT_ROWS, rows, "rows") ? EXIT_BAD_INPUT : find_legs(r);
}

/* Where samples go: to a table, or else to a page. */
typedef struct {
    output *out;
    page *page;
} receiver;

static void write_sample(receiver to, double t, const double pose[3], const leg *next)
{
    double row[] = {t, pose[0], pose[1], pose[2], next->curvature, next->gear};
    if (to.out)
        write_numbers(to.out, row, 6, true);
    else
        add_row_to_page(to.page, row, 6);
}

/* Three times 0.1 is written 0.3. */
static double distance_of_row(const route *r, size_t row)
{
    if (r->every == 0)
        return r->length * ((double)row / INTERVALS);
    char text[32];
    (void)snprintf(text, sizeof text, "%.15g", (double)row * r->every);
    return strtod(text, NULL);
}

static void write_header(output *out, const char *names)
{
    begin_rows(out);
    write_bytes(out, names, strlen(names));
    end_row(out);
}

static int write_samples(receiver to, const route *r)
{
    if (to.out)
        write_header(to.out, "t,x,y,heading,curvature,gear");
    write_sample(to, 0, r->from, r->count ? r->legs : &(leg){.gear = 1});
    double begin = 0, close = 1e-12 * r->length; /* a junction stands in for a sample that near */
    size_t row = 1;
    for (const leg *now = r->legs, *last = now + r->count; now < last; now++) {
        for (double t, pose[3]; (t = distance_of_row(r, row)) < now->distance - close; row++) {
            if (to.out ? !takes_rows(to.out) : interrupted())
                return to.out ? 0 : complain(EXIT_RUN_FAILED, "interrupted");
            if (t <= begin + close)
                continue;
            if (pfaff_parking_sample(r->from, r->segments, t, pose) != PFAFF_OK)
                return complain(EXIT_RUN_FAILED, "the path goes beyond the largest number");
            write_sample(to, t, pose, now);
        }
        write_sample(to, now->distance, now->pose, now + 1 < last ? now + 1 : now);
        begin = now->distance;
    }
    return 0;
}

static const char *turn_of(const leg *l)
{
    return l->curvature > 0 ? "left" : l->curvature < 0 ? "right" : "straight";
}

static void write_segments(output *out, const route *r)
{
    write_header(out, "turn,gear,length,x,y,heading");
    for (const leg *l = r->legs; l < r->legs + r->count; l++) {
        write_name(out, false, "%s", turn_of(l));
        write_numbers(out, (double[]){l->gear, l->length, l->pose[0], l->pose[1], l->pose[2]}, 5, true);
    }
}

static void write_json(FILE *file, const route *r)
{
    static const char *const keys[] = {"gear", "length", "x", "y", "heading"};
    (void)fputs("{\n  \"length\": ", file);
    write_json_number(file, r->length);
    (void)fputs(",\n  \"word\": \"", file);
    for (const leg *l = r->legs; l < r->legs + r->count; l++)
        (void)fprintf(file, "%s%c%c", l > r->legs ? " " : "", *turn_of(l) - 'a' + 'A', l->gear > 0 ? '+' : '-');
    (void)fputs("\",\n  \"segments\": [", file);
    for (const leg *l = r->legs; l < r->legs + r->count; l++) {
        double values[] = {l->gear, l->length, l->pose[0], l->pose[1], l->pose[2]};
        (void)fprintf(file, "%s\n    {\"turn\": \"%s\"", l > r->legs ? "," : "", turn_of(l));
        for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
            (void)fprintf(file, ", \"%s\": ", keys[i]);
            write_json_number(file, values[i]);
        }
        (void)fputc('}', file);
    }
    (void)fputs(r->count ? "\n  ]\n}\n" : "]\n}\n", file);
}

static int write_rows(output *out, const route *r, const arguments *a)
{
    int failure = 0;
    if (a->value[OPTION_SEGMENTS])
        write_segments(out, r);
    else
        failure = write_samples((receiver){.out = out}, r);
    return finish_rows(out) ? EXIT_RUN_FAILED : failure;
}

int park_command(const arguments *a)
{
    route r = {0};
    page p = {0};
    int status = read_route(&r, a);
    if (status == 0)
        status = find_route(&r, a);
    if (status == 0)
        status = open_page_of_car(&p, r.radius);
    if (status == 0 && output_of(OPTION_OUTPUT))
        status = write_rows(output_of(OPTION_OUTPUT), &r, a);
    if (status == 0 && p.picture)
        status = write_samples((receiver){.page = &p}, &r);
    if (status == 0)
        status = finish_page(&p, "");
    if (status == 0 && a->value[OPTION_JSON])
        write_json(stdout, &r);
    drop_page(&p);
    return status;
}
