#include "pendulum.h"
#include <stdio.h>

static pendulum_model m;

int main(void)
{
    pendulum_status status = pendulum_init(&m);
    m.p[PENDULUM_P_m] = 2;
    for (int i = 0; i < 1000 && status >= 0; i++)
        status = pendulum_step(&m, 0.001);
    printf("%s: t = %g, tension = %.4f N\n", pendulum_status_text(status), m.t, m.out[PENDULUM_OUT_tension]);
    return status < 0;
}
