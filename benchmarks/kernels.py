"""Our OpenCL kernel beside CLBlast as shipped and OpenBLAS, measured in alternation. About a minute."""

from study import gridmark, scratch_study, summary


def main() -> None:
    folder = scratch_study(["opencl", "clblast", "openblas"], [64, 256, 777, 1024, 2000])
    gridmark(folder, "run", "--cores", "2")
    rows = summary(folder)
    print(rows.groupby("library")["kernel"].first().to_string())
    speeds = rows.pivot(index="m", columns="library", values="gflops")
    ratios = {f"opencl/{peer}": speeds["opencl"] / speeds[peer] for peer in ["clblast", "openblas"]}
    print(speeds.assign(**ratios).round(2).to_string())


if __name__ == "__main__":
    main()
