#include "fuzz/drive.h"
#include "saved.h"
#include <math.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t length, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned seed);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    drive_state(bytes, length);
    return 0;
}

static size_t pick(uint64_t *seed, size_t count)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*seed >> 33) % count;
}

/* Changes of bytes mostly break the framing, so seven in eight are changes of a number. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned seed)
{
    uint64_t random = seed;
    saved s = {bytes, length};
    saved_field chosen = {0};
    size_t seen = 0;
    for (saved_field f = field_in(s, FIRST_FIELD); f.values; f = field_in(s, f.next)) {
        if (f.type == 'n' && f.count > 0 && pick(&random, ++seen) == 0)
            chosen = f;
    }
    if (!chosen.values || pick(&random, 8) == 0)
        return LLVMFuzzerMutate(bytes, length, room);
    size_t first = pick(&random, chosen.count), last = pick(&random, 3) ? first + 1 : chosen.count;
    double old;
    memcpy(&old, chosen.values + 8 * first, sizeof old);
    const double values[] = {0, 1, 2, -1, old + 1, old - 1, -old, 2 * old, old * 1.001, old * 1e6, old / 1e6, 1 - old,
                             1e308, -1e308, 5e-324, 0x1p53, 0x1p31 - 1, INFINITY, -INFINITY, NAN};
    double value = values[pick(&random, sizeof values / sizeof *values)];
    for (size_t i = first; i < last; i++)
        memcpy(chosen.values + 8 * i, &value, sizeof value);
    return length;
}
