// A stand-in for what the drivers of CUDA, HIP and NVML answer. The file $CARDS has a line for each card or MIG
// slice: its UUID, PCI bus, multiprocessors, driver and name.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { char uuid[40], driver[20], name[60]; int bus, units; } Card;
static Card all[8], shown[8];
static int count, visible;

static void read_cards(void)
{
    FILE *file = fopen(getenv("CARDS"), "r");
    for (count = 0; file && fscanf(file, "%s %x %d %s %[^\n]", all[count].uuid, &all[count].bus, &all[count].units,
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

#define RUNTIME(prefix, counter, memory)                                                                       \
    int counter(int *out) { return *out = visible, 0; }                                                        \
    int memory(size_t *out, int card) { return *out = 80UL << 30, 0; }                                         \
    int prefix##DeviceGet(int *out, int ordinal) { return *out = ordinal, 0; }                                 \
    int prefix##DeviceGetName(char *out, int size, int card) { return strcpy(out, shown[card].name), 0; }      \
    int prefix##DeviceGetPCIBusId(char *out, int size, int card) { return sprintf(out, "0000:%02X:00.0", shown[card].bus), 0; } \
    int prefix##DeviceGetAttribute(int *out, int which, int card) { return *out = shown[card].units, 0; }      \
    int prefix##DriverGetVersion(int *out) { return *out = 13000, 0; }

RUNTIME(cu, cuDeviceGetCount, cuDeviceTotalMem_v2)
RUNTIME(hip, hipGetDeviceCount, hipDeviceTotalMem)
int cuInit(int flags) { return start("CUDA_VISIBLE_DEVICES", "NONE"); }
int hipInit(int flags) { return start("ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"); }

int cuDeviceGetByPCIBusId(int *out, const char *address)
{
    for (*out = 0; *out < visible && shown[*out].bus != strtol(address + 5, NULL, 16); ++*out);
    return *out == visible;
}

// NVML sees every card. A card's temperature is its bus, so that a test can tell which was read.
int nvmlInitWithFlags(int flags) { return read_cards(), !count; }
int nvmlSystemGetDriverVersion(char *out, int size) { return strcpy(out, all[0].driver), 0; }
int nvmlDeviceGetTemperature(Card *card, int sensor, int *out) { return *out = card->bus, 0; }
int nvmlDeviceGetClockInfo(Card *card, int clock, int *out) { return *out = 1000 * clock, 0; }
int nvmlDeviceGetCurrentClocksThrottleReasons(Card *card, long *out) { return *out = 0x21, 0; }
int nvmlDeviceGetComputeRunningProcesses_v3(Card *card, int *out, void *list) { return *out = 3, list ? 0 : 7; }

int nvmlDeviceGetTotalEnergyConsumption(Card *card, long *out)
{
    static long used;
    return *out = used += 2500, !getenv("HAS_ENERGY");
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *address, Card **out)
{
    for (*out = all; *out < all + count && (*out)->bus != strtol(address + 5, NULL, 16); ++*out);
    return *out == all + count;
}
