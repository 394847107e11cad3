/* A picture: what it draws and plots, and the rows that it has kept. */
#ifndef PFAFF_PICTURE_PICTURE_H
#define PFAFF_PICTURE_PICTURE_H

#include "lang/parser.h"

/* Nodes in numbers. */
typedef struct {
    pfaff__tape tape;
    double *work, *out;
} pfaff__tracing;

/* Every shape is given by points alone. A round one or a box has its centre, and the ends of its half-axes; a
 * plane or a guide has a point, and another along its direction. */
typedef struct {
    pfaff__shape_kind kind;
    const char *label, *colour;
    bool is_filled, moves;
    size_t first, count;
} pfaff__figure;

/* A body or a drawn thing, which forces can act on. */
typedef struct {
    size_t
        first; /* in the loads' tracing: its centre, its radius, and a velocity and a spin to each coordinate */
    PFAFF__LIST(uint32_t) coordinates;
    const bool *is_cartesian; /* of each: it only shifts the carrier, and always in one direction */
    size_t bearer;            /* its formulas, in the studio */
    bool turns;
} pfaff__carrier;

typedef struct {
    const char *name, *colour;
    const pfaff_constraint *constraint; /* whose rows give it, with the carrier; or NULL */
    const pfaff__carrier *carrier;
    bool is_shared; /* other carriers have coordinates of these rows too */
    size_t first;   /* without a constraint, in the loads' tracing: its place, force and torque */
    uint64_t tries, misses;
} pfaff__arrow;

typedef struct {
    double at[3], force[3], torque[3];
} pfaff__wrench;

typedef enum {
    PLOT_COORDINATES,
    PLOT_MULTIPLIERS,
    PLOT_GRIP,
    PLOT_OUTPUTS,
    PLOT_ENERGY,
    PLOT_DRIFT,
    PLOT_VELOCITIES,
    PLOT_STATES,
    PLOTS
} pfaff__plot;

typedef struct {
    const char *name;
    pfaff__plot plot;
    size_t column; /* past the last are the two drifts */
} pfaff__series;

typedef struct {
    double t_least, least, t_most, most;
} pfaff__span;

/* Every `stride`th of a stream. When there is no room for more, every other one goes. */
typedef struct {
    size_t count, room;
    uint64_t stride;
} pfaff__sieve;

enum { PFAFF__LONGEST_NAME = 60, PFAFF__CAPTIONS = PFAFF_CAPTION_MODEL + 1 };

typedef struct {
    double t;
    pfaff_event_kind kind;
    char name[PFAFF__LONGEST_NAME + 8];
} pfaff__mark;

struct pfaff_picture {
    pfaff__host host;
    pfaff__heap heap;
    pfaff__message message;
    const pfaff_system *system;
    const char *captions[PFAFF__CAPTIONS];
    bool is_path;

    /* A row, and where the tracinges read it. */
    size_t columns;
    double *row, *y, *setting;
    double **target; /* by column, or NULL */
    pfaff__layout layout;

    size_t dimensions, left_out; /* the second counts figures */
    double up[3], origin[3], size;
    PFAFF__LIST(pfaff__figure) figures;
    size_t moving_points, corners;
    uint32_t *corner; /* points at which a force is likely to act */
    pfaff__tracing scene, loads, drift;

    PFAFF__LIST(pfaff__arrow) arrows;
    PFAFF__LIST(const char *) arrowless; /* constraints */
    pfaff__wrench *wrenches;             /* by arrow */
    pfaff__wrench *row_wrenches;         /* scratch */
    double *entries;                     /* by coordinate, and zero between uses */
    size_t slots;                        /* for arrows, in a frame */
    bool has_dropped_arrows;

    PFAFF__LIST(pfaff__series) series;
    size_t offered[PLOTS];

    uint64_t rows, events;
    pfaff__sieve frames, buckets, marked;
    double *numbers;    /* by frame: the time, and each series */
    float *poses;       /* by frame: the moving points, from the origin, and then the slots */
    pfaff__span *spans; /* by bucket and series */
    pfaff__mark *marks;
};

static inline size_t pfaff__slot_width(const pfaff_picture *p)
{
    return p->dimensions == 3 ? 10 : 6; /* its arrow from 1, or 0; a place, a force and a torque */
}

static inline size_t pfaff__pose_width(const pfaff_picture *p)
{
    return p->moving_points * p->dimensions + p->slots * pfaff__slot_width(p);
}

/* What is needed only while a picture is made. These calls throw. */
typedef struct {
    pfaff__pose pose;
    pfaff__node radius;
    bool turns;
} pfaff__bearer;

typedef struct {
    pfaff_picture *p;
    const pfaff_system *s;
    const pfaff__scope *scope;
    pfaff__job job;
    pfaff__heap *heap; /* the job's */
    pfaff__graph graph, *g;
    PFAFF__LIST(pfaff__triple) points;
    PFAFF__LIST(pfaff__bearer) bearers;
    bool has_drawn_shapes; /* the model draws moving things itself, so that none are guessed */
} pfaff__studio;

/* tracing.c. What the rows do not hold comes out as NaN. */
pfaff__tracing pfaff__tracing_of(pfaff__studio *it, pfaff__heap *heap, const pfaff__node *nodes, size_t count);
const double *pfaff__run_tracing(const pfaff_picture *p, const pfaff__tracing *tracing);
/* a + factor b */
pfaff__triple pfaff__spot_along(pfaff__graph *g, pfaff__triple a, pfaff__node factor, pfaff__triple b);
/* A direction, from a pose's axes to space. */
pfaff__triple pfaff__spot_turned(pfaff__graph *g, const pfaff__pose *pose, pfaff__triple v);

static inline pfaff__triple pfaff__spot_of(const pfaff__node x[3])
{
    return (pfaff__triple){{x[0], x[1], x[2]}};
}

/* scene.c */
void pfaff__begin_figure(pfaff__studio *it, pfaff__shape_kind kind);
void pfaff__add_spot(pfaff__studio *it, pfaff__triple spot);
void pfaff__add_figure(pfaff__studio *it, pfaff__shape_kind kind, const pfaff__triple *spots, size_t count);
/* A disk about an axis in the pose's own axes, or about z if that is zero; or a sphere. */
void pfaff__add_round(pfaff__studio *it, pfaff__shape_kind kind, const pfaff__pose *pose, pfaff__node radius,
                      pfaff__triple axis);
void pfaff__gather_scene(pfaff__studio *it);
void pfaff__finish_scene(pfaff__studio *it);

/* bodies.c */
void pfaff__draw_bodies(pfaff__studio *it);

/* arrows.c */
void pfaff__plan_arrows(pfaff__studio *it);
/* links.c */
void pfaff__guess_links(pfaff__studio *it);
/* wrench.c: after the loads' tracing has run. Returns false if no one force on the carrier stands for the rows.
 */
bool pfaff__find_wrench(const pfaff_picture *p, const pfaff__arrow *arrow, pfaff__wrench *wrench);

/* series.c */
void pfaff__place_columns(pfaff__studio *it, const char *const *names);
void pfaff__choose_series(pfaff__studio *it, const char *const *names);

/* frames.c */
void pfaff__make_room(pfaff__studio *it);
/* Puts the latest row after the kept ones, unless it is one. Returns how many frames there are then. */
size_t pfaff__close_frames(pfaff_picture *p);

/* The files of the page, which the build turns into C. Those of the plotting library may be empty. */
extern const unsigned char pfaff__page_markup[], pfaff__page_style[], pfaff__page_script[],
    pfaff__plot_library[], pfaff__plot_licence[], pfaff__car_model[];

#endif
