/* The models of the tour. */
#include "guest/tour.h"

static pfaff_status mass(void *user, const pfaff_point *p, double *m)
{
    m[0] = m[4] = m[8] = p->parameters[1];
    return PFAFF_OK;
}

static pfaff_status weight(void *user, const pfaff_point *p, double *f)
{
    f[1] = -p->parameters[0] * p->parameters[1];
    return PFAFF_OK;
}

static pfaff_status rod(void *user, const pfaff_point *p, double *g)
{
    g[0] = p->q[0] * p->q[0] + p->q[1] * p->q[1] - p->parameters[2];
    return PFAFF_OK;
}

static pfaff_status gear(void *user, const pfaff_point *p, double *a, double *a0)
{
    a[0] = p->q[1] * p->parameters[2];
    a[2] = 1;
    return PFAFF_OK;
}

static pfaff_status across(void *user, const pfaff_point *p, double *value)
{
    *value = p->q[0];
    return PFAFF_OK;
}

static void build_from_callbacks(pfaff_system *system)
{
    pfaff_system_add_parameter(system, "g", 9.81);
    pfaff_system_add_text(system, "param m = 1.5, square = 1");
    pfaff_system_add_coordinate(system, "q[1..3]");
    pfaff_system_add_start(system, "q[1]", 0.6);
    pfaff_system_add_guess(system, "q[2]", -0.5);
    pfaff_system_add_dynamics(system, mass, weight, NULL, NULL);
    pfaff_system_add_holonomic(system, "rod", 1, rod, NULL, NULL, NULL);
    pfaff_system_add_pfaffian(system, "gear", 1, gear, NULL, NULL);
    pfaff_system_add_signal(system, "across", across, NULL);
    pfaff_system_add_event(system, "low", "across = 0.5");
}

static void build_pile(pfaff_system *system)
{
    pfaff_system_override(system, "across", "2");
    pfaff_system_override(system, "up", "1");
    pfaff_system_override(system, "width", "0.17");
    pfaff_system_add_file(system, "doc/examples/pile.pfaff");
}

static void build_long_chain(pfaff_system *system)
{
    pfaff_system_override(system, "N", "36");
    pfaff_system_add_file(system, "doc/examples/chain.pfaff");
}

static void build_inverse(pfaff_system *system)
{
    pfaff_system_add_file(system, "doc/examples/arm.pfaff");
    pfaff_system_prescribe(system, "hand = [0.4 + 0.1*t^2, 0.1]", "shoulder, elbow");
}

static const char braced_chain[] = "const N = 36\nparam g = 9.81, l = 1\ncoord x[1..N], y[1..N]\n"
                                   "let x[0] = 0, y[0] = 0\ngravity [0, -g]\nfor i in 1..N\n"
                                   "start x[i] = 0.6*i*l, y[i] = -0.8*i*l\n"
                                   "body bead[i]: mass 1, at [x[i], y[i]]\n"
                                   "constraint link[i]: (x[i] - x[i-1])^2 + (y[i] - y[i-1])^2 = l^2\nend\n"
                                   "constraint twice: 2*x[1]^2 + 2*y[1]^2 = 2*l^2";

static const char sled[] = "param m = 2, g = 9.81, μ = 0.4, push = 30\ncoord x, y, z\n"
                           "lagrangian m/2*(x'^2 + y'^2 + z'^2) - m*g*z\nforce push*t on x\n"
                           "constraint front: z >= 0\nconstraint back: 2*z >= 0\n"
                           "constraint runner: [x', y'] = 0, limit 1.5*μ*lambda(front)\n"
                           "constraint skid: [x', y'] = 0, limit μ*lambda(back)";

static const char swirl[] = "param c = 2, k = 3, twist = 0.5\ncoord x, y\nstart x = 1\npotential k*x^2/2\n"
                            "force -c*x' - twist*y' on x, twist*x' - c*y' on y";

static const char orbit[] = "param k = 1, m = 1\ninput u = 0\ncoord r, φ\nstart r = 1.05, φ' = 1\n"
                            "lagrangian m/2*(r'^2 + r^2*φ'^2) + k/r\nforce u on r";

static const char rolled[] = "param r = 0.5, m = 1\ncoord x, y, z\nkinetic m*(x'^2 + y'^2)/2\n"
                             "constraint area: z' = r*(x*y' - y*x')\nconstraint wall: x <= 2\n"
                             "drive x = sin(t), y = 1 - cos(t)";

#define EVENTS .sign = PFAFF_STAT_EVENTS

const stop stops[] = {
    {"pendulum", .until = 0.5, .parameter = "g", .result = "x",
     .sights = ACCOUNTS | SENSITIVITIES | PICTURE | TEXTS | REST | STUDIES | ENSEMBLE},
    {"skater", .method = PFAFF_METHOD_TAYLOR, .until = 1, .sign = PFAFF_STAT_TAYLOR_STEPS, .parameter = "m",
     .sights = ACCOUNTS | SENSITIVITIES | MODES | BRACKETS},
    {"bouncing_ball", .until = 0.6, EVENTS, .parameter = "e",
     .sights = ACCOUNTS | SENSITIVITIES | PICTURE | ENSEMBLE | REST},
    {"block", .method = PFAFF_METHOD_RK4, .step = 0.25, .until = 2.5, EVENTS, .parameter = "mu",
     .sights = ACCOUNTS | SENSITIVITIES},
    {"billiard", .method = PFAFF_METHOD_RK8, .until = 0.35, EVENTS},
    {"sled", sled, .until = 0.5, EVENTS},
    {"table", .until = 0.8},
    {"pile", .build = build_pile, .method = PFAFF_METHOD_MOREAU, .step = 0.01, .until = 0.2, EVENTS,
     .sights = ACCOUNTS},
    {"double_four_bar", .method = PFAFF_METHOD_RATTLE, .step = 0.05, .until = 1, .sign = PFAFF_STAT_PASSAGES},
    {"servo", .method = PFAFF_METHOD_RADAU, .until = 0.02, .sign = PFAFF_STAT_IMPLICIT_STEPS, .parameter = "kp",
     .sights = ACCOUNTS | SENSITIVITIES | TEXTS},
    {"stiff", "param k = 1e4\ncoord x\nstart x = 1\nlagrangian x'^2/2 - k*x^2/2\ndissipation k*x'^2/2",
     .until = 0.5, .sign = PFAFF_STAT_IMPLICIT_STEPS},
    {"chain", .build = build_long_chain, .method = PFAFF_METHOD_RADAU, .until = 0.01,
     .sign = PFAFF_STAT_IMPLICIT_STEPS},
    {"braced chain", braced_chain, .method = PFAFF_METHOD_RK8, .until = 0.01},
    {"scallop", .until = 0.3, .sights = GAIT},
    {"swirl", swirl, .until = 0.5, .parameter = "c", .sights = SENSITIVITIES},
    {"track", .until = 0.5, .sights = TEXTS},
    {"inverse", .build = build_inverse, .until = 0.3},
    {"callbacks", .build = build_from_callbacks, .until = 0.3, EVENTS, .parameter = "g", .sights = ENSEMBLE},
    {"orbit", orbit, .until = 0.1, .sights = STEADY},
    {"rolled", rolled, .until = 0.1, .sights = BRACKETS | GAIT | STEERING},
};

const size_t stop_count = COUNT(stops);
