/* What files made for sharing may say of a command line, of settings and of a program's output.
 *
 * A secret cannot be told by its looks, so it is the other way about: a word is shown only if there
 * is a reason to think it harmless. The terminal and the store, which are private, have it all. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define SECRET_MASK "…"

typedef struct Secrets Secrets;

/* Starts with the values in our environment. */
Secrets *secrets_new(void);
void secrets_free(Secrets *secrets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Secrets, secrets_free)

void secrets_add(Secrets *secrets, const char *value);
/* The file holds this name of a method anyway, so an argument that is a part of it is harmless. */
void secrets_disclose(Secrets *secrets, const char *name);

/* Keeps the program, the names of options, existing files, small or round numbers, and the words
 * that the program's assembly or a disclosed name spells. The rest is masked, and added to the
 * secrets. A benchmark's name stays whole. NULL gives NULL; the caller frees the result. */
char *secrets_mask_command(Secrets *secrets, const char *text);

/* Replaces a message, which may be NULL, by one with every secret masked. */
void secrets_mask(const Secrets *secrets, char **text);
/* Cuts a message, which may be NULL, where it begins to quote the program. */
void secrets_cut_quotes(char **text);
/* Both, for a message on how a program failed. */
void secrets_hide(const Secrets *secrets, char **text);

/* At most three digits and then zeros: a size or a count, too plain to be a secret. */
bool number_is_plain(const char *text);
