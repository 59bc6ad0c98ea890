#include "support.h"

static void expect_one_to_six(hc_input values) {
    hc_series *series = series_of(NULL, &(hc_data){.values = values});
    double copy[6];
    OK(hc_series_values(series, OUT(f64, copy, 3, 2)));
    for (int i = 0; i < 6; i++) EXPECT(copy[i] == i + 1);
    hc_series_free(series);
}

static void takes_any_layout(void) {
    double rows[] = {1, 2, 3, 4, 5, 6}, columns[] = {1, 3, 5, 2, 4, 6}, backwards[] = {6, 5, 4, 3, 2, 1};
    float padded[] = {1, 0, 2, 0, 0, 3, 0, 4, 0, 0, 5, 0, 6};
    expect_one_to_six(*IN(f64, rows, 3, 2));
    expect_one_to_six((hc_input){.f64 = columns, .rows = 3, .columns = 2, .row_stride = 1, .column_stride = 3});
    expect_one_to_six((hc_input){.f64 = backwards + 5, .rows = 3, .columns = 2, .row_stride = -2, .column_stride = -1});
    expect_one_to_six((hc_input){.f32 = padded, .rows = 3, .columns = 2, .row_stride = 5, .column_stride = 2});

    hc_series *series = series_of(NULL, &(hc_data){.values = *IN(f64, rows, 3, 2)});
    float out[8] = {0}, expected[] = {5, 3, 1, 0, 6, 4, 2, 0};
    OK(hc_series_values(series,
                        &(hc_output){.f32 = out + 2, .rows = 3, .columns = 2, .row_stride = -1, .column_stride = 4}));
    EXPECT(!memcmp(out, expected, sizeof out));
    FAILS(hc_series_values(series, OUT(f32, out, 2, 2)), SIZE, "must be 3 by 2");
    FAILS(hc_series_values(series, OUT(f32, NULL, 3, 2)), NULL, "values");
    FAILS(hc_series_values(series, NULL), NULL, "values");
    FAILS(hc_series_values(NULL, OUT(f32, out, 3, 2)), NULL, "series");
    EXPECT(hc_series_rows(series) == 3 && hc_series_columns(series) == 2);
    EXPECT(!strcmp(hc_series_name(series, 1), "x1") && !hc_series_name(series, 2));
    hc_series_free(series);
}

static void keeps_names_and_times(void) {
    double values[] = {1.5, 2, NAN, 4.5, 5, 0.5, 7, 3}, copy[8];
    const char *names[] = {"Niño, \"3.4\"", "b"}, *times[] = {"2001-02-27", "2001-02-28", "2001-03-01", "2001-03-09"};
    hc_series *series = series_of(NULL, &(hc_data){.values = *IN(f64, values, 4, 2), .names = names, .times = times});
    EXPECT(!strcmp(hc_series_name(series, 0), names[0]));
    EXPECT(find_note(hc_series_notes(series), HC_WARNING, "time-breaks"));
    OK(hc_series_values(series, OUT(f64, copy, 4, 2)));
    EXPECT(copy[1] == 2 && isnan(copy[2]) && copy[6] == 7);

    char text[11] = "unchanged";
    size_t count;
    FAILS(hc_series_time(series, 2, text, 10, &count), SIZE, "11 are needed");
    EXPECT(count == 11 && !strcmp(text, "unchanged"));
    OK(hc_series_time(series, 2, text, 11, NULL));
    EXPECT(!strcmp(text, "2001-03-01"));
    FAILS(hc_series_time(series, 4, text, 11, NULL), SIZE, "no row 4");
    FAILS(hc_series_time(series, 0, NULL, 11, NULL), NULL, "buffer");
    hc_series_free(series);
}

static void prepares_numbers_as_it_does_files(void) {
    double values[] = {1, 3, 5, 9}, means[2];
    hc_settings *settings = SETTINGS("cadre", "average", "2");
    hc_series *series = series_of(settings, &(hc_data){.values = *IN(f64, values, 4, 1)});
    OK(hc_series_values(series, OUT(f64, means, 2, 1)));
    EXPECT(means[0] == 2 && means[1] == 7 && find_note(hc_series_notes(series), HC_PREPARATION, ""));
    hc_series_free(series);
    hc_settings_free(settings);
}

static hc_status refusal(hc_data data) {
    hc_series *series = (hc_series *)&data;
    hc_status status = hc_series_prepare(NULL, &data, pool, &series);
    EXPECT(!series);
    return status;
}

#define VALUES(...) refusal((hc_data){.values = {__VA_ARGS__}})

static void refuses_bad_data(void) {
    double x[] = {1, 2, 3, INFINITY};
    FAILS(VALUES(.f64 = x, .rows = 2, .columns = 2), INPUT, "infinite");
    FAILS(VALUES(.rows = 2, .columns = 2), NULL, "values");
    FAILS(VALUES(.f64 = x, .rows = 0, .columns = 2), SIZE, "empty");
    FAILS(VALUES(.f64 = x, .f32 = (float *)x, .rows = 1, .columns = 1), INPUT, "both");
    FAILS(VALUES(.f64 = (double *)((uintptr_t)x + 1), .rows = 1, .columns = 1), INPUT, "aligned");
    FAILS(VALUES(.f64 = x, .rows = 2, .columns = 2, .row_stride = 2), SIZE, "stride");
    FAILS(VALUES(.f64 = x, .rows = SIZE_MAX / 2 + 1, .columns = 2), SIZE, "beyond any memory");
    FAILS(VALUES(.f64 = x, .rows = 3, .columns = 1, .row_stride = PTRDIFF_MAX), SIZE, "beyond any memory");
    FAILS(VALUES(.f64 = x, .rows = 2, .columns = 1, .row_stride = PTRDIFF_MIN), SIZE, "beyond any memory");
    FAILS(VALUES(.f64 = x, .rows = 1000000, .columns = 1000000), INPUT, "limit");

    hc_input row = *IN(f64, x, 1, 2);
    const char *now[] = {"2001"};
    FAILS(refusal((hc_data){.values = row, .names = (const char *[]){"a", NULL}}), NULL, "names");
    FAILS(refusal((hc_data){.values = row, .names = (const char *[]){"a", "\xff"}}), INPUT, "UTF-8");
    FAILS(refusal((hc_data){.values = row, .names = (const char *[]){"a", "a"}}), INPUT, "two columns");
    FAILS(refusal((hc_data){.values = row, .seams = (size_t[]){1}, .seam_count = 1}), INPUT, "seam");
    FAILS(refusal((hc_data){.values = row, .seam_count = 1}), NULL, "seams");
    FAILS(refusal((hc_data){.values = row, .seams = (size_t[]){0}, .seam_count = SIZE_MAX}), SIZE, "seams");
    FAILS(refusal((hc_data){.values = row, .times = now, .seams = (size_t[]){0}, .seam_count = 1}), INPUT, "only one");
    FAILS(refusal((hc_data){.values = row, .paths = now, .path_count = 1}), INPUT, "paths");
    FAILS(refusal((hc_data){.path_count = 1}), NULL, "paths");
    FAILS(refusal(*FILE_AT("absent.csv")), INPUT, "absent.csv");
    FAILS(hc_series_prepare(NULL, NULL, pool, &(hc_series *){NULL}), NULL, "data");
    FAILS(hc_series_prepare(NULL, &(hc_data){.values = row}, pool, NULL), NULL, "out");
    EXPECT(hc_series_rows(NULL) == 0 && !hc_series_name(NULL, 0) && !hc_notes_get(hc_series_notes(NULL), 0));
    hc_series_free(NULL);
}

void test_series(void) {
    takes_any_layout();
    keeps_names_and_times();
    prepares_numbers_as_it_does_files();
    refuses_bad_data();
}
