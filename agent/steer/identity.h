/* Who a method is, in terms that hold in another process. Call these inside a runtime callback. */
#pragma once

#include "clr.h"
#include "wire/steering.h"

typedef struct {
    char key[STEERING_KEY_SIZE]; /* see wire/steering.h */
    uint32_t il_size;
    bool aggressive; /* marked AggressiveInlining */
} Identity;

/* False for a method without metadata or IL. */
bool identity_read(Identity *identity, ModuleId module, Token method);
/* The module's file name, in plain characters. */
bool identity_read_file(ModuleId module, char file[STEERING_NAME_SIZE]);

typedef enum {
    KEY_ABSENT,
    KEY_CHANGED,
    KEY_FOUND
} KeySearch;

/* KEY_CHANGED means that the module has a method of that name, but none with that hash. */
KeySearch identity_search(ModuleId module, const char *key, Token *method);
