#define _DEFAULT_SOURCE /* NOLINT: MAP_ANONYMOUS */
#include "code/native.h"
#include <string.h>
#include <sys/mman.h>

#if defined(__x86_64__) && !defined(__ILP32__) && !defined(__CYGWIN__)
/* Asked beforehand, so that a refused run is in every way one of the reference engine. */
static bool may_execute(void)
{
    pfaff__native trial = pfaff__native_install((const uint8_t[]){0xC3}, 1, 0);
    bool is_allowed = trial.run != NULL;
    pfaff__native_release(&trial);
    return is_allowed;
}

const char *pfaff__native_obstacle(void)
{
    if (!__builtin_cpu_supports("avx") || !__builtin_cpu_supports("fma"))
        return "the processor lacks AVX or FMA";
    return may_execute() ? NULL : "the operating system refuses executable memory";
}
#else
const char *pfaff__native_obstacle(void)
{
    return "the processor is not x86-64";
}
#endif

pfaff__target pfaff__native_target(unsigned lanes)
{
    bool has_avx512 = false;
#if defined(__x86_64__)
    has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                 __builtin_cpu_supports("avx512dq");
#endif
    return (pfaff__target){.lanes = lanes >= 8 && has_avx512 ? 8
                                    : lanes >= 4             ? 4
                                                             : 1,
                           .has_avx512 = has_avx512};
}

pfaff__native pfaff__native_install(const uint8_t *bytes, size_t count, size_t entry)
{
    pfaff__native native = {.size = count};
    native.pages = mmap(NULL, count, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (native.pages == MAP_FAILED)
        return (pfaff__native){0};
    memcpy(native.pages, bytes, count);
    if (mprotect(native.pages, count, PROT_READ | PROT_EXEC) != 0) {
        pfaff__native_release(&native);
        return native;
    }
    void *start = (char *)native.pages + entry;
    memcpy(&native.run, &start, sizeof native.run);
    return native;
}

void pfaff__native_release(pfaff__native *native)
{
    if (native->pages)
        (void)munmap(native->pages, native->size);
    *native = (pfaff__native){0};
}
