"""LIBERO and LIBERO-PRO. Only `world` and what imports it need the extra `libero`."""
