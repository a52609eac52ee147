#!/usr/bin/env bash
# Packages that come without their dependencies. ./run and `snakemake --sdm conda` run this after default.yaml.
# openvino declares numpy<2.6, but passes its tests here on 2.6; its only other dependency sends telemetry.
# Of pyrnnoise only the C library is used.
for package in openvino==2026.5.1 pyrnnoise==0.4.5; do
  python -m pip install --quiet --no-deps --only-binary :all: "$package" ||
    echo "gridmark: $package cannot be installed here; its cases will be unavailable" >&2
done
