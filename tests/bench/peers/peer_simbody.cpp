// Simbody: trees of pins, which are faster than points on rods; and a Pfaffian constraint for the disk.
#include "../workload.h"
#include <Simbody.h>
#include <memory>
using namespace SimTK;

struct Model {
    MultibodySystem system;
    SimbodyMatterSubsystem matter{system};
    GeneralForceSubsystem forces{system};
    Force::UniformGravity gravity;
    MobilizedBody last = matter.Ground();
    State state;
    explicit Model(Vec3 down = Vec3(0, -1, 0)) : gravity(forces, matter, GRAV * down)
    {
        matter.setShowDefaultGeometry(false);
    }
    // The body origin is at the mass; the pin is one link length above it.
    void addPin(double mass, double length)
    {
        last = MobilizedBody::Pin(last, Vec3(0), Body::Rigid(MassProperties(mass, Vec3(0), Inertia(0))),
                                  Vec3(0, length, 0));
    }
    Vec3 tip(const State &s) const
    {
        system.realize(s, Stage::Position);
        return last.getBodyOriginLocation(s);
    }
};

// xdot = r spin' cos(heading), ydot = r spin' sin(heading); speeds u = heading', x', y', spin'.
class Rolling : public Constraint::Custom::Implementation
{
    ConstrainedMobilizerIndex plane, spin;
    using Speeds = Array_<Real, ConstrainedUIndex>;
    using Velocities = Array_<SpatialVec, ConstrainedBodyIndex>;
    Vec2 reach(const State &s) const
    {
        double heading = getOneQFromState(s, plane, MobilizerQIndex(0));
        return DISK_R * Vec2(cos(heading), sin(heading));
    }

  public:
    Rolling(SimbodyMatterSubsystem &matter, const MobilizedBody &a, const MobilizedBody &b)
        : Implementation(matter, 0, 2, 0), plane(addConstrainedMobilizer(a)), spin(addConstrainedMobilizer(b))
    {
    }
    Implementation *clone() const override
    {
        return new Rolling(*this);
    }
    void calcVelocityErrors(const State &s, const Velocities &, const Speeds &u, Array_<Real> &e) const override
    {
        Vec2 d = reach(s) * getOneU(s, u, spin, MobilizerUIndex(0));
        for (int k = 0; k < 2; k++)
            e[k] = getOneU(s, u, plane, MobilizerUIndex(k + 1)) - d[k];
    }
    void calcVelocityDotErrors(const State &s, const Velocities &, const Speeds &a,
                               Array_<Real> &e) const override
    {
        Vec2 d = reach(s);
        double turn =
            getOneUFromState(s, plane, MobilizerUIndex(0)) * getOneUFromState(s, spin, MobilizerUIndex(0));
        d = d * getOneUDot(s, a, spin, MobilizerUIndex(0)) + turn * Vec2(-d[1], d[0]);
        for (int k = 0; k < 2; k++)
            e[k] = getOneUDot(s, a, plane, MobilizerUIndex(k + 1)) - d[k];
    }
    void addInVelocityConstraintForces(const State &s, const Array_<Real> &l, Velocities &,
                                       Speeds &f) const override
    {
        for (int k = 0; k < 2; k++)
            addInOneMobilityForce(s, plane, MobilizerUIndex(k + 1), l[k], f);
        addInOneMobilityForce(s, spin, MobilizerUIndex(0), -dot(reach(s), Vec2(l[0], l[1])), f);
    }
};

static std::unique_ptr<Integrator> integratorFor(const task *t, const System &system)
{
    if (takes(t, "Merson"))
        return std::make_unique<RungeKuttaMersonIntegrator>(system);
    if (takes(t, "Feldberg"))
        return std::make_unique<RungeKuttaFeldbergIntegrator>(system);
    auto adams = std::make_unique<CPodesIntegrator>(system, CPodes::Adams, CPodes::Functional);
    adams->setInternalStepLimit(100000000);
    return adams;
}

static void finish(const task *t, const Model &m, double *out)
{
    try {
        auto integrator = integratorFor(t, m.system);
        integrator->setAccuracy(t->setting);
        integrator->setFinalTime(end_of(t));
        integrator->initialize(m.state);
        while (integrator->getTime() < end_of(t))
            integrator->stepTo(end_of(t));
        Vec3 tip = m.tip(integrator->getState());
        out[0] = tip[0], out[1] = tip[1];
    } catch (const std::exception &) {
        out[0] = out[1] = NaN;
    }
}

static void swing(const task *t, size_t member)
{
    Model m;
    m.addPin(PEND_M, PEND_L);
    m.state = m.system.realizeTopology();
    m.state.updQ()[0] = release_of(t, member);
    finish(t, m, t->out + 2 * member);
}

static void swingAll(const task *t)
{
    share_members(t, 1, swing);
}

static void roll(const task *t)
{
    const double r = DISK_R;
    Model m(Vec3(0, 0, -1));
    Body::Massless frame;
    Rotation zToX(Pi / 2, YAxis), zToY(-Pi / 2, XAxis);
    MobilizedBody::Planar contact(m.matter.Ground(), frame);
    MobilizedBody::Pin lean(contact, Transform(zToX), frame, Transform(zToX));
    MobilizedBody::Pin disk(lean, Transform(zToY, Vec3(0, 0, r)),
                            Body::Rigid(MassProperties(1, Vec3(0), Inertia(r * r / 4, r * r / 4, r * r / 2))),
                            Transform());
    Constraint::Custom rolling(new Rolling(m.matter, contact, disk));
    m.last = contact;
    m.state = m.system.realizeTopology();
    lean.setQ(m.state, DISK_LEAN), disk.setU(m.state, DISK_SPIN),
        contact.setU(m.state, Vec3(0, DISK_SPIN * r, 0));
    finish(t, m, t->out);
}

static void dropLinks(const task *t)
{
    double x = 0;
    Model m;
    for (int i = 0; i < FIRST_LINKS; i++)
        m.addPin(1, 1), x += sin(first_angle(i));
    Constraint::PointInPlane(m.matter.Ground(), UnitVec3(XAxis), x, m.last, Vec3(0));
    m.state = m.system.realizeTopology();
    for (int i = 0; i < FIRST_LINKS; i++)
        m.state.updQ()[i] = at_hinge(first_angle, i);
    finish(t, m, t->out);
}

static Model *chain;

static void evaluate(const task *t)
{
    static Vector_<SpatialVec> reactions;
    State &s = chain->state;
    s.updQ(), s.updU(); // so that nothing is taken from the caches
    chain->system.realize(s, Stage::Acceleration);
    chain->matter.calcMobilizerReactionForces(s, reactions);
    t->out[0] = reactions[1][1].norm();
}

static stage prepare(task *t)
{
    if (t->work != CHAIN)
        return t->work == FIRST_ANSWER ? dropLinks : t->work == DISK ? roll : swingAll;
    int n = int(t->size);
    chain = new Model;
    for (int i = 0; i < n; i++)
        chain->addPin(1, 1.0 / n);
    State &s = chain->state = chain->system.realizeTopology();
    for (int i = 0; i < n; i++)
        s.updQ()[i] = at_hinge(chain_angle, i), s.updU()[i] = at_hinge(chain_rate, i);
    return evaluate;
}

int main(int argc, char **argv)
{
    return serve(argc, argv, prepare);
}
