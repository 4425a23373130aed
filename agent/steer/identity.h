/* Who a method is, in terms that hold in another process. Call these inside a runtime callback. */
#pragma once

#include "clr.h"
#include "wire/steering.h"

typedef enum {
    IL_HAS_LOOP = 1 << 0,
    IL_HAS_SWITCH = 1 << 1,
    IL_HAS_CHECKED_SUBTRACTION = 1 << 2,
    IL_MAY_HAVE_ANYTHING = IL_HAS_LOOP | IL_HAS_SWITCH | IL_HAS_CHECKED_SUBTRACTION,
} IlTraits;

IlTraits il_traits(Cursor code);

typedef struct {
    char key[STEERING_KEY_SIZE]; /* see wire/steering.h */
    /* The key that an older plan or store has: its hash is of the bytes, tokens included. */
    char bytes_key[STEERING_KEY_SIZE];
    uint32_t il_size;
    IlTraits traits;
    bool aggressive; /* marked AggressiveInlining */
} Identity;

/* False for a method without metadata or IL. */
bool identity_read(Identity *identity, ModuleId module, Token method);
/* Compare keys with this, which knows both forms. */
bool identity_has_key(const Identity *identity, const char *key);
/* The module's file name, in plain characters. */
bool identity_read_file(ModuleId module, char file[STEERING_NAME_SIZE]);

typedef enum {
    KEY_ABSENT,
    KEY_CHANGED,
    KEY_FOUND,
    KEY_SHARED /* by twins that the compiler made, such as equal lambdas in two overloads */
} KeySearch;

/* KEY_CHANGED means that the module has a method of that name, but none with that hash. */
KeySearch identity_search(ModuleId module, const char *key, Token *method);
