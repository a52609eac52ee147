"""Finding the target among the Vulkan loader's devices."""

import ctypes
from ctypes import byref, c_uint32, c_void_p

from gridmark.adapter import Target, Unavailable
from gridmark.base.card_ids import CardId, pci_bus_id, uuid_from
from gridmark.drivers import shared_libraries

# The values of Vulkan's enumerations.
APPLICATION_INFO, INSTANCE_INFO, PROPERTIES_2, ID_PROPERTIES, PCI_BUS_INFO = 0, 1, 1000059001, 1000071004, 1000212000
VERSION_1_1, CPU_TYPE = 1 << 22 | 1 << 12, 4
HOW_TO_GET = "install your distribution's Vulkan loader and, for a CPU, Mesa's drivers (mesa-vulkan-drivers)"


class Chained(ctypes.Structure):
    """Stands for any Vulkan structure: sType, pNext, and enough 32-bit words for the remaining fields."""

    _fields_ = (("type", c_uint32), ("next", c_void_p), ("words", c_uint32 * 256))


def device_index(target: Target) -> int:
    loader = shared_libraries.load(shared_libraries.find("vulkan", HOW_TO_GET))
    application, request, instance = Chained(APPLICATION_INFO), Chained(INSTANCE_INFO), c_void_p()
    application.words[7] = VERSION_1_1  # apiVersion
    c_void_p.from_buffer(request.words, 8).value = ctypes.addressof(application)  # pApplicationInfo
    if loader.vkCreateInstance(byref(request), None, byref(instance)):
        raise Unavailable(f"no Vulkan driver works; {HOW_TO_GET}")
    loader.vkEnumeratePhysicalDevices(instance, byref(count := c_uint32(64)), devices := (c_void_p * 64)())
    is_cpu, cards = [], []
    for device in devices[: count.value]:
        bus = Chained(PCI_BUS_INFO, ctypes.addressof(ids := Chained(ID_PROPERTIES)))
        loader.vkGetPhysicalDeviceProperties2(
            c_void_p(device), byref(found := Chained(PROPERTIES_2, ctypes.addressof(bus)))
        )
        is_cpu.append(found.words[4] == CPU_TYPE)  # deviceType
        card = CardId(uuid_from(bytes(ids.words)[:16]), pci_bus_id(*bus.words[:4]))
        cards.append(CardId(None, None) if is_cpu[-1] else card)
    loader.vkDestroyInstance(instance, None)
    if target.kind == "gpu":
        return target.among(cards)
    if True not in is_cpu:
        raise Unavailable(f"no Vulkan driver runs on the CPU; {HOW_TO_GET}")
    return is_cpu.index(True)
