/* Save a bouncing ball in flight, and let a second run go on from the file. */
#include <pfaff.h>
#include <stdio.h>

static pfaff_status write_file(void *file, const char *bytes, size_t length)
{
    return fwrite(bytes, 1, length, file) == length ? PFAFF_OK : PFAFF_E_FILE;
}

int main(void)
{
    static char bytes[1 << 16];
    pfaff_system *system = NULL;
    pfaff_integrator *first = NULL, *second = NULL;
    double y = 0, again = 0;
    FILE *file = tmpfile();
    int failed = !file || pfaff_system_load(&system, "bouncing_ball.pfaff", NULL) ||
                 pfaff_integrator_create(&first, system, NULL) || pfaff_integrator_advance(first, 0.5) ||
                 pfaff_integrator_save(first, write_file, file) || fseek(file, 0, SEEK_SET);
    size_t length = failed ? 0 : fread(bytes, 1, sizeof bytes, file);
    failed = failed || pfaff_integrator_restore(&second, system, bytes, length, NULL) ||
             pfaff_integrator_advance(first, 1.2) || pfaff_integrator_get(first, "y", &y) ||
             pfaff_integrator_advance(second, 1.2) || pfaff_integrator_get(second, "y", &again);
    if (!failed)
        printf("y = %.5f, and from the file %s\n", y, y == again ? "the same" : "another");
    pfaff_integrator_free(first);
    pfaff_integrator_free(second);
    pfaff_system_free(system);
    return (file && fclose(file)) || failed;
}
