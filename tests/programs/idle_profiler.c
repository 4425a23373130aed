/* Another vendor's profiler: it takes the process's one place, and does nothing. */
#include <stddef.h>

enum {
    SLOTS = 128,
    CREATE_INSTANCE_SLOT = 3
};

static void *factory_table[SLOTS], *callback_table[SLOTS];
static void *factory = factory_table, *callback = callback_table;

static int succeed(void)
{
    return 0;
}

static int query_interface(void *self, __attribute__((unused)) const void *id, void **result)
{
    *result = self;
    return 0;
}

static int create_instance(__attribute__((unused)) void *self, __attribute__((unused)) void *outer,
                           const void *id, void **result)
{
    return query_interface(&callback, id, result);
}

int DllGetClassObject(__attribute__((unused)) const void *class, const void *id, void **result)
{
    for (size_t slot = 0; slot < SLOTS; slot++)
        factory_table[slot] = callback_table[slot] =
            slot ? (void *)succeed : (void *)query_interface;
    factory_table[CREATE_INSTANCE_SLOT] = create_instance;
    return query_interface(&factory, id, result);
}
