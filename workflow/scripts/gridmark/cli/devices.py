"""`gridmark devices`"""

from pathlib import Path

from gridmark.cli.options import Files, Folder, MoreValues, Values, read_configuration


def devices(config: Values = None, more: MoreValues = None, files: Files = None, folder: Folder = Path()) -> None:
    """List the hardware, and whether each library is usable on it."""
    from gridmark.config import check_keys
    from gridmark.config.names import library_named, library_names
    from gridmark.plan.builds import find_builds
    from gridmark.plan.cards import runtime_cards
    from gridmark.plan.devices import present
    from gridmark.plan.opencl_devices import opencl_devices
    from gridmark.report.terminal import print_table

    check_keys(configuration := read_configuration(config, more, files, folder))
    libraries = [library_named(configuration, name) for name in library_names(configuration)]
    by_runtime = runtime_cards()
    drivers = opencl_devices(afresh=True, has_cuda=bool(by_runtime.get("cuda")))
    found = present(drivers, by_runtime)
    print_table(
        "Devices" if len(found) > 1 else "Devices (no GPU was found)",
        ["device", "hardware", "threads>", "memory>", "system"],
        (
            [device.name, device.product, device.threads, f"{device.memory_gib:g} GiB", device.system]
            for device in found
        ),
    )
    if named := configuration.settings.devices:
        rows = ([name, section.hardware, section.threads or "all"] for name, section in named.items())
        print_table("Named devices", ["device", "hardware", "threads>"], rows)
    if drivers:
        uses = {device.opencl: f"used for {device.name}" for device in found}
        print_table(
            "OpenCL",
            ["driver", "device", "kind", "state"],
            ([item.driver, item.name, item.kind, uses.get(item) or item.problem or "not used"] for item in drivers),
        )
    for device in found:
        print_table(
            f"Libraries on {device.name}",
            ["library", "state", "version", "kernel, or why not"],
            (
                [build.library.name, build.state, build.version, build.answer.reason or build.description.kernel]
                for build in find_builds(device, libraries, configuration.settings.timeout, retry=True)
            ),
        )
