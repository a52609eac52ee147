"""All that knows Snakemake: the pipeline behind the Snakefile, job manifests, and the jobs themselves."""
