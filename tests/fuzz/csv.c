#include "fuzz/drive.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    drive_csv(bytes, length);
    return 0;
}
