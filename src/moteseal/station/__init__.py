"""The base station: it verifies, stores and serves readings. See docs/operating/station.md."""
