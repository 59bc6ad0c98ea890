// A stand-in for libcuda that runs the kernels on the CPU, for tests. It has only the calls that the back end makes,
// and enforces the documented limits on launches and on what may happen during a capture.
#define HC_EMULATE
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "../hindcause.cu"

namespace {
enum Result {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    NOT_FOUND = 500,
    ILLEGAL_STATE = 401,
    CAPTURE_UNSUPPORTED = 900
};
constexpr size_t MEMORY_BYTES = 512 << 20;
// Without asking, and at most on the smallest device that the kernels are built for.
constexpr int DEFAULT_SHARED_BYTES = 48 << 10, MAX_SHARED_BYTES = 99 << 10;

using Graph = std::vector<std::function<void()>>;

struct Function {
    int shared_bytes = DEFAULT_SHARED_BYTES;
};

struct Stream {
    std::unique_ptr<Graph> capture;
};

Function step;
std::recursive_mutex device;
std::map<char*, emulator::Guarded*> allocations;
size_t allocated;
thread_local void* current_context;
thread_local emulator::Order order = emulator::SHUFFLED;
thread_local unsigned long launches, copies;

bool is_allocated(void* pointer, size_t bytes) {
    const std::lock_guard lock(device);
    auto after = allocations.upper_bound(static_cast<char*>(pointer));
    return after-- != allocations.begin() && static_cast<char*>(pointer) + bytes <= after->first + after->second->bytes;
}

// Work is done at once, unless its stream is being captured.
Result submit(Stream* stream, std::function<void()> work) {
    if (!current_context) return INVALID_CONTEXT;
    const std::lock_guard lock(device);
    if (stream->capture)
        stream->capture->push_back(std::move(work));
    else
        work();
    return SUCCESS;
}

Result copy(void* to, const void* from, size_t bytes, void* on_device, Stream* stream) {
    if (stream->capture) return CAPTURE_UNSUPPORTED;
    copies++;
    return is_allocated(on_device, bytes) ? submit(stream, [=] { std::memcpy(to, from, bytes); }) : INVALID_VALUE;
}
}  // namespace

extern "C" {
// For tests: the order of blocks, warps and lanes, and what this thread has asked of the device.
void hc_emulator_order(int chosen) { order = emulator::Order(chosen); }
void hc_emulator_counts(unsigned long* counts) { counts[0] = launches, counts[1] = copies; }

Result cuInit(unsigned) { return SUCCESS; }
Result cuDriverGetVersion(int* version) { return *version = 13000, SUCCESS; }
Result cuGetErrorString(int, const char** text) { return *text = "an error of the emulated driver", SUCCESS; }
Result cuDeviceGet(int* handle, int ordinal) { return *handle = 0, ordinal == 0 ? SUCCESS : INVALID_VALUE; }
Result cuDeviceGetName(char* name, int length, int) { return std::snprintf(name, length, "CPU emulation"), SUCCESS; }
// Compute capability 8.0, and of the optional features only the stream-ordered allocator, which every real one has.
Result cuDeviceGetAttribute(int* value, int attribute, int) {
    constexpr int COMPUTE_CAPABILITY_MAJOR = 75, MEMORY_POOLS_SUPPORTED = 115;
    return *value = attribute == COMPUTE_CAPABILITY_MAJOR ? 8 : attribute == MEMORY_POOLS_SUPPORTED, SUCCESS;
}
Result cuDevicePrimaryCtxRetain(void** context, int) { return *context = &device, SUCCESS; }
Result cuDevicePrimaryCtxRelease_v2(int) { return SUCCESS; }
Result cuCtxGetCurrent(void** context) { return *context = current_context, SUCCESS; }
Result cuCtxSetCurrent(void* context) { return current_context = context, SUCCESS; }

Result cuModuleLoadData(void** module, const u32* image) {
    constexpr u32 FATBIN_MAGIC = 0xBA55ED50;
    return *module = &step, *image == FATBIN_MAGIC ? SUCCESS : INVALID_IMAGE;
}
Result cuModuleGetFunction(Function** function, void*, const char* name) {
    return name == std::string("hc_step") ? (*function = &step, SUCCESS) : NOT_FOUND;
}
Result cuFuncSetAttribute(Function* function, int attribute, int value) {
    constexpr int MAX_DYNAMIC_SHARED_SIZE_BYTES = 8;
    if (attribute != MAX_DYNAMIC_SHARED_SIZE_BYTES || value > MAX_SHARED_BYTES) return INVALID_VALUE;
    return function->shared_bytes = value, SUCCESS;
}

Result cuMemAllocAsync(char** pointer, size_t bytes, Stream* stream) {
    if (stream->capture) return CAPTURE_UNSUPPORTED;
    const std::lock_guard lock(device);
    if (bytes == 0) return INVALID_VALUE;
    if (allocated + bytes > MEMORY_BYTES) return OUT_OF_MEMORY;
    auto* const memory = new emulator::Guarded(bytes, 16);
    return allocated += bytes, allocations[*pointer = memory->start] = memory, SUCCESS;
}
Result cuMemFreeAsync(char* pointer, Stream* stream) {
    if (stream->capture) return CAPTURE_UNSUPPORTED;
    const std::lock_guard lock(device);
    if (!allocations.count(pointer)) return INVALID_VALUE;
    allocated -= allocations[pointer]->bytes;
    return delete allocations[pointer], allocations.erase(pointer), SUCCESS;
}
Result cuMemsetD8Async(void* to, unsigned char value, size_t bytes, Stream* stream) {
    return is_allocated(to, bytes) ? submit(stream, [=] { std::memset(to, value, bytes); }) : INVALID_VALUE;
}
Result cuMemcpyHtoDAsync_v2(void* to, const void* from, size_t bytes, Stream* stream) {
    return copy(to, from, bytes, to, stream);
}
Result cuMemcpyDtoHAsync_v2(void* to, void* from, size_t bytes, Stream* stream) {
    return copy(to, from, bytes, from, stream);
}

Result cuStreamCreate(Stream** stream, unsigned) { return *stream = new Stream, SUCCESS; }
Result cuStreamDestroy_v2(Stream* stream) { return delete stream, SUCCESS; }
Result cuStreamSynchronize(Stream* stream) { return stream->capture ? CAPTURE_UNSUPPORTED : SUCCESS; }
Result cuStreamBeginCapture_v2(Stream* stream, int) {
    if (!stream) return CAPTURE_UNSUPPORTED;
    return stream->capture ? ILLEGAL_STATE : (stream->capture = std::make_unique<Graph>(), SUCCESS);
}
Result cuStreamEndCapture(Stream* stream, Graph** graph) {
    return (*graph = stream->capture.release()) ? SUCCESS : ILLEGAL_STATE;
}
Result cuGraphInstantiateWithFlags(Graph** ready, Graph* graph, unsigned long long) {
    return *ready = new Graph(*graph), SUCCESS;
}
Result cuGraphDestroy(Graph* graph) { return delete graph, SUCCESS; }
Result cuGraphExecDestroy(Graph* graph) { return delete graph, SUCCESS; }
Result cuGraphLaunch(Graph* graph, Stream*) {
    const std::lock_guard lock(device);
    for (const auto& work : *graph) work();
    return SUCCESS;
}

Result cuLaunchKernel(Function* function, u32 blocks, u32 grid_y, u32 grid_z, u32 threads, u32 block_y, u32 block_z,
                      u32 shared_bytes, Stream* stream, void** arguments, void**) {
    const bool one_dimension = grid_y == 1 && grid_z == 1 && block_y == 1 && block_z == 1;
    if (!one_dimension || blocks == 0 || blocks >> 31 || threads != THREADS ||
        shared_bytes > u32(function->shared_bytes))
        return INVALID_VALUE;
    const auto run = std::bind(hc_step, *static_cast<float**>(arguments[0]), *static_cast<u32**>(arguments[1]),
                               *static_cast<u32**>(arguments[2]), *static_cast<u64**>(arguments[3]),
                               *static_cast<u32*>(arguments[4]), *static_cast<u32*>(arguments[5]));
    return launches++, submit(stream, [=] { emulator::run_grid(blocks, shared_bytes, order, run); });
}

// cuBLAS's stand-in, in blas.cpp, queues its work through this.
Result hc_emulator_submit(Stream* stream, const std::function<void()>* work) { return submit(stream, *work); }
}
