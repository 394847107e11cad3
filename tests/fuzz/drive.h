/* What the fuzzers do with their input, and what must hold whatever that is. */
#ifndef PFAFF_TESTS_FUZZ_DRIVE_H
#define PFAFF_TESTS_FUZZ_DRIVE_H

#include <pfaff.h>
#include <stdint.h>

/* Each aborts where a promise is broken. Each returns how far it came: 0 if the input was refused, 1 if it was
 * read, 2 if a run took a step. */

/* A model. Every table that it names is what follows the first line "%%". */
int drive_model(const uint8_t *bytes, size_t length);
int drive_csv(const uint8_t *bytes, size_t length);
/* A saved state of one of the examples below. Its checksum is made right first. */
int drive_state(const uint8_t *bytes, size_t length);

enum { FUZZED_EXAMPLES = 14 };
/* Loaded once, and kept. */
const pfaff_system *fuzzed_example(size_t index);

static inline size_t choose(uint64_t *seed, size_t count)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*seed >> 33) % count;
}

/* libFuzzer has the first, and calls the others. */
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t length, size_t room);
int LLVMFuzzerInitialize(int *count, char ***words);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned seed);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

#endif
