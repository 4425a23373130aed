/* No spelling of a secret gets through, and what is harmless does. */
#include "unit.h"

#include "host/secrets.h"

#include <string.h>

static char *random_secret(GRand *random)
{
    static const char *const alphabets[] = {G_CSET_a_2_z, "123456789", "0123456789abcdef",
                                            G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+/_-",
                                            G_CSET_a_2_z G_CSET_DIGITS "!#$%^*()[]\\."};
    const char *alphabet = alphabets[g_rand_int_range(random, 0, G_N_ELEMENTS(alphabets))];
    char *secret = g_strnfill(g_rand_int_range(random, 8, 40), 'x');
    for (char *at = secret; *at; at++)
        *at = alphabet[g_rand_int_range(random, 0, (int)strlen(alphabet))];
    return secret;
}

TEST(no_spelling_of_a_secret_gets_through)
{
    static const char *const spellings[] = {
        "%s",
        "--password=%s",
        "--token %s",
        "-p%s",
        "-p %s",
        "KEY=%s",
        "%s==",
        "--verbose %s",
        "-- %s",
        "/p:Key=%s",
        "https://me:%s@host/",
        "'User Id=sa;Password=%s'",
        "-v -p%s 10",
        "--url=a?b=%s",
        "-H 'X-Key: %s'",
        "--key=%s --key2=a.dll",
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint round = 0; round < 30 * G_N_ELEMENTS(spellings); round++) {
        g_autofree char *secret = random_secret(random);
        g_autofree char *words =
            g_strdup_printf(spellings[round % G_N_ELEMENTS(spellings)], secret);
        g_autofree char *line = g_strconcat("dotnet app.dll ", words, NULL);
        g_autoptr(Secrets) secrets = secrets_new();
        g_autofree char *masked = secrets_mask_command(secrets, line);
        g_autofree char *message = g_strconcat("it rejected ", words, " twice", NULL);
        secrets_hide(secrets, &message);
        assert_true(g_str_has_prefix(masked, "dotnet app.dll "));
        assert_null(strstr(masked, secret + 2));
        assert_null(strstr(message, secret + 2));
        g_autofree char *again = secrets_mask_command(secrets, masked);
        assert_string_equal(again, masked);
    }
}

TEST(what_is_harmless_stays)
{
    static const char *const lines[] = {
        "taskset -c 1 /opt/dotnet 'my app/App.dll' peaks 0.5 --size=4000 --input /dev/null",
        "env DOTNET_TieredPGO=0 dotnet exec App.dll --dry-run",
        "Sums.Squares(Text: \"a b\", Count: 4123) [DOTNET_gcServer=1]",
        "Sums.Squares #2",
    };
    g_autoptr(Secrets) secrets = secrets_new();
    secrets_disclose(secrets, "Peaks.Sum");
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autofree char *masked = secrets_mask_command(secrets, lines[i]);
        assert_string_equal(masked, lines[i]);
    }
}

TEST(a_variable_is_masked_in_a_message)
{
    g_setenv("DATABASE", "Server=db;Password=hunter2", true);
    g_autoptr(Secrets) secrets = secrets_new();
    g_autofree char *message = g_strdup("the benchmark threw: Server refused hunter2");
    secrets_hide(secrets, &message);
    assert_string_equal(message, "the benchmark threw: Server refused …");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_spelling_of_a_secret_gets_through),
        cmocka_unit_test(what_is_harmless_stays),
        cmocka_unit_test(a_variable_is_masked_in_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
