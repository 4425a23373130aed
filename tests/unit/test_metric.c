/* A metric's lines are read as a person would read them, or refused. */
#include "unit.h"

#include "host/error.h"
#include "run/metric.h"
#include "run/sources/load_errors.h"

#include <math.h>
#include <string.h>

#define MS "([0-9.]+) ms"
#define TOOK "took ([0-9.]+)"

static bool is_near(double value, double expected)
{
    return fabs(value / expected - 1) < 1e-9;
}

TEST(two_lines_are_read_whole_and_in_the_unit_of_the_first)
{
    const struct {
        const char *pattern, *lines[2];
        double values[2];
    } cases[] = {
        {MS, {"900.0 ms", "1,100.0 ms"}, {900, 1100}},
        {MS, {"10,9 ms", "20,1 ms"}, {10.9, 20.1}},
        {MS, {"900,0 ms", "1.100 ms"}, {900, 1100}},
        {MS, {"900 ms", "1,100 ms"}, {900, 1100}},
        {MS, {"10,9 ms", "10.9 ms"}, {10.9, 10.9}},
        {MS, {"1'100.5 ms", "1\u202f100,5 ms"}, {1100.5, 1100.5}},
        {MS, {"12,34,567 ms", "9.5E-05 ms"}, {1234567, 9.5e-5}},
        {MS, {"7,12.5 ms", "8,125.5 ms"}, {12.5, 125.5}},
        {MS, {"in .5 ms", "wait...5 ms"}, {0.5, 5}},
        {".*([0-9.,]+) ms", {"a 10,9 ms", "a 120,1 ms"}, {10.9, 120.1}},
        {"([0-9 ]+) ms", {"took 900 ms", "took 1 100 ms"}, {900, 1100}},
        {"\\d+ ([0-9]+) ms", {"run 1 900 ms", "run 2 100 ms"}, {900, 100}},
        {TOOK, {"took 900 msec", "took 1.8 sec"}, {900, 1800}},
        {TOOK, {"took 900 Milliseconds.", "took 1 second."}, {900, 1000}},
        {TOOK, {"took 900  ms", "took 1.8\ts"}, {900, 1800}},
        {TOOK, {"took 900\033[0m ms", "took \033[1;31m1.8 \033[2ms\033(B"}, {900, 1800}},
        {TOOK, {"took 950.00us 12.00ns", "took 1.20ms 950.00us"}, {950, 1200}},
        {TOOK, {"took 950 µs/op", "took 1.234 ms per op"}, {950, 1234}},
        {TOOK, {"took 900 [ms]", "took 2 (s)"}, {900, 2000}},
        {TOOK, {"took 59.5s", "took 1h1m5.5s"}, {59.5, 3665.5}},
        {TOOK, {"took 00:00:59.5000000", "took 1.00:01:05.25"}, {59.5, 86465.25}},
        {TOOK, {"took 950", "took 1.2k"}, {950, 1200}},
        {TOOK, {"took 512 KiB", "took 1 MiB"}, {512, 1024}},
        {TOOK, {"took 5 s=1", "took 6 m=2"}, {5, 6}},
        {TOOK, {"took 1 tick", "took 2 ticks"}, {1, 2}},
        {TOOK, {"took 1.5,2.5", "took 1, 2"}, {1.5, 1}},
        {TOOK " (?:cold|warm)", {"took 5 cold", "took 4 warm"}, {5, 4}},
        {TOOK ",", {"took 1,234", "took 2,5"}, {1, 2}},
        {TOOK " ms", {"9: took 900 ms", "10: took 1.1 s"}, {900, 1100}},
        {TOOK " ms", {"took 900.0 ms", "took 1,100.0 ms"}, {900, 1100}},
        {TOOK " ms", {"took 900 ms", "took 1 100 ms"}, {900, 1100}},
        {"took ([0-9]+)", {"took 1.1 ms", "took 1.9 ms"}, {1.1, 1.9}},
        {"([0-9.]+)s$", {"real 0m59.000s", "real 1m1.500s"}, {59, 61.5}},
        {"[=:] ?([0-9.]+)", {"time_ms=900", "time (s): 1.8"}, {900, 1800}},
        {"t=(\\S*)", {"\xff\xfe t=1.5e3", "it took t=2.5."}, {1500, 2.5}},
        {"^(?:[^,]*,){2}([0-9.]+)", {"a,7,125.5", "a,8,12"}, {125.5, 12}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Metric) metric = metric_new(cases[i].pattern, BETTER_UNSTATED, NULL);
        for (int line = 0; line < 2; line++) {
            g_autoptr(GError) error = NULL;
            double cost = NAN;
            if (metric_read(metric, cases[i].lines[line], &cost, &error) != LINE_VALUE ||
                !is_near(cost, cases[i].values[line]))
                fail_msg("%s gave %g: %s", cases[i].lines[line], cost, error ? error->message : "");
        }
    }
}

TEST(a_line_that_is_not_read_is_named_with_the_cause)
{
    const struct {
        const char *pattern, *first, *line;
        LineKind kind;
        const char *cause;
    } cases[] = {
        {MS, "1,100 ms", "0,950 ms", LINE_REFUSED, "decimal comma"},
        {MS, "900 ms", "1.100 ms", LINE_REFUSED, "thousands"},
        {MS, "900.0 ms", "1 100.0 ms", LINE_REFUSED, "digits beside"},
        {MS, "7,125.5 ms", "8,12.5 ms", LINE_REFUSED, "between two"},
        {"([0-9]+)$", "42", "3,42", LINE_REFUSED, "between two"},
        {TOOK, "took 59.5", "took 1:05.3", LINE_REFUSED, "digits beside"},
        {TOOK, "took 900 ms", "took 2", LINE_REFUSED, "does not convert"},
        {TOOK, "took 900 KB", "took 1.1 MB", LINE_REFUSED, "does not convert"},
        {TOOK, "took 900 мс", "took 1.8 с", LINE_REFUSED, "another unit"},
        {TOOK, "took 1", "took 0.0", LINE_EMPTY, "above 0"},
        {TOOK, "took 1", "took 1.2.3", LINE_EMPTY, "above 0"},
        {TOOK, "took 1", "took 1e-320", LINE_EMPTY, "above 0"},
        {MS, "1 ms", "-1 ms", LINE_EMPTY, "above 0"},
        {"t=(\\S*)|none", "t=1", "t=nan", LINE_EMPTY, "above 0"},
        {"t=(\\S*)|none", "t=1", "none 5", LINE_EMPTY, "above 0"},
        {TOOK " ms", "took 1 ms", "all took 3 s", LINE_OTHER},
        {TOOK " ms", "took 1 ms", "took 3 tries", LINE_OTHER},
        {TOOK " ms warm", "took 1 ms warm", "took 3 s cold", LINE_OTHER},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Metric) metric = metric_new(cases[i].pattern, BETTER_UNSTATED, NULL);
        g_autoptr(GError) error = NULL;
        double cost;
        assert_int_equal(metric_read(metric, cases[i].first, &cost, NULL), LINE_VALUE);
        if (metric_read(metric, cases[i].line, &cost, &error) != cases[i].kind ||
            (error &&
             !(strstr(error->message, cases[i].line) && strstr(error->message, cases[i].cause))))
            fail_msg("%s: %s", cases[i].line, error ? error->message : "no error");
    }
}

TEST(a_rate_needs_a_direction_and_a_time_does_not)
{
    const char *rates[] = {"Requests/sec:   8",
                           "8 ops/s",
                           "8 MB/s",
                           "8 per second",
                           "items_per_s=8",
                           "OpsPerSec: 8",
                           "throughput: 8",
                           "8 fps",
                           "8 GFLOPS",
                           "qps=8",
                           "score 8",
                           "8k req / min",
                           "8 Mbps",
                           "Speed (MB/s) 8",
                           "8 requests each second",
                           "8 small files a minute",
                           "calls every second: 8"};
    const char *costs[] = {"batch_us=8",     "8 ns/op",        "throughput test took 8 ms",
                           "operations: 8",  "generate: 8",    "ns/op: 8",
                           "8 bytes per op", "/srv/data/x: 8", "8 misses and reads per second: 3"};
    for (size_t i = 0; i < G_N_ELEMENTS(rates) + G_N_ELEMENTS(costs); i++) {
        bool rate = i < G_N_ELEMENTS(rates);
        const char *line = rate ? rates[i] : costs[i - G_N_ELEMENTS(rates)];
        for (Better better = BETTER_UNSTATED; better <= BETTER_LOWER; better++) {
            g_autoptr(Metric) metric = metric_new("([0-9]+)", better, NULL);
            g_autoptr(GError) error = NULL;
            double cost = NAN;
            metric_read(metric, line, &cost, &error);
            if (rate && better == BETTER_UNSTATED
                    ? !g_error_matches(error, JITSCOPE_ERROR, JITSCOPE_ERROR_USAGE)
                    : cost != (better == BETTER_HIGHER ? 0.125 : 8))
                fail_msg("%s gave %g", line, cost);
        }
    }
}

TEST(a_resumed_measurement_keeps_its_unit)
{
    g_autoptr(Metric) first = metric_new(TOOK, BETTER_UNSTATED, NULL);
    g_autoptr(Metric) resumed = metric_new(TOOK, BETTER_UNSTATED, NULL);
    double cost = NAN;
    metric_read(first, "took 900 ms", &cost, NULL);
    metric_set_scale(resumed, metric_scale(first));
    metric_read(resumed, "took 1.5 s", &cost, NULL);
    assert_true(is_near(cost, 1500));
}

#define PICK(random, array) (array)[g_rand_int_range(random, 0, G_N_ELEMENTS(array))]

typedef struct {
    const char *thousands, *decimal;
} Culture;

/* Prints `*value`, and rounds it to what was printed. */
static char *number_print(double *value, Culture culture, int decimals)
{
    g_autofree char *plain = g_strdup_printf("%.*f", decimals, *value);
    *value = g_ascii_strtod(plain, NULL);
    GString *text = g_string_new(NULL);
    size_t whole = strcspn(plain, ".");
    for (size_t i = 0; i < whole; i++)
        g_string_append_printf(text, "%s%c", i && (whole - i) % 3 == 0 ? culture.thousands : "",
                               plain[i]);
    if (decimals)
        g_string_append_printf(text, "%s%s", culture.decimal, plain + whole + 1);
    return g_string_free(text, false);
}

TEST(however_times_are_printed_their_ratios_are_right_or_refused)
{
    const Culture cultures[] = {{"", "."},       {",", "."},      {".", ","}, {"", ","},
                                {"\u00a0", ","}, {"\u2019", "."}, {" ", ","}};
    const char *patterns[] = {TOOK,          "took ([0-9]+)",      "([0-9.]+)\\s*[a-zµ]+$",
                              "took (.*)",   "took ([0-9.,]+)",    ".*([0-9]+)\\s*[a-zµ]+$",
                              "took (\\S+)", "took ([0-9.]+) ?\\w"};
    const char *gaps[] = {"", " ", "  ", "\033[0m ", " \033[32m"};
    const char *units[][3] = {
        {"µs", "ms", "s"}, {"usec", "msec", "sec"}, {"microseconds", "milliseconds", "seconds"}};
    int read = 0, lines = 0;
    for (guint32 seed = 0; seed < 1500; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        const char *pattern = PICK(random, patterns), *gap = PICK(random, gaps);
        g_autoptr(Metric) metric = metric_new(pattern, BETTER_UNSTATED, NULL);
        Culture culture = PICK(random, cultures);
        const char **names = PICK(random, units);
        int decimals = g_rand_int_range(random, 0, 5), most_unit = 2 * g_rand_boolean(random);
        double centre = pow(10, g_rand_double_range(random, 1, 6.5)), factor = NAN;
        for (int i = 0; i < 6; i++, lines++) {
            double micros = centre * g_rand_double_range(random, 0.3, 3), cost;
            int unit = MIN((int)log10(micros) / 3, most_unit);
            double shown = micros / pow(1000, unit);
            g_autofree char *number = number_print(&shown, culture, decimals);
            g_autofree char *line = g_strconcat("it took ", number, gap, names[unit], NULL);
            LineKind kind = metric_read(metric, line, &cost, NULL);
            if (kind == LINE_REFUSED)
                break;
            if (kind != LINE_VALUE)
                continue;
            read++;
            double ratio = cost / (shown * pow(1000, unit));
            if (!isnan(factor) && !is_near(ratio, factor))
                fail_msg("seed %u: '%s' misread '%s' as %g", seed, pattern, line, cost);
            factor = ratio;
        }
    }
    assert_true(read > 0.9 * lines);
}

TEST(any_line_is_read_as_a_positive_cost_or_not_at_all)
{
    const char *pieces[] = {"1",   "0",  "25", "100", ".",  ",",      ":",    " ",
                            " ",   "-",  "e",  "m",   "ms", "s",      "k",    "/",
                            "per", "t=", "_",  "(",   "µ",  "\u00a0", "\xff", "\033[0m"};
    const char *patterns[] = {MS, "t=(.*)", "([0-9]+)", ".*([0-9.,]+),", ",([0-9 :]+)", "(\\S)$"};
    for (guint32 seed = 0; seed < 1000; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Metric) metric = metric_new(PICK(random, patterns), BETTER_LOWER, NULL);
        for (int i = 0; i < 30; i++) {
            g_autoptr(GString) text = g_string_new(NULL);
            for (int length = g_rand_int_range(random, 0, 10); length > 0; length--)
                g_string_append(text, PICK(random, pieces));
            g_autoptr(GError) error = NULL;
            double cost = NAN;
            LineKind kind = metric_read(metric, text->str, &cost, &error);
            assert_int_equal(kind == LINE_VALUE, cost > 0 && isfinite(cost));
            assert_int_equal(error != NULL, kind == LINE_EMPTY || kind == LINE_REFUSED);
        }
    }
}

TEST(failed_requests_are_found_in_the_reports_of_load_generators)
{
    const struct {
        const char *sound, *failed;
    } reports[] = {
        {"Requests/sec: 500.00", "  Non-2xx or 3xx responses: 29"},
        {"Failed requests:        9", "Non-2xx responses:      50"},
        {"   (Connect: 0, Receive: 0, Length: 9, Exceptions: 0)",
         "   (Connect: 0, Receive: 3, Length: 9, Exceptions: 0)"},
        {"  0.004 [500]\t|\n  [200]\t500 responses", "  [503]\t1 responses"},
        {"  [302] 7 responses", "\033[31m  [404] 7 responses\033[0m"},
        {"Error distribution:\n  [8] aborted due to deadline\n\n  [1] done",
         "Error distribution:\n  [8] aborted due to deadline\n  [2] connection error"},
        {"  \"errorDistribution\": {},\n  \"p50\": 1",
         "  \"errorDistribution\": {\n    \"timeout\": 1"},
        {"    \"200\": 500,", "    \"500\": 200"},
        {"{\"status_codes\":{\"200\":500}}", "{\"status_codes\":{\"200\":5,\"500\":1}}"},
        {"    1xx - 0, 2xx - 9, 3xx - 1, 4xx - 0, 5xx - 0",
         "    1xx - 0, 2xx - 9, 3xx - 0, 4xx - 0, 5xx - 10"},
        {"    others - 0", "    others - 4"},
        {"\"req4xx\":0,\"req5xx\":0,\"others\":0", "\"req4xx\":0,\"req5xx\":2,\"others\":0"},
        {"  http_req_failed....: 0.00%  0 out of 38",
         "  http_req_failed....: 0.00%  1 out of 38000"},
        {"  http_req_failed....: 0.00% ✓ 0   ✗ 948", "  http_req_failed....: 2.50% ✓ 5   ✗ 195"},
        {"  checks....: 100.00% ✓ 9   ✗ 0", "  checks....: 90.00% ✓ 9   ✗ 1"},
        {"Status Codes  [code:count]   200:500  ", "Status Codes  [code:count]   0:5  200:665"},
        {"requests: 9 total, 9 started, 9 done, 9 succeeded, 0 failed, 0 errored",
         "requests: 9 total, 9 started, 9 done, 0 succeeded, 9 failed, 0 errored"},
        {"10 2xx responses, 0 non 2xx responses", "0 2xx responses, 10 non 2xx responses"},
        {"Failed transactions:\t 0\xff", "Failed transactions:\t 12\xff"},
    };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(reports); i++) {
        const char *text = i % 2 ? reports[i / 2].failed : reports[i / 2].sound;
        g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
        LoadReport report = {0};
        size_t found = 0;
        for (char **line = lines; *line; line++)
            found += load_report_has_errors(&report, *line);
        if (found != i % 2)
            fail_msg("%zu lines with errors in: %s", found, text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_lines_are_read_whole_and_in_the_unit_of_the_first),
        cmocka_unit_test(a_line_that_is_not_read_is_named_with_the_cause),
        cmocka_unit_test(a_rate_needs_a_direction_and_a_time_does_not),
        cmocka_unit_test(a_resumed_measurement_keeps_its_unit),
        cmocka_unit_test(however_times_are_printed_their_ratios_are_right_or_refused),
        cmocka_unit_test(any_line_is_read_as_a_positive_cost_or_not_at_all),
        cmocka_unit_test(failed_requests_are_found_in_the_reports_of_load_generators),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
