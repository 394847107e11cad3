/* Turn a car round on the spot, and follow it metre by metre. */
#include <pfaff.h>
#include <stdio.h>

int main(void)
{
    double from[3] = {0, 0, 0}, to[3] = {0, 0, 3.141592653589793};
    double path[2 * PFAFF_PARKING_SEGMENTS], length, pose[3];
    if (pfaff_parking_find(from, to, 2.7, PFAFF_GEARS_BOTH, path, &length, NULL) != PFAFF_OK)
        return 1;
    printf("%.4f m\n", length);
    for (int s = 0; s < length && pfaff_parking_sample(from, path, s, pose) == PFAFF_OK; s++)
        printf("%d m: at (%.2f, %.2f), heading %.2f\n", s, pose[0], pose[1], pose[2]);
    return 0;
}
