/* MuJoCo, through its C interface: RK4 on a tree of hinges, with soft constraints at their stiffest. */
#include "../workload.h"
#include <mujoco/mujoco.h>

#define TINY "diaginertia='1e-14 1e-14 1e-14'"               /* MuJoCo needs a positive inertia */
#define STIFF "solimp='0.9999 0.9999 0.001' solref='1e-6 1'" /* solref is clamped to two time steps */
#define OPTION "<compiler angle='radian'/><option integrator='RK4' tolerance='1e-14' cone='elliptic'/>"

static const char HINGE[] = "<mujoco>" OPTION "<worldbody><body><joint axis='0 -1 0'/>"
                            "<inertial pos='0 0 -1.2' mass='0.5' " TINY "/></body></worldbody></mujoco>";
static const char ROLLING[] =
    "<mujoco>" OPTION "<default><geom friction='10 0 0' " STIFF "/></default><worldbody>"
    "<geom type='plane' size='0 0 1'/><body><freejoint/><geom type='cylinder' size='0.3 1e-9'/>"
    "<inertial pos='0 0 0' mass='1' diaginertia='0.0225 0.0225 0.045'/></body></worldbody></mujoco>";

static mjModel *model;
static mjData *data; /* of the chain */

static void compile(mjSpec *spec)
{
    model = mj_compile(spec, NULL);
    require(!model, mjs_getError(spec));
    mj_deleteSpec(spec);
}

static mjSpec *parse(const char *xml)
{
    char error[500];
    mjSpec *spec = mj_parseXMLString(xml, NULL, error, sizeof error);
    require(!spec, error);
    return spec;
}

static void advance(const task *t, mjData *d)
{
    for (long steps = lround(end_of(t) / model->opt.timestep); steps > 0; steps--)
        mj_step(model, d);
    mj_kinematics(model, d);
}

static void swing(const task *t, size_t member)
{
    mjData *d = mj_makeData(model);
    d->qpos[0] = release_of(t, member);
    advance(t, d);
    t->out[2 * member] = d->xipos[3], t->out[2 * member + 1] = d->xipos[5];
    mj_deleteData(d);
}

static void swing_all(const task *t)
{
    share_members(t, 1, swing);
}

static void roll(const task *t)
{
    const double ahead[3] = {1, 0, 0};
    mjData *d = mj_makeData(model);
    d->qpos[1] = -DISK_R * sin(DISK_LEAN), d->qpos[2] = DISK_R * cos(DISK_LEAN);
    mju_axisAngle2Quat(d->qpos + 3, ahead, DISK_LEAN - mjPI / 2);
    d->qvel[0] = DISK_SPIN * DISK_R, d->qvel[5] = DISK_SPIN;
    advance(t, d);
    const double *R = d->xmat + 9, reach = DISK_R * R[8] / sqrt(1 - R[8] * R[8]);
    t->out[0] = d->qpos[0] + reach * R[2], t->out[1] = d->qpos[1] + reach * R[5];
    mj_deleteData(d);
}

/* Adds n hinged unit point masses, bent to the given angles in the reference pose; returns the last. */
static mjsBody *add_links(mjSpec *spec, int n, double length, double (*angle)(double))
{
    mjsBody *body = mjs_findBody(spec, "world");
    for (int i = 0; i < n; i++) {
        body = mjs_addBody(body, NULL);
        mjsJoint *joint = mjs_addJoint(body, NULL);
        joint->axis[1] = -1, joint->axis[2] = 0;
        mju_axisAngle2Quat(body->quat, joint->axis, at_hinge(angle, i));
        body->pos[2] = i ? -length : 0;
        body->mass = 1, body->explicitinertial = 1;
        for (int k = 0; k < 3; k++)
            body->ipos[k] = k == 2 ? -length : 0, body->inertia[k] = 1e-14;
    }
    return body;
}

static void evaluate(const task *t)
{
    mj_forward(model, data);
    mj_rnePostConstraint(model, data);
    t->out[0] = mju_norm3(data->cfrc_int + 9);
}

static stage prepare_chain(int n)
{
    mjSpec *spec = mj_makeSpec();
    spec->memory = 1 << 28;
    add_links(spec, n, 1.0 / n, chain_angle);
    compile(spec);
    data = mj_makeData(model);
    for (int i = 0; i < n; i++)
        data->qvel[i] = at_hinge(chain_rate, i);
    return evaluate;
}

/* The tip is tied to a vertical slider that carries half of its mass. */
static mjSpec *guided_links(void)
{
    double x = 0, z = 0;
    char xml[1000];
    for (int i = 0; i < FIRST_LINKS; i++)
        x += sin(first_angle(i)), z -= cos(first_angle(i));
    snprintf(xml, sizeof xml,
             "<mujoco>" OPTION "<worldbody><body name='slider' pos='%.17g 0 %.17g'><joint type='slide'/>"
             "<inertial pos='0 0 0' mass='0.5' " TINY "/></body></worldbody>"
             "<equality><connect body1='slider' body2='tip' anchor='0 0 0' " STIFF "/></equality></mujoco>",
             x, z);
    mjSpec *spec = parse(xml);
    mjsBody *tip = add_links(spec, FIRST_LINKS, 1, first_angle);
    tip->mass = 0.5;
    mjs_setName(tip->element, "tip");
    return spec;
}

static void drop_links(const task *t)
{
    mjData *d = mj_makeData(model);
    advance(t, d);
    t->out[1] = d->xipos[3 * mj_name2id(model, mjOBJ_BODY, "tip") + 2];
    mj_deleteData(d);
}

static stage prepare(task *t)
{
    if (t->work == CHAIN)
        return prepare_chain((int)t->size);
    if (!model)
        compile(t->work == FIRST_ANSWER ? guided_links() : parse(t->work == DISK ? ROLLING : HINGE));
    model->opt.timestep = end_of(t) / ceil(end_of(t) / t->setting);
    return t->work == FIRST_ANSWER ? drop_links : t->work == DISK ? roll : swing_all;
}

int main(int argc, char **argv)
{
    return serve(argc, argv, prepare);
}
