// A skater, in C++: the energy is a formula, and the blade's constraint a callback.
#include <cmath>
#include <cstdio>
#include <memory>
#include <pfaff.h>

static pfaff_status blade(void *, const pfaff_point *at, double *a, double *)
{
    a[0] = -std::sin(at->q[2]);
    a[1] = std::cos(at->q[2]);
    return PFAFF_OK;
}

int main()
{
    pfaff_system *made = nullptr;
    pfaff_system_create(&made, nullptr);
    std::unique_ptr<pfaff_system, void (*)(pfaff_system *)> system(made, pfaff_system_free);
    pfaff_system_add_text(made, "coord x, y, heading");
    pfaff_system_add_kinetic(made, "70/2*(x'^2 + y'^2) + 1.2/2*heading'^2");
    pfaff_system_add_pfaffian(made, "blade", 1, blade, nullptr, nullptr);
    pfaff_system_add_start(made, "x'", 2);
    pfaff_system_add_start(made, "heading'", 0.5);
    if (pfaff_system_compile(made) != PFAFF_OK) { // the first failure, if there was one
        std::puts(pfaff_system_message(made));
        return 1;
    }

    pfaff_integrator *started = nullptr;
    pfaff_integrator_create(&started, made, nullptr);
    std::unique_ptr<pfaff_integrator, void (*)(pfaff_integrator *)> run(started, pfaff_integrator_free);
    double push = 0;
    if (pfaff_integrator_advance(started, 3) || pfaff_integrator_get(started, "lambda(blade)", &push)) {
        std::puts(pfaff_integrator_message(started));
        return 1;
    }
    std::printf("the ice pushes with %.4f N\n", push);
}
