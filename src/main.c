#include "page.h"
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "pfaff: the motion of a mechanical system, and the force in every constraint\n"
    "\n"
    "Usage: pfaff COMMAND MODEL [OPTIONS], or pfaff --help | --version\n"
    "  run           simulate, and write CSV\n"
    "  sweep         run many members of an ensemble, and write the last row of each\n"
    "  check         explain the constraints: rank, freedoms, and whether they are integrable\n"
    "  equations     print Lagrange's equations and the constraints (--latex for LaTeX)\n"
    "  equilibrium   find the position of rest, and its loads\n"
    "  modes         eigenvalues, shapes, and the matrices A and B\n"
    "  inverse       run with a prescribed motion, for motor forces and joint loads\n"
    "  fit           find parameters and starts from measurements\n"
    "  solve         find the parameter at which a result takes a value\n"
    "  export        write the model as C99 that needs no library and no allocation\n"
    "  bracket       Lie brackets of the admissible directions, and the loops that show them\n"
    "  gait          the connection of the driven shapes, its curvature, and a gait's net motion\n"
    "  steer         the shortest admissible path to a target\n"
    "  park          the shortest path of a car between two poses; it takes no model\n"
    "\n"
    "Options of all:\n"
    "  --set NAME=VALUE   change a param, const or input; may be repeated\n"
    "  --json             write JSON in place of a report\n"
    "\n"
    "Options of run and inverse:\n"
    "  --until T          the end time (default: the model's 'until')\n"
    "  --every DT         the time between rows (default: at most 1,001 rows in all)\n"
    "  -o, --output FILE  write there, and not to standard output\n"
    "  --events FILE      write each release, impact, slip, stick and crossing there\n"
    "  --html FILE        write a page with an animation, the forces as arrows, and plots\n"
    "  --summary          give the extremes of loads and outputs in place of the rows\n"
    "  --ledger           add the work of forces, friction, impacts and drives\n"
    "  --sensitivity NAMES  add the derivatives of all columns by parameters or starts\n"
    "  --stats            report steps, times, the worst residual and the engine\n"
    "\n"
    "Options of sweep, beside --until, -o and --stats:\n"
    "  --vary NAME=FROM:TO:COUNT  a range of a param, an input or a start; several make a grid\n"
    "  --members FILE     a CSV file with a row for each member\n"
    "  --summary          add the least and the greatest value of each column\n"
    "  --threads N        how many threads (default: one to each processor)\n"
    "  --lanes N          the most members in one vector (default: all that fit)\n"
    "\n"
    "Options of run, sweep, inverse, fit and solve:\n"
    "  --inputs FILE      replay a CSV log of the model's inputs\n"
    "  --tol X            the relative error allowed in a step (default: 1e-8)\n"
    "  --method NAME      adaptive: auto (the default), taylor, rk8, radau (stiff models);\n"
    "                     fixed step: rk4, rattle (for long runs), moreau (many contacts)\n"
    "  --step H           the fixed step, or the longest adaptive one\n"
    "  --passes N         the most passes over the contacts in a step of moreau\n"
    "  --stabilize WAY    project (the default), baumgarte, both or none\n"
    "  --alpha A --beta B Baumgarte's gains (default: automatic)\n"
    "  --engine NAME      native (the default) or reference\n"
    "\n"
    "Options of single commands:\n"
    "  --steady           equilibrium, modes: search for the steady motion near the start\n"
    "  --motion 'E = E'   inverse: a motion; may be repeated\n"
    "  --motor NAMES      inverse: where the motors of that motion act, if elsewhere\n"
    "  --vary NAME[=LOW:HIGH],...  fit, solve: the unknowns\n"
    "  --data FILE        fit: the measurements; -o FILE writes the fitted curves\n"
    "  --for 'NAME = E'   solve: the goal, at --until T; or on min(NAME) or max(NAME)\n"
    "  -o PATH            export: write PATH.c and PATH.h (default: the model's name)\n"
    "  --prefix NAME      export: what the names in C begin with (default: the files' name)\n"
    "  --vakonomic        run, equations: the optimal path, which is not how bodies move\n"
    "  --costate NAME=E,... run: where the costates of that path begin (default: 0)\n"
    "\n"
    "Options of check, bracket, gait and steer:\n"
    "  --from NAME=E,...  begin with these coordinates, and not the model's\n"
    "  --field 'NAME = V' bracket: a field of your own; may be repeated\n"
    "  --of '[A, [A, B]]' bracket: which one; may be repeated\n"
    "  --depth N          bracket: or all up to this length (default: 2)\n"
    "  --size E           bracket: drive each one's loop, with legs this long\n"
    "  --until T          gait: when it ends (default: the model's 'until')\n"
    "  --grid NAME=FROM:TO:COUNT,...  gait: the connection and its curvature, as CSV\n"
    "  --to NAME=E,...    steer: the target; what is not named may end anywhere\n"
    "  --searches N       steer: how many first guesses to try (default: until they agree)\n"
    "  -o FILE --every D  write the loop, the gait or the path there, with rows D apart\n"
    "  --html FILE        gait, steer: write a page with an animation and plots\n"
    "\n"
    "Options of park, beside --json, --html, -o and --every:\n"
    "  --from X,Y,HEADING --to X,Y,HEADING  the poses (default: from 0,0,0)\n"
    "  --radius R         the least turning radius\n"
    "  --forward-only     with no reverse gear\n"
    "  --segments         a row to each arc and line, in place of samples\n"
    "\n"
    "Numbers may be formulas. The exit status is 0, or 1 if the run fails (the rows so\n"
    "far are kept), or 2 for a bad model or bad usage.\n"
    "\n"
    "Examples:\n"
    "  pfaff run pendulum.pfaff --every 0.5\n"
    "  pfaff run pendulum.pfaff --set release=30deg --until 2*pi -o swing.csv\n"
    "  pfaff run pendulum.pfaff --method rk4 --step 0.001 --stabilize baumgarte --stats\n"
    "  pfaff run bouncing_ball.pfaff --events bounces.csv\n"
    "  pfaff run rolling_disk.pfaff -o disk.csv --html disk.html\n"
    "  pfaff run pile.pfaff --method moreau --step 0.001 --every 0.5\n"
    "  pfaff run four_bar.pfaff --summary\n"
    "  pfaff sweep pendulum.pfaff --vary release=10deg:80deg:8 --vary l=1:2:3\n"
    "  pfaff check door.pfaff\n"
    "  pfaff modes bicycle.pfaff --set lean_rate=0 --set speed=5\n"
    "  pfaff inverse arm.pfaff --motion 'hand = [0.5, t/4]' --motor shoulder,elbow\n"
    "  pfaff bracket skater.pfaff --size 0.1\n"
    "  pfaff gait astronaut.pfaff\n"
    "  pfaff steer trailer.pfaff --to x=0,y=1,φ=0,ψ=0 --json\n"
    "  pfaff park --from 6,2.5,0 --to 0,0,0 --radius 5 --segments\n";

#define TAKES(option) (UINT64_C(1) << OPTION_##option)
#define OF_MODELS (TAKES(SET) | TAKES(HELP))
#define OF_GEOMETRY (OF_MODELS | TAKES(FROM) | TAKES(JSON))
#define OF_MOTIONS                                                                                            \
    (OF_MODELS | TAKES(TOL) | TAKES(METHOD) | TAKES(STEP) | TAKES(PASSES) | TAKES(STABILIZE) | TAKES(ALPHA) | \
     TAKES(BETA) | TAKES(ENGINE) | TAKES(INPUTS))
#define OF_RUNS                                                                                \
    (OF_MOTIONS | TAKES(UNTIL) | TAKES(EVERY) | TAKES(OUTPUT) | TAKES(EVENTS) | TAKES(STATS) | \
     TAKES(SENSITIVITY) | TAKES(LEDGER) | TAKES(SUMMARY) | TAKES(JSON) | TAKES(HTML))

static const struct {
    const char *name;
    int (*perform)(const arguments *a);
    uint64_t options;
} commands[] = {
    {"run", run_command, OF_RUNS | TAKES(VAKONOMIC) | TAKES(COSTATE)},
    {"inverse", inverse_command, OF_RUNS | TAKES(MOTION) | TAKES(MOTOR)},
    {"sweep", sweep_command,
     OF_MOTIONS | TAKES(UNTIL) | TAKES(OUTPUT) | TAKES(STATS) | TAKES(SUMMARY) | TAKES(VARY) | TAKES(MEMBERS) |
         TAKES(THREADS) | TAKES(LANES)},
    {"check", check_command, OF_GEOMETRY},
    {"equations", equations_command, OF_MODELS | TAKES(LATEX) | TAKES(VAKONOMIC)},
    {"equilibrium", equilibrium_command, OF_MODELS | TAKES(STEADY) | TAKES(JSON)},
    {"modes", modes_command, OF_MODELS | TAKES(STEADY) | TAKES(JSON)},
    {"fit", fit_command, OF_MOTIONS | TAKES(DATA) | TAKES(VARY) | TAKES(OUTPUT) | TAKES(JSON)},
    {"solve", solve_command, OF_MOTIONS | TAKES(UNTIL) | TAKES(VARY) | TAKES(FOR) | TAKES(JSON)},
    {"export", export_command, OF_MODELS | TAKES(OUTPUT) | TAKES(PREFIX)},
    {"bracket", bracket_command,
     OF_GEOMETRY | TAKES(OF) | TAKES(FIELD) | TAKES(DEPTH) | TAKES(SIZE) | TAKES(OUTPUT)},
    {"gait", gait_command,
     OF_GEOMETRY | TAKES(UNTIL) | TAKES(EVERY) | TAKES(GRID) | TAKES(HTML) | TAKES(OUTPUT) | TAKES(ENGINE)},
    {"steer", steer_command,
     OF_GEOMETRY | TAKES(TO) | TAKES(SEARCHES) | TAKES(HTML) | TAKES(EVERY) | TAKES(OUTPUT) | TAKES(ENGINE)},
    {"park", park_command,
     TAKES(HELP) | TAKES(FROM) | TAKES(TO) | TAKES(RADIUS) | TAKES(FORWARD_ONLY) | TAKES(SEGMENTS) |
         TAKES(HTML) | TAKES(EVERY) | TAKES(OUTPUT) | TAKES(JSON)},
};

static int dispatch(int count, char **words)
{
    if (count == 0) {
        (void)fputs(help, stderr);
        return EXIT_BAD_INPUT;
    }
    if (!strcmp(words[0], "--help") || !strcmp(words[0], "-h") || !strcmp(words[0], "help"))
        return fputs(help, stdout) < 0;
    if (!strcmp(words[0], "--version"))
        return printf("pfaff %s\n", pfaff_version()) < 0;
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        if (strcmp(words[0], commands[i].name) != 0)
            continue;
        arguments a = {0};
        int status = read_arguments(&a, count - 1, words + 1, commands[i].options);
        if (status == 0)
            status = check_page(&a);
        if (status == 0)
            status = a.value[OPTION_HELP] ? fputs(help, stdout) < 0 : commands[i].perform(&a);
        free(a.given);
        return status;
    }
    if (strstr(words[0], ".pfaff"))
        return complain(EXIT_BAD_INPUT, "a command comes first, as in 'pfaff run %s'", words[0]);
    return complain(EXIT_BAD_INPUT, "unknown command '%s'; see 'pfaff --help'", words[0]);
}

int main(int argc, char **argv)
{
    (void)signal(SIGPIPE, SIG_IGN); /* a closed pipe is a failed write like any other */
    int status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) != 0 && status == 0)
        return complain(EXIT_RUN_FAILED, "cannot write the results: %s", strerror(errno));
    return status;
}
