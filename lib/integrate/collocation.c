#include "integrate/collocation.h"
#include "base/dense.h"
#include <lapacke.h>

enum { NODES = PFAFF__NODES, SYSTEMS = PFAFF__SHIFTS };

const double pfaff__radau_nodes[NODES] = {PFAFF__RADAU_NODES};

/* The polynomial's slopes at the nodes are this matrix times the changes. Its eigenvectors part Newton's system
 * into five, of which two are the conjugates of two others. */
static const double slopes[NODES][NODES] = {
    {8.755923977938362, 2.8919426153801173, -0.8751863962002651, 0.3997052079399655, -0.13370616384921583},
    {-7.161380720145387, 1.8060777240836443, 2.3637971760686085, -0.8659007802831346, 0.2743380777751942},
    {4.122165246243374, -4.4960171258133945, 0.8567652453971776, 2.5183209492110645, -0.6570627571343601},
    {-3.8786632197240105, 3.3931519180649543, -5.188340906407187, 0.5812330525808164, 2.809983655279712},
    {8.41242422359429, -6.970256116656661, 8.777114204150473, -18.2192823110881, 13.0}};
static const double eigenvalues[SYSTEMS][2] = {{PFAFF__REAL_EIGENVALUE, 0.0},
                                               {5.70095329867179, 3.2102656003085497},
                                               {3.655694325463572, 6.543736899360077}};
static const double into[SYSTEMS][NODES][2] = {{{27.697693775684087, 0.0},
                                                {12.783337911304406, 0.0},
                                                {3.20848938671343, 0.0},
                                                {-0.9514904122489162, 0.0},
                                                {0.7415504960259897, 0.0}},
                                               {{-16.5209401067595, -4.305721989937646},
                                                {-8.688476739531783, 4.849995704764404},
                                                {-0.08606453162700278, 0.9573643198484372},
                                                {-0.04958488899127132, 1.20934600304247},
                                                {0.2656140579191533, -0.5237317439676688}},
                                               {{2.672093218917456, 1.8740299037199024},
                                                {2.2968077838795806, -1.9924828681719424},
                                                {-1.5181801617297122, -0.5222078208040094},
                                                {0.5253300951157295, 0.5920492840689743},
                                                {-0.13638930593214812, -0.22495888507839018}}};
static const double out_of[SYSTEMS][NODES][2] = {{{0.013576867344947943, 0.0},
                                                  {0.0016179004017190875, 0.0},
                                                  {0.07915785334744721, 0.0},
                                                  {0.41225608268046143, 0.0},
                                                  {1.0, 0.0}},
                                                 {{-0.02295703051045903, 0.02803971778575082},
                                                  {-0.015337661498360326, -0.049417156853037054},
                                                  {0.0387969279976579, -0.16360070740750235},
                                                  {0.8152023425603981, -0.39936485577360503},
                                                  {2.0, 0.0}},
                                                 {{-0.020484095635817653, -0.09534775458059144},
                                                  {0.10034572903474212, 0.18866363836322286},
                                                  {-0.4610790680868359, -0.2054060907602518},
                                                  {0.7557878044977225, -0.9334882606649887},
                                                  {2.0, 0.0}}};

static double complex from_pair(const double pair[2])
{
    return pair[0] + pair[1] * I;
}

void pfaff__collocation_carve_sparse(pfaff__collocation *c, const pfaff_system *s, pfaff__carver *carver)
{
    *c = (pfaff__collocation){.system = s, .n = s->n, .ny = s->ny};
    c->vector = pfaff__carve(carver, s->ny, sizeof *c->vector);
    c->defects = pfaff__carve_doubles(carver, NODES * s->ny);
}

void pfaff__collocation_carve(pfaff__collocation *c, const pfaff_system *s, pfaff__carver *carver)
{
    size_t side = s->ny - s->n;
    pfaff__collocation_carve_sparse(c, s, carver);
    c->factors = pfaff__carve(carver, SYSTEMS * side * side, sizeof *c->factors);
    c->pivots = pfaff__carve(carver, SYSTEMS * side, sizeof *c->pivots);
}

/* In (shift - J) x = b, the rows of the positions say x_q = (b_q + x_v)/shift, which halves the matrix. */
bool pfaff__factor_collocation(const pfaff__collocation *c, double h)
{
    size_t n = c->n, side = c->ny - n;
    bool sound = true;
    for (size_t k = 0; k < SYSTEMS && sound && c->pencil; k++)
        sound = pfaff__factor_pencil(c->pencil, c->system, k, from_pair(eigenvalues[k]) / h);
    for (size_t k = 0; k < SYSTEMS && sound && c->jacobian; k++) {
        double complex shift = from_pair(eigenvalues[k]) / h, lag = 1 / shift;
        double complex *matrix = c->factors + k * side * side;
        for (size_t j = 0; j < side; j++) {
            for (size_t i = 0; i < side; i++)
                matrix[i + j * side] =
                    -c->jacobian[n + i + (n + j) * c->ny] - (j < n ? lag * c->jacobian[n + i + j * c->ny] : 0);
            matrix[j * (side + 1)] += shift;
        }
        sound = pfaff__factor_dense_complex(matrix, side, c->pivots + k * side);
    }
    return sound;
}

/* In place in c->vector. */
static void solve(const pfaff__collocation *c, double h, size_t k)
{
    size_t n = c->n, side = c->ny - n;
    double complex lag = h * conj(from_pair(eigenvalues[k])) /
                         (eigenvalues[k][0] * eigenvalues[k][0] + eigenvalues[k][1] * eigenvalues[k][1]);
    double complex *x = c->vector;
    if (c->pencil)
        pfaff__solve_pencil(c->pencil, c->system, k, lag, x);
    for (size_t i = 0; i < c->ny && !c->pencil && !c->jacobian; i++)
        x[i] *= lag;
    if (!c->jacobian)
        return;
    for (size_t j = 0; j < n; j++) {
        double complex moved = lag * x[j];
        for (size_t i = n; i < c->ny; i++)
            x[i] += c->jacobian[i + j * c->ny] * moved;
    }
    if (pfaff__finite((const double *)(x + n), 2 * side))
        LAPACKE_zgetrs_work(LAPACK_COL_MAJOR, 'N', (int)side, 1, c->factors + k * side * side, (int)side,
                            c->pivots + k * side, x + n, (int)side);
    for (size_t j = 0; j < n; j++)
        x[j] = lag * (x[j] + x[n + j]);
}

void pfaff__correct_collocation(const pfaff__collocation *c, double h, const double *changes, double *rates)
{
    size_t ny = c->ny;
    for (size_t node = 0; node < NODES; node++) {
        for (size_t i = 0; i < ny; i++) {
            double slope = 0;
            for (size_t j = 0; j < NODES; j++)
                slope += slopes[node][j] * changes[j * ny + i];
            c->defects[node * ny + i] = rates[node * ny + i] - slope / h;
            rates[node * ny + i] = 0;
        }
    }
    for (size_t k = 0; k < SYSTEMS; k++) {
        for (size_t i = 0; i < ny; i++) {
            c->vector[i] = 0;
            for (size_t node = 0; node < NODES; node++)
                c->vector[i] += from_pair(into[k][node]) * c->defects[node * ny + i];
        }
        solve(c, h, k);
        for (size_t node = 0; node < NODES; node++) {
            for (size_t i = 0; i < ny; i++)
                rates[node * ny + i] +=
                    out_of[k][node][0] * creal(c->vector[i]) - out_of[k][node][1] * cimag(c->vector[i]);
        }
    }
}

void pfaff__damp_defect(const pfaff__collocation *c, double h, double *defect)
{
    for (size_t i = 0; i < c->ny; i++)
        c->vector[i] = defect[i];
    solve(c, h, 0);
    for (size_t i = 0; i < c->ny; i++)
        defect[i] = creal(c->vector[i]);
}

/* Lagrange's polynomial that is 1 at one node, and 0 at the others and at the start; and its slope. */
static double weight_of(size_t node, double share, double *slope)
{
    const double *at = pfaff__radau_nodes;
    double value = share, size = at[node], rate = 1;
    for (size_t k = 0; k < NODES; k++) {
        if (k == node)
            continue;
        rate = rate * (share - at[k]) + value;
        value *= share - at[k];
        size *= at[node] - at[k];
    }
    *slope = rate / size;
    return value / size;
}

void pfaff__estimate_error(const pfaff__collocation *c, double h, const double *changes, double share,
                           double *rate)
{
    for (size_t node = 0; node < NODES; node++) {
        double slope;
        weight_of(node, share, &slope);
        for (size_t i = 0; i < c->ny; i++)
            rate[i] -= slope / h * changes[node * c->ny + i];
    }
    pfaff__damp_defect(c, h, rate);
}

void pfaff__collocate(size_t ny, const double *start, const double *changes, double share, double *y)
{
    double weights[NODES], slope;
    for (size_t node = 0; node < NODES; node++)
        weights[node] = weight_of(node, share, &slope);
    for (size_t i = 0; i < ny; i++) {
        double sum = 0;
        for (size_t node = 0; node < NODES; node++)
            sum += weights[node] * changes[node * ny + i];
        y[i] = start ? start[i] + sum : sum;
    }
}
