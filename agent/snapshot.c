/* Each read is a system call that contends with the program for its address space's lock, and the
 * stubs and records of methods that are compiled together lie close together. */
#include "snapshot.h"

#include "agent.h"

#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_SIZE = 1024, /* A block lies within one page, so it is readable as a whole or not. */
    BLOCK_COUNT = 251,
};

typedef enum {
    BLOCK_EMPTY,
    BLOCK_READ,
    BLOCK_UNREADABLE
} BlockState;

typedef struct {
    BlockState states[BLOCK_COUNT];
    uintptr_t numbers[BLOCK_COUNT];
    uint8_t bytes[BLOCK_COUNT][BLOCK_SIZE];
} Snapshot;

static _Thread_local Snapshot *snapshot;

void snapshot_begin(void)
{
    snapshot = malloc(sizeof *snapshot);
    if (snapshot)
        memset(snapshot->states, 0, sizeof snapshot->states);
}

void snapshot_end(void)
{
    free(snapshot);
    snapshot = NULL;
}

bool snapshot_read(uintptr_t address, void *destination, size_t size)
{
    uintptr_t number = address / BLOCK_SIZE, offset = address % BLOCK_SIZE;
    if (!snapshot || offset + size > BLOCK_SIZE)
        return memory_read(address, destination, size);
    size_t slot = number % BLOCK_COUNT;
    if (snapshot->states[slot] == BLOCK_EMPTY || snapshot->numbers[slot] != number) {
        snapshot->numbers[slot] = number;
        snapshot->states[slot] = memory_read(address - offset, snapshot->bytes[slot], BLOCK_SIZE)
                                     ? BLOCK_READ
                                     : BLOCK_UNREADABLE;
    }
    if (snapshot->states[slot] == BLOCK_UNREADABLE)
        return false;
    memcpy(destination, snapshot->bytes[slot] + offset, size);
    return true;
}

uintptr_t snapshot_read_pointer(uintptr_t address)
{
    uintptr_t pointer = 0;
    return snapshot_read(address, &pointer, sizeof pointer) ? pointer : 0;
}
