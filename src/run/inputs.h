/* What a measurement rests on besides its key: the files that the program was seen to read, the
 * folders that it listed, and the paths at which it looked for a file. A stored result counts only
 * while all of them are as they were. A program that asks a server for data never has one. */
#pragma once

#include "target/accesses.h"

#include <stdbool.h>

typedef struct Inputs Inputs;

/* `keyed` is a folder whose contents the key covers, and whose place does not matter; or NULL. */
Inputs *inputs_new(const char *keyed);
void inputs_free(Inputs *inputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inputs, inputs_free)

/* For a launch of the program, which is not watched if `inputs` is NULL or past knowing. A `client`
 * is there to connect to the program, as a load is. */
AccessListener inputs_listener(Inputs *inputs, bool client);

/* True, once, if the watch has denied the program a privilege. That run and its error are then to
 * be dropped, and the next is not watched. */
bool inputs_take_hindrance(Inputs *inputs, GError **error);

/* Why the program's data may come from more than files, as a clause; or NULL. The caller frees it.
 */
char *inputs_doubt(Inputs *inputs);

/* A document for the store; NULL if it would be the same as the last. Files that the program writes
 * are taken as they are now, and others as they were when it first used them. */
char *inputs_save(Inputs *inputs);

/* Starts again from the documents of earlier runs, if they all still hold. Otherwise starts from
 * nothing, and returns a sentence on why, which the caller frees. The list ends in NULL. */
char *inputs_restore(Inputs *inputs, const char *const *documents);

/* Whether one of the program's own files spells this name, in ASCII or in UTF-16. */
bool inputs_mention(Inputs *inputs, const char *name);
