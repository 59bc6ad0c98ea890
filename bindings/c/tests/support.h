// What the C tests share. They run in a folder that `check` has filled with results of the command line.

#include <hindcause.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(holds) expect(holds, #holds, __FILE__, __LINE__)
#define OK(call) EXPECT((call) == HC_OK)
// The message must have the words.
#define FAILS(call, status, words) EXPECT((call) == HC_ERROR_##status && strstr(hc_last_error(), words))
#define NEAR(value, expected, tolerance) EXPECT(fabs((value) - (expected)) <= (tolerance))

#define IN(type, start, height, width) (&(hc_input){.type = start, .rows = height, .columns = width})
#define OUT(type, start, height, width) (&(hc_output){.type = start, .rows = height, .columns = width})
#define FILE_AT(path) (&(hc_data){.paths = (const char *[]){path}, .path_count = 1})
#define WORLD FILE_AT("world/data.csv")
// A command, and then names and values in turn.
#define SETTINGS(...) settings_of((const char *[]){__VA_ARGS__, NULL})

// The shape of world/data.csv.
enum { ROWS = 200, COLUMNS = 5, MOST_EDGES = 64 };

extern hc_pool *pool;
// There the long fits are left out, and no fit has the last bits of the command line, for want of AVX-512.
extern bool in_valgrind;

void expect(bool holds, const char *claim, const char *file, int line);
hc_settings *settings_of(const char **words);
hc_series *series_of(const hc_settings *settings, const hc_data *data);
// With a zero byte after it.
char *read_file(const char *path, size_t *size);
bool file_holds(const char *path, const void *bytes, size_t size);
// Of a CSV file's text, with the rows counted from below the heading. It lasts until the next call.
const char *cell(const char *text, size_t row, size_t column);
const hc_note *find_note(const hc_notes *notes, hc_note_kind kind, const char *code);
// Names, lags and directions, and weights to the last bit.
void expect_edges(const hc_graph *graph, const char *path);

void test_series(void);
void test_settings(void);
void test_cadre(void);
void test_stream(void);
void test_slcd(void);
void test_forecast(void);
void test_batch(void);
void test_threads(void);
