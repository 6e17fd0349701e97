"""`vakra-domains import`: make packs of the benchmark's code and its dataset."""
