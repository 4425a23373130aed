/* The digests from which a subject's cache keys are made. They go by contents, never by time or
 * place, so a copy on another machine has the same key and a rebuild with any change has not. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Digests guard against accident, not malice, and programs are large: MD5 is GLib's fastest. */
GChecksum *key_new(void);
char *key_finish(GChecksum *key);

void key_add_text(GChecksum *key, const char *text);
/* A file's contents. For a huge one, its size and time stand in. */
bool key_add_file(GChecksum *key, const char *path, GError **error);
/* The named files of a folder, and their names. */
bool key_add_files(GChecksum *key, const char *folder, const GPtrArray *names, GError **error);
/* The names in a folder, but for what key_list_files leaves out. */
void key_add_names_in(GChecksum *key, const char *folder);
/* An argument or a variable, and the files that it names: FILE, @FILE or NAME=FILE:FILE. */
void key_add_word(GChecksum *key, const char *word);
/* The variables of our environment that the runtime, the C library or a .NET host reads. */
void key_add_settings(GChecksum *key);
/* Those that an assembly may read: it has to spell their names. The whole environment would differ
 * from one terminal to the next, and nothing could be resumed. */
void key_add_variables_named_in(GChecksum *key, const char *assembly);

/* A program's folder that holds more than this is not a program's folder. */
enum {
    KEY_MAX_FILES = 50000,
    KEY_MAX_DEPTH = 12
};

/* The sorted relative paths (char *) of the files under a folder, leaving out hidden folders,
 * stores, the outputs that we have open and what BenchmarkDotNet's own runs left there. NULL past
 * the limits. */
GPtrArray *key_list_files(const char *folder, GError **error);

/* The CPU and how many we may use, and the runtimes of a .NET installation or of a self-contained
 * program's folder. */
char *key_machine(const char *dotnet_root);
/* The runtimes alone. */
char *key_runtimes(const char *dotnet_root);
