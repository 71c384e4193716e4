"""The stubs of `proto/scenemime/policy/v1`, which `proto/generate.sh` writes."""
