#include "replay.h"

#include "agent.h"

#include <string.h>

bool replay_is_architecture_query(uintptr_t function)
{
    /* push rbp; mov rbp, rsp; mov eax, IMAGE_FILE_MACHINE_AMD64; pop rbp; ret */
    static const uint8_t expected[] = {0x55, 0x48, 0x89, 0xe5, 0xb8, 0x64, 0x86, 0, 0, 0x5d, 0xc3};
    uint8_t code[sizeof expected];
    return memory_read(function, code, sizeof code) && memcmp(code, expected, sizeof code) == 0;
}
