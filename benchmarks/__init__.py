"""Speed and calibration, measured beside plain baselines and peers: `make bench`."""
