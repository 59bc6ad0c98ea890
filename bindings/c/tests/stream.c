#include "support.h"

// The linker sends the static library's allocations through here. The pool's threads are not counted.
#ifdef WRAPPED
static __thread size_t allocations;
#define COUNTED(result, name, parameters, arguments) \
    result __real_##name parameters;                 \
    result __wrap_##name parameters {                \
        allocations++;                               \
        return __real_##name arguments;              \
    }
COUNTED(void *, malloc, (size_t size), (size))
COUNTED(void *, calloc, (size_t count, size_t size), (count, size))
COUNTED(void *, realloc, (void *start, size_t size), (start, size))
COUNTED(int, posix_memalign, (void **start, size_t alignment, size_t size), (start, alignment, size))

static void allocates_nothing(const hc_cadre *model, double values[ROWS][COLUMNS], size_t edges) {
    hc_stream *stream;
    float driver, weights[MOST_EDGES];
    size_t before = allocations;
    OK(hc_stream_new(model, &stream));
    EXPECT(allocations > before);
    before = allocations;
    hc_input backwards = *IN(f64, values[ROWS - 1], hc_stream_rows(stream), COLUMNS);
    backwards.row_stride = -COLUMNS, backwards.column_stride = 1;
    OK(hc_stream_update(stream, &backwards, NULL, NULL));
    OK(hc_stream_update(stream, IN(f64, values[0], ROWS, COLUMNS), NULL, NULL));
    OK(hc_stream_push(stream, IN(f64, values[0], 1, COLUMNS), OUT(f32, &driver, 1, 1), OUT(f32, weights, 1, edges)));
    EXPECT(allocations == before);
    hc_stream_free(stream);
}
#endif

void test_stream(void) {
    size_t size, edges;
    char *bytes = read_file("cadre/model.safetensors", &size);
    hc_cadre *model;
    OK(hc_cadre_load(bytes, size, &model));
    free(bytes);
    OK(hc_graph_edges(hc_cadre_graph(model), NULL, 0, &edges));
    hc_series *series = series_of(NULL, WORLD), *drivers;
    double values[ROWS][COLUMNS], applied[ROWS], last[MOST_EDGES];
    OK(hc_series_values(series, OUT(f64, values[0], ROWS, COLUMNS)));
    OK(hc_cadre_apply(model, NULL, WORLD, pool, &drivers, NULL));
    OK(hc_series_values(drivers, OUT(f64, applied, ROWS, 1)));
    OK(hc_cadre_weights_at(model, NULL, WORLD, ROWS - 1, pool, OUT(f64, last, 1, edges)));
    FAILS(hc_cadre_weights_at(model, NULL, WORLD, ROWS, pool, OUT(f64, last, 1, edges)), INPUT, "rows 0 to 199");
    hc_series_free(drivers);
    hc_series_free(series);
#ifdef WRAPPED
    allocates_nothing(model, values, edges);
#endif

    hc_stream *stream;
    OK(hc_stream_new(model, &stream));
    hc_cadre_free(model);
    double driver, pushed, weights[MOST_EDGES];
    OK(hc_stream_update(stream, IN(f64, values[0], ROWS, COLUMNS), OUT(f64, &driver, 1, 1),
                        OUT(f64, weights, 1, edges)));
    NEAR(driver, applied[ROWS - 1], 1e-4);
    for (size_t i = 0; i < edges; i++) NEAR(weights[i], last[i], 1e-4 * fabs(last[i]));

    // No refusal may change what the stream holds.
    OK(hc_stream_update(stream, IN(f64, values[0], ROWS - 1, COLUMNS), NULL, NULL));
    FAILS(hc_stream_push(stream, IN(f64, values[0], 1, COLUMNS), OUT(f64, weights, 1, 2), NULL), SIZE, "1 by 1");
    FAILS(hc_stream_push(stream, IN(f64, values[0], 2, COLUMNS), NULL, NULL), SIZE, "one row");
    FAILS(hc_stream_update(stream, IN(f64, values[0], COLUMNS, 2), NULL, NULL), SIZE, "5 columns");
    FAILS(hc_stream_push(stream, NULL, NULL, NULL), NULL, "row");
    values[0][2] = INFINITY;
    FAILS(hc_stream_push(stream, IN(f64, values[0], 1, COLUMNS), NULL, NULL), INPUT, "x2");
    OK(hc_stream_push(stream, IN(f64, values[ROWS - 1], 1, COLUMNS), OUT(f64, &pushed, 1, 1), NULL));
    EXPECT(pushed == driver);

    values[0][2] = NAN;
    OK(hc_stream_push(stream, IN(f64, values[0], 1, COLUMNS), OUT(f64, &pushed, 1, 1), NULL));
    EXPECT(isfinite(pushed) && pushed != driver);
    hc_stream_free(stream);
}
