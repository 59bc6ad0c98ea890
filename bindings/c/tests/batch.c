#include "support.h"

#define EXPECT_FOUR(values, ...) \
    for (int i = 0; i < 4; i++) NEAR((values)[i], ((double[]){__VA_ARGS__})[i], 1e-6)

static void inverts(void) {
    double matrices[] = {1, 2, 3, 4, /* singular */ 1, 2, 2, 4}, inverses[8], values[2];
    FAILS(hc_batch_inverse(IN(f64, matrices, 2, 2), 2, pool, OUT(f64, inverses, 2, 2)), SINGULAR, "first number 1");
    EXPECT_FOUR(inverses, -2, 1, 1.5, -0.5);
    EXPECT(isnan(inverses[4]));

    // From the last matrix to the first, and in single precision and column-major order.
    float single[8];
    hc_input reversed = {.f64 = matrices + 4, .rows = 2, .columns = 2, .matrix_stride = -4};
    hc_output by_column = {.f32 = single, .rows = 2, .columns = 2, .row_stride = 1, .column_stride = 2};
    FAILS(hc_batch_log_det(&reversed, 2, pool, values, &by_column), SINGULAR, "first number 0");
    EXPECT(isnan(values[0]) && isnan(single[0]));
    NEAR(values[1], log(2), 1e-12);
    EXPECT_FOUR(single + 4, -2, 1, 1.5, -0.5);

    float upstream[] = {1, 0, 0, 0};
    OK(hc_batch_inverse_gradient(IN(f64, inverses, 2, 2), IN(f32, upstream, 2, 2), 1, NULL, OUT(f32, single, 2, 2)));
    EXPECT_FOUR(single, -4, 3, 2, -1.5);
    OK(hc_batch_inverse(IN(f64, inverses, 2, 2), 1, NULL, OUT(f64, inverses, 2, 2)));
    EXPECT_FOUR(inverses, 1, 2, 3, 4);
}

static void finds_graphs_and_cycles(void) {
    float jacobian[] = {1, 0, 2, 1}, cycle[] = {0, 0.5, 1, 0}, upstream[] = {0, 0, 1, 0}, out[4];
    double value;
    OK(hc_batch_causal_graph(IN(f32, jacobian, 2, 2), 1, pool, OUT(f32, out, 2, 2)));
    EXPECT_FOUR(out, 0, 0, 2, 0);
    OK(hc_batch_acyclicity(IN(f32, out, 2, 2), 1, pool, &value, NULL));
    EXPECT(value == 0);
    // That entry of the graph of [a b; c d] is c d / (a d - b c).
    OK(hc_batch_causal_graph_gradient(IN(f32, jacobian, 2, 2), IN(f32, upstream, 2, 2), 1, pool, OUT(f32, out, 2, 2)));
    EXPECT_FOUR(out, -2, 4, 1, 0);

    // For a cycle of the weights a and b, the measures are (a b)^2 / 2 and -ln(1 - (a b / s)^2).
    OK(hc_batch_acyclicity(IN(f32, cycle, 2, 2), 1, pool, &value, OUT(f32, out, 2, 2)));
    NEAR(value, 0.125, 1e-6);
    EXPECT_FOUR(out, 0, 0.5, 0.25, 0);
    OK(hc_batch_acyclicity_log_det(IN(f32, cycle, 2, 2), 1, 1, pool, &value, NULL));
    NEAR(value, -log(0.75), 1e-6);
    FAILS(hc_batch_acyclicity_log_det(IN(f32, cycle, 2, 2), 1, 0.25, pool, &value, NULL), OUT_OF_DOMAIN, "domain");
    EXPECT(isnan(value));
}

static void shares_a_large_batch_among_threads(void) {
    enum { N = 32, COUNT = 80 };
    static double matrices[COUNT][N][N], values[COUNT];
    for (int i = 0; i < COUNT * N; i++) matrices[i / N][i % N][i % N] = 1 + i / N;
    OK(hc_batch_log_det(IN(f64, matrices[0][0], N, N), COUNT, pool, values, NULL));
    for (int i = 0; i < COUNT; i++) NEAR(values[i], N * log(1 + i), 1e-9);
}

static void refuses_bad_batches(void) {
    double x[] = {1, 0, 0, NAN}, out[4], value = 7;
    FAILS(hc_batch_inverse(IN(f64, x, 2, 2), 1, pool, OUT(f64, out, 2, 2)), SINGULAR, "singular");
    FAILS(hc_batch_inverse(IN(f64, x, 1, 4), 1, pool, OUT(f64, out, 1, 4)), SIZE, "square");
    FAILS(hc_batch_inverse(IN(f64, x, 2, 2), 1, pool, OUT(f64, out, 1, 1)), SIZE, "2 by 2");
    FAILS(hc_batch_inverse(IN(f64, x, 2, 2), SIZE_MAX / 4 + 1, pool, OUT(f64, out, 2, 2)), SIZE, "beyond any memory");
    FAILS(hc_batch_inverse_gradient(IN(f64, x, 2, 2), IN(f64, x, 1, 4), 1, pool, OUT(f64, out, 2, 2)), SIZE,
          "upstream");
    FAILS(hc_batch_inverse(IN(f64, x, 2, 2), 1, pool, NULL), NULL, "inverses");
    FAILS(hc_batch_log_det(IN(f64, x, 2, 2), 1, pool, NULL, NULL), NULL, "values");
    FAILS(hc_batch_acyclicity_log_det(IN(f64, x, 2, 2), 1, -1, pool, &value, NULL), INPUT, "positive");
    EXPECT(value == 7);
    OK(hc_batch_log_det(IN(f64, x, 2, 2), 0, pool, NULL, NULL));
}

void test_batch(void) {
    inverts();
    finds_graphs_and_cycles();
    shares_a_large_batch_among_threads();
    refuses_bad_batches();
}
