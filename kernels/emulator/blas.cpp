// A stand-in for the cuBLAS calls that `bench gpu` compares with, so that tests can check how they are called.
// Matrices are column-major, as in cuBLAS.
#include <cmath>
#include <functional>
#include <vector>

extern "C" int hc_emulator_submit(void* stream, const std::function<void()>* work);

namespace {
struct Handle {
    void* stream;
    int submit(std::function<void()> work) { return hc_emulator_submit(stream, &work); }
};

// P A = L U in place, with pivots counted from 1.
void factor(int n, float* a, int pitch, int* pivots) {
    for (int k = 0; k < n; k++) {
        int best = k;
        for (int i = k; i < n; i++) best = std::fabs(a[i + k * pitch]) > std::fabs(a[best + k * pitch]) ? i : best;
        pivots[k] = best + 1;
        for (int j = 0; j < n; j++) std::swap(a[k + j * pitch], a[best + j * pitch]);
        for (int i = k + 1; i < n; i++) {
            a[i + k * pitch] /= a[k + k * pitch];
            for (int j = k + 1; j < n; j++) a[i + j * pitch] -= a[i + k * pitch] * a[k + j * pitch];
        }
    }
}

void invert_factors(int n, const float* lu, int pitch, const int* pivots, float* out, int out_pitch) {
    for (int j = 0; j < n; j++) {
        float* const x = out + j * out_pitch;
        for (int i = 0; i < n; i++) x[i] = i == j;
        for (int k = 0; k < n; k++) std::swap(x[k], x[pivots[k] - 1]);
        for (int k = 0; k < n; k++) {
            for (int i = k + 1; i < n; i++) x[i] -= lu[i + k * pitch] * x[k];
        }
        for (int k = n - 1; k >= 0; k--) {
            x[k] /= lu[k + k * pitch];
            for (int i = 0; i < k; i++) x[i] -= lu[i + k * pitch] * x[k];
        }
    }
}
}  // namespace

extern "C" {
constexpr int INVALID_VALUE = 7;

int cublasCreate_v2(Handle** handle) { return *handle = new Handle{}, 0; }
int cublasDestroy_v2(Handle* handle) { return delete handle, 0; }
int cublasSetStream_v2(Handle* handle, void* stream) { return handle->stream = stream, 0; }

int cublasSgemmStridedBatched(Handle* handle, int transpose_a, int transpose_b, int m, int n, int depth,
                              const float* alpha, const float* a, int a_pitch, long long a_stride, const float* b,
                              int b_pitch, long long b_stride, const float* beta, float* c, int c_pitch,
                              long long c_stride, int count) {
    if (transpose_a || transpose_b || *alpha != 1 || *beta != 0 || a_pitch < m || b_pitch < depth || c_pitch < m)
        return INVALID_VALUE;
    return handle->submit([=] {
        for (int line = 0; line < count * n; line++) {
            const int group = line / n, j = line % n;
            float* const column = c + group * c_stride + j * c_pitch;
            std::fill_n(column, m, 0.0f);
            for (int k = 0; k < depth; k++) {
                for (int i = 0; i < m; i++)
                    column[i] += a[group * a_stride + i + k * a_pitch] * b[group * b_stride + k + j * b_pitch];
            }
        }
    });
}

int cublasSgetrfBatched(Handle* handle, int n, float* const* a, int pitch, int* pivots, int*, int count) {
    return handle->submit([=] {
        for (int group = 0; group < count; group++) factor(n, a[group], pitch, pivots + group * n);
    });
}

int cublasSgetriBatched(Handle* handle, int n, float* const* lu, int pitch, const int* pivots, float* const* out,
                        int out_pitch, int*, int count) {
    return handle->submit([=] {
        for (int group = 0; group < count; group++)
            invert_factors(n, lu[group], pitch, pivots + group * n, out[group], out_pitch);
    });
}

int cublasSmatinvBatched(Handle* handle, int n, float* const* a, int pitch, float* const* out, int out_pitch, int*,
                         int count) {
    if (n > 32) return INVALID_VALUE;
    return handle->submit([=] {
        for (int group = 0; group < count; group++) {
            std::vector<float> lu(a[group], a[group] + n * pitch);
            std::vector<int> pivots(n);
            factor(n, lu.data(), pitch, pivots.data());
            invert_factors(n, lu.data(), pitch, pivots.data(), out[group], out_pitch);
        }
    });
}
}
