// A stand-in for the drivers of CUDA, HIP and NVML. The file $CARDS has a line for each card or MIG slice: the start
// of its UUID, its PCI address, multiprocessors, driver and name.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct { char uuid[40], address[20], driver[20], name[60]; int units; } Card;
static Card all[8], shown[8];
static int count, visible;

static void read_cards(void)
{
    FILE *file = fopen(getenv("CARDS"), "r");
    for (count = 0; file && fscanf(file, "%s %s %d %s %[^\n]", all[count].uuid, all[count].address, &all[count].units,
                                   all[count].driver, all[count].name) == 5; count++);
}

// A list of indices or beginnings of UUIDs ends at the first that is none.
static void choose(const char *variable)
{
    Card chosen[8];
    int found = 0;
    if (!getenv(variable))
        return;
    for (char *name = strtok(strdup(getenv(variable)), ","); name; name = strtok(NULL, ",")) {
        int place = name[0] <= '9' ? atoi(name) : visible;
        for (int i = 0; i < visible; i++)
            place = strncmp(shown[i].uuid, name, strlen(name)) ? place : i;
        if (place < 0 || place >= visible)
            break;
        chosen[found++] = shown[place];
    }
    memcpy(shown, chosen, sizeof chosen);
    visible = found;
}

static int start(const char *first, const char *second)
{
    read_cards();
    memcpy(shown, all, sizeof all);
    visible = count;
    choose(first);
    choose(second);
    return visible ? 0 : 100;
}

// The card runs by the host's clock. It has two streams, and each is busy until some moment.
static double busy_until[2];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

static double later(double first, double second) { return first > second ? first : second; }
static double idle_at(void) { return later(now(), later(busy_until[0], busy_until[1])); }
int run_kernel(int stream, long microseconds) { return busy_until[stream] = later(now(), busy_until[stream]) + 1e-6 * microseconds, 0; }

static int uuid_of(char *out, int card)
{
    memset(out, 0, 16);
    return sscanf(shown[card].uuid + 4, "%2hhx%2hhx", out, out + 1) != 2;
}

#define RUNTIME(prefix, counter, memory, uuid, create, destroy, synchronize)                                          \
    int counter(int *out) { return *out = visible, 0; }                                                               \
    int memory(size_t *out, int card) { return *out = 143157UL << 20, 0; }                                            \
    int uuid(char *out, int card) { return uuid_of(out, card); }                                                      \
    int prefix##DeviceGet(int *out, int ordinal) { return *out = ordinal, 0; }                                        \
    int prefix##DeviceGetName(char *out, int size, int card) { return strcpy(out, shown[card].name), 0; }             \
    int prefix##DeviceGetPCIBusId(char *out, int size, int card) { return strcpy(out, shown[card].address), 0; }      \
    int prefix##DeviceGetAttribute(int *out, int of, int card) { return *out = of == 75 ? 9 : of == 76 ? 0 : shown[card].units, 0; } \
    int prefix##DriverGetVersion(int *out) { return *out = 13000, 0; }                                                \
    int prefix##CtxGetCurrent(void **out) { return *out = busy_until[0] + busy_until[1] ? busy_until : NULL, 0; }                     \
    int prefix##LaunchHostFunc(void *stream, void *usleep, long microseconds) { return run_kernel(0, microseconds); } \
    int create(double **out, int flags) { return !(*out = malloc(sizeof **out)); }                                    \
    int destroy(double *event) { return free(event), 0; }                                                             \
    int prefix##EventRecord(double *event, void *stream) { return *event = later(now(), busy_until[0]), 0; }          \
    int prefix##EventQuery(double *event) { return now() < *event ? 600 : 0; }                                        \
    int prefix##EventElapsedTime(float *out, double *from, double *to) { return *out = 1e3 * (*to - *from), 0; }      \
    int synchronize(void) { while (now() < later(busy_until[0], busy_until[1])); return 0; }

RUNTIME(cu, cuDeviceGetCount, cuDeviceTotalMem_v2, cuDeviceGetUuid_v2, cuEventCreate, cuEventDestroy_v2, cuCtxSynchronize)
RUNTIME(hip, hipGetDeviceCount, hipDeviceTotalMem, hipDeviceGetUuid, hipEventCreateWithFlags, hipEventDestroy, hipDeviceSynchronize)
int cuInit(int flags) { return start("CUDA_VISIBLE_DEVICES", "NONE"); }
int hipInit(int flags) { return start("ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"); }
int hipGetDeviceProperties(char *out, int card) { return strcpy(out + 400, "gfx90a:sramecc+:xnack-"), 0; }
int cuCtxRecordEvent(void *context, double *event) { return *event = idle_at(), 0; }
int cuStreamWaitEvent(void *stream, double *event, int flags) { return busy_until[0] = later(busy_until[0], *event), 0; }
int cuCtxWaitEvent(void *context, double *event) { return busy_until[1] = later(busy_until[1], *event), 0; }

// NVML sees every card. A card's temperature is its number of multiprocessors, so that a test can tell which was read.
int nvmlInitWithFlags(int flags) { return read_cards(), !count; }
int nvmlSystemGetDriverVersion(char *out, int size) { return strcpy(out, all[0].driver), 0; }
int nvmlDeviceGetTemperature(Card *card, int sensor, int *out) { return *out = card->units, 0; }
int nvmlDeviceGetClockInfo(Card *card, int clock, int *out) { return *out = 1000 * clock, 0; }
int nvmlDeviceGetComputeRunningProcesses_v3(Card *card, int *out, void *list) { return *out = 3, list ? 0 : 7; }

// The card is too hot for its first $THROTTLED readings.
int nvmlDeviceGetCurrentClocksThrottleReasons(Card *card, long *out)
{
    static int readings;
    return *out = getenv("THROTTLED") && readings++ < atoi(getenv("THROTTLED")) ? 0x21 : 0x01, 0;
}

int nvmlDeviceGetTotalEnergyConsumption(Card *card, long *out)
{
    static long used;
    return *out = used += 2500, !getenv("HAS_ENERGY");
}

int nvmlDeviceGetHandleByUUID(const char *uuid, Card **out)
{
    for (*out = all; *out < all + count && strncmp((*out)->uuid, uuid, strlen((*out)->uuid)); ++*out);
    return *out == all + count ? 6 : 0;
}
