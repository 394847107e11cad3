#include "fuzz/drive.h"
#include "saved.h"
#include <math.h>
#include <stdio.h>

static pfaff_status write_file(void *file, const char *bytes, size_t length)
{
    return fwrite(bytes, 1, length, file) == length ? PFAFF_OK : PFAFF_E_FILE;
}

/* The seed of rk8 has the followers, and the reference engine. */
static void write_seed(const char *folder, size_t example, pfaff_method method)
{
    const pfaff_system *system = fuzzed_example(example);
    const char *parameter = pfaff_system_name(system, PFAFF_PARAMETERS, 0),
               *input = pfaff_system_name(system, PFAFF_INPUTS, 0);
    pfaff_integrator *run = NULL;
    pfaff_integrator_create(&run, system, NULL);
    pfaff_integrator_set_method(run, method);
    pfaff_integrator_set_step(run, 0.02);
    if (method == PFAFF_METHOD_RK8) {
        pfaff_integrator_set_ledger(run, 1);
        pfaff_integrator_set_summary(run, 1);
        pfaff_integrator_set_sensitivities(run, &parameter, parameter != NULL);
        pfaff_integrator_set_engine(run, PFAFF_ENGINE_REFERENCE);
    }
    if (input)
        pfaff_integrator_replay(run, input, (double[]){0, 0.45, 2}, (double[]){1, 0, 2}, 3);
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/seed-%zu-%d", folder, example, method);
    FILE *file =
        pfaff_integrator_advance(run, method == PFAFF_METHOD_TAYLOR ? 0 : 0.4) >= 0 ? fopen(path, "wb") : NULL;
    if (file) {
        pfaff_integrator_save(run, write_file, file);
        (void)fclose(file);
    }
    pfaff_integrator_free(run);
}

/* If the first argument is a folder, it gets the seeds. */
int LLVMFuzzerInitialize(int *count, char ***words)
{
    for (size_t i = 0; *count > 1 && i < FUZZED_EXAMPLES; i++) {
        for (pfaff_method method = 0; method <= PFAFF_METHOD_TAYLOR; method++)
            write_seed((*words)[1], i, method);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    drive_state(bytes, length);
    return 0;
}

/* Changes of bytes mostly break the framing, so seven in eight are changes of a number. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned seed)
{
    uint64_t random = seed;
    saved s = {bytes, length};
    saved_field chosen = {0};
    size_t seen = 0;
    for (saved_field f = field_in(s, FIRST_FIELD); f.values; f = field_in(s, f.next)) {
        if (f.type == 'n' && f.count > 0 && choose(&random, ++seen) == 0)
            chosen = f;
    }
    if (!chosen.values || choose(&random, 8) == 0)
        return LLVMFuzzerMutate(bytes, length, room);
    size_t first = choose(&random, chosen.count), last = choose(&random, 3) ? first + 1 : chosen.count;
    double old;
    memcpy(&old, chosen.values + 8 * first, sizeof old);
    const double values[] = {0,       1,           2,          -1,        old + 1,   old - 1, -old,
                             2 * old, old * 1.001, old * 1e6,  old / 1e6, 1 - old,   1e308,   -1e308,
                             5e-324,  0x1p53,      0x1p31 - 1, INFINITY,  -INFINITY, NAN};
    double value = values[choose(&random, sizeof values / sizeof *values)];
    for (size_t i = first; i < last; i++)
        memcpy(chosen.values + 8 * i, &value, sizeof value);
    return length;
}
