#include "host/paths.h"

#include <stdio.h>

#include "host/error.h"

enum {
    SIGNATURE_BYTES = 4096
};

char *paths_executable(void)
{
    return g_file_read_link("/proc/self/exe", NULL);
}

char *paths_support_file(const char *name, GError **error)
{
    g_autofree char *executable = paths_executable();
    g_autofree char *beside = g_path_get_dirname(executable);
    g_autofree char *installed = g_canonicalize_filename(SUPPORT_FROM_BIN, beside);
    const char *folders[] = {beside, installed};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = g_build_filename(folders[i], name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    error_set(error, JITSCOPE_ERROR_FAILED,
              "%s is neither in %s nor in %s. Install jitscope again, with all its files.", name,
              beside, installed);
    return NULL;
}

bool path_exists(const char *stem, const char *rest)
{
    g_autofree char *path = g_strconcat(stem, rest, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

bool path_check_replaceable(const char *path, const char *signature, const char *kind,
                            GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    FILE *file = fopen(path, "re");
    if (!file)
        return error_set_errno(error, "cannot tell whether %s may be replaced", path);
    char start[SIGNATURE_BYTES];
    size_t size = fread(start, 1, sizeof start, file);
    fclose(file);
    g_autoptr(GRegex) regex = g_regex_new(signature, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    return size == 0 ||
           g_regex_match_full(regex, start, (gssize)size, 0, G_REGEX_MATCH_ANCHORED, NULL, NULL) ||
           error_set(error, JITSCOPE_ERROR_FAILED,
                     "%s, which this output would replace, is not %s. Give the output another "
                     "name, or remove that file.",
                     path, kind);
}

char *folder_read(const char *folder, const char *name, gsize *size, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    g_file_get_contents(path, &text, size, error);
    return text;
}

bool folder_write(const char *folder, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_set_contents(path, text, -1, error);
}

char *path_find_above(const char *path, const char *name)
{
    g_autofree char *folder = g_strdup(path);
    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        g_autofree char *file = g_strconcat(folder, "/", name, NULL);
        if (g_file_test(file, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&file);
    }
    return NULL;
}

const char *dotnet_root_named(void)
{
    const char *specific = g_getenv("DOTNET_ROOT_X64"), *general = g_getenv("DOTNET_ROOT");
    if (specific && *specific)
        return specific;
    return general && *general ? general : NULL;
}
