#include "fuzz/drive.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    drive_model(bytes, length);
    return 0;
}
